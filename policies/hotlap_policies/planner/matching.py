"""Checks the rays against the map, and finds the car on it again after a jolt."""

import math

import numpy as np

from hotlap.arrays import Doubles
from hotlap.compiled import in_place
from hotlap.physics.layout import Records
from hotlap_policies.planner.following import node_behind
from hotlap_policies.planner.mapping import Map, relative, scans_near
from hotlap_policies.planner.odometry import NEXT, NOW

CHECKED_M = 25.0  # further hits are left alone
ON_WALL_M = 0.3
WALL_GAP_M = 4.0  # a hit with no point of the map this near is on no wall
IN_THE_WAY_M = 2.6  # beside the line

JOLT = np.diag([0.5, 0.5, 0.01]) ** 2  # how unsure one leaves x, y and the heading
HIT_ERROR_M = 0.1
FOUND = np.array([0.05, 0.05, 0.002]) ** 2


@in_place
def match(
    lap: Map, line: Records, node: int, cars: Records, hits: Doubles, fits: Doubles
) -> tuple[int, int, int, float]:
    """Writes how far each hit is from its wall, and the wall's normal; NaN for one on no wall.

    Returns the car's node, how many hits are on the walls and off them, and how far away the
    nearest is that lies on the line.
    """
    car, on, off, obstacle_m = cars[NOW], 0, 0, math.inf
    node = node_behind(line, node, car.x, car.y)
    start, stop = scans_near(lap, line[node].station)
    for ray in range(len(hits)):
        x, y, fits[ray, 0] = hits[ray, 0], hits[ray, 1], math.nan
        distance = math.hypot(x - car.x, y - car.y)
        if not distance < CHECKED_M:
            continue
        ax, ay = _nearest(lap, start, stop, (x, y), (math.inf, math.inf))
        bx, by = _nearest(lap, start, stop, (x, y), (ax, ay))
        if math.hypot(x - ax, y - ay) < WALL_GAP_M:
            length = math.hypot(bx - ax, by - ay)
            fits[ray, 1], fits[ray, 2] = (ay - by) / length, (bx - ax) / length
            fits[ray, 0] = (x - ax) * fits[ray, 1] + (y - ay) * fits[ray, 2]
        if abs(fits[ray, 0]) < ON_WALL_M:
            on += 1
            continue
        off += 1
        beside = line[node_behind(line, node, x, y)]
        left = relative(beside, x, y)[1]
        if abs(left) < IN_THE_WAY_M and -beside.right < left < beside.left:
            obstacle_m = min(obstacle_m, distance)
    return node, on, off, obstacle_m


@in_place
def _nearest(
    lap: Map, start: int, stop: int, to: tuple[float, float], other_than: tuple[float, float]
) -> tuple[float, float]:
    best, found = math.inf, (math.nan, math.nan)
    for scan in range(start, stop):
        hits = lap.hits[scan if scan < len(lap.scans) else scan - len(lap.scans)]
        for ray in range(len(hits)):
            x, y = hits[ray, 0], hits[ray, 1]
            square = (x - to[0]) ** 2 + (y - to[1]) ** 2
            if square < best and (x - other_than[0]) ** 2 + (y - other_than[1]) ** 2 > 0.01:
                best, found = square, (x, y)
    return found


class Search:
    """A Kalman filter on the car's pose, which moves the car until its hits lie on the walls.

    Along a straight they tell nothing of how far it has come, so it takes a corner to be sure.
    """

    def __init__(self, cars: Records) -> None:
        self._spread = JOLT.copy()
        self._place = np.array([cars[NOW]["x"], cars[NOW]["y"]])

    @property
    def is_found(self) -> bool:
        return bool((self._spread.diagonal() < FOUND).all())

    def jolt(self) -> None:
        self._spread += JOLT

    def correct(self, cars: Records, hits: Doubles, fits: Doubles) -> None:
        place = np.array([cars[NOW]["x"], cars[NOW]["y"]])
        moved, change = np.eye(3), np.zeros(3)
        moved[:2, 2] = (place - self._place)[::-1] * [-1, 1]
        spread = moved @ self._spread @ moved.T
        for (dx, dy), (error, nx, ny) in zip((hits - place).tolist(), fits.tolist(), strict=True):
            slope = np.array([nx, ny, dx * ny - dy * nx])
            left, variance = error + slope @ change, slope @ spread @ slope + HIT_ERROR_M**2
            if left * left < 9 * variance:
                gain = spread @ slope / variance
                change -= gain * left
                spread -= np.outer(gain, gain) * variance
        self._spread, self._place = spread, place + change[:2]
        for car in cars[NOW], cars[NEXT]:
            heading = (
                complex(car["hx"], car["hy"]) * complex(1, change[2]) / math.hypot(1, change[2])
            )
            car["x"], car["y"] = car["x"] + change[0], car["y"] + change[1]
            car["hx"], car["hy"] = heading.real, heading.imag
