"""Turns frames that arrive unevenly into motion that is smooth at any display rate."""

import math
from collections import deque
from dataclasses import dataclass

from hotlap.setting import STEERING, TICK_RATE
from hotlap.wire.stream import CarFrame, Frame

KEPT_FRAMES = 30
PUNCTUAL_SHARE = 0.9  # of frames that should have arrived by the time that they are needed
MAX_LAG_TICKS = 8
MAX_GUESS_TICKS = 2  # how far motion is carried on when a frame is late
CATCH_UP_PER_S = 6.0
JUMP_M = 2.0  # in a tick; no car drives that far, so it was put back on the track


@dataclass(frozen=True)
class Pose:
    x: float
    y: float
    angle: float  # anticlockwise from the x axis
    steering: float = 0.0


class Playhead:
    """Plays one tick behind the frames' arrival, and further only as far as they jitter."""

    def __init__(self) -> None:
        self._frames: deque[Frame] = deque(maxlen=KEPT_FRAMES)
        self._origins_s: deque[float] = deque(maxlen=KEPT_FRAMES)  # when tick 0 would have come
        self._tick = self._shown_at = 0.0

    @property
    def tick(self) -> float:
        """Of the latest poses."""
        return self._tick

    def add(self, frame: Frame, arrived: float) -> None:
        if self._frames and frame.tick <= self._frames[-1].tick:
            self._frames.pop()  # nothing moved, but the line-up may have changed
            if not frame.tick:
                self._origins_s.clear()
        else:
            self._origins_s.append(arrived - frame.tick / TICK_RATE)
        self._frames.append(frame)

    def poses(self, now: float, *, moving: bool) -> list[Pose]:
        newest, elapsed = self._frames[-1], now - self._shown_at
        self._shown_at = now
        if not moving:
            self._origins_s.clear()  # the race's clock stands still, and ours does not
        if not self._origins_s or len(self._frames) < 2:
            self._tick = newest.tick
            return [_between(car, car, 0, 1) for car in newest.cars]

        origin = sorted(self._origins_s)[int(PUNCTUAL_SHARE * len(self._origins_s))]
        due, coasted = (now - origin) * TICK_RATE - 1, self._tick + elapsed * TICK_RATE
        eased = coasted + (due - coasted) * min(elapsed * CATCH_UP_PER_S, 1)
        self._tick = min(
            max(eased, self._tick, newest.tick - MAX_LAG_TICKS), newest.tick + MAX_GUESS_TICKS
        )
        later = next(
            (i for i, frame in enumerate(self._frames) if i and frame.tick >= self._tick), -1
        )
        before, after = self._frames[later - 1], self._frames[later]
        if len(before.cars) != len(after.cars):
            before = after
        ticks = max(after.tick - before.tick, 1)
        share = max(self._tick - before.tick, 0) / ticks
        return [_between(a, b, share, ticks) for a, b in zip(before.cars, after.cars, strict=True)]


def _between(a: CarFrame, b: CarFrame, share: float, ticks: int) -> Pose:
    first, second = (math.atan2(car.heading[1], car.heading[0]) for car in (a, b))
    turn = math.remainder(second - first, math.tau)
    if math.hypot(b.x - a.x, b.y - a.y) > JUMP_M * ticks or (share > 1 and b.touching):
        share = 1
    x, y = a.x + (b.x - a.x) * share, a.y + (b.y - a.y) * share
    return Pose(x, y, first + turn * share, b.state[STEERING])
