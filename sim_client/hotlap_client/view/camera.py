"""Where a point of the world appears in the window."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from hotlap.arrays import Bools, Doubles
from hotlap.wire.api import Point
from hotlap_client.playhead import Pose

CHASE_HEIGHT_M = 34.0  # the window's height, at the scale of the followed car
CHASE_ROW = 0.73  # how far down the window that car is
CHASE_DEPTH_M = 52.0  # this far ahead of it, things are half the size
CHASE_SQUASH = 0.82  # the sine of the angle at which the camera looks down
PULL_BACK = 0.1  # at top speed
SWING_S = 0.16  # the camera turns after the car, which is what shows the car turning
NEAREST = 0.4  # of the car's depth; nearer points are far out of view, and must stay finite


@dataclass(frozen=True)
class Camera:
    size: tuple[int, int]
    target: Point  # in the world
    anchor: Point  # where the target appears
    scale: float  # pixels a metre, at the target
    angle: float = math.pi / 2  # the direction that appears as up
    depth_m: float = math.inf
    squash: float = 1.0

    @classmethod
    def above(cls, points: Doubles, size: tuple[int, int], room: Point, centre: Point) -> Self:
        """Straight down, with north up and the points filling `room`."""
        low, high = points.min(axis=0), points.max(axis=0)
        x, y = (low + high) / 2
        return cls(size, (x, y), centre, float((room / (high - low)).min()))

    def project(self, points: Doubles) -> Doubles:
        """Pixels (n, 2) for points (n, 2) on the ground, or (n, 3) with their height."""
        across, ahead = self._relative(points)
        scale = self.scale / self._depth(ahead)
        rise = ahead * self.squash
        if points.shape[1] == 3:
            rise += points[:, 2] * math.sqrt(1 - self.squash**2)
        return np.column_stack([self.anchor[0] + across * scale, self.anchor[1] - rise * scale])

    def scales(self, points: Doubles) -> Doubles:
        """Pixels a metre, at each point."""
        return self.scale / self._depth(self._relative(points)[1])

    def sees(self, centres: Doubles, radii: Doubles | float) -> Bools:
        across, ahead = self._relative(centres)
        top, bottom = self._ahead_at(0), self._ahead_at(self.size[1])
        side = max(self.anchor[0], self.size[0] - self.anchor[0]) / self.scale
        within = np.abs(across) - radii < side * self._depth(ahead + radii)
        return np.asarray(within & (ahead - radii < top) & (ahead + radii > bottom))

    def _relative(self, points: Doubles) -> tuple[Doubles, Doubles]:
        x, y = points[:, 0] - self.target[0], points[:, 1] - self.target[1]
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return x * sin - y * cos, x * cos + y * sin

    def _depth(self, ahead: Doubles) -> Doubles:
        return np.maximum(1 + ahead / self.depth_m, NEAREST)

    def _ahead_at(self, row: float) -> float:
        rise = (self.anchor[1] - row) / (self.scale * self.squash)
        return rise / (1 - rise / self.depth_m)


class Chase:
    """A camera behind and above a car. It never sees the horizon."""

    def __init__(self) -> None:
        self._angle = self._pace = 0.0

    def follow(
        self, pose: Pose, pace: float, size: tuple[int, int], elapsed_s: float, shake: Point
    ) -> Camera:
        """`pace` is the car's share of top speed, and `shake` is in metres."""
        ease = 1 - math.exp(-elapsed_s / SWING_S)
        self._angle += math.remainder(pose.angle - self._angle, math.tau) * ease
        self._pace += (pace - self._pace) * ease
        return Camera(
            size,
            (pose.x + shake[0], pose.y + shake[1]),
            (size[0] / 2, size[1] * CHASE_ROW),
            size[1] / CHASE_HEIGHT_M * (1 - PULL_BACK * self._pace),
            self._angle,
            CHASE_DEPTH_M,
            CHASE_SQUASH,
        )
