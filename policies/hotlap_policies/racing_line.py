"""The racing line and its speeds, for the ideal lap, for training and for the planner."""

import numpy as np

from hotlap.arrays import Doubles
from hotlap.compiled import compiled
from hotlap.setting import Car
from hotlap.tracks.geometry import cross, following, lengths, steps

RELAXATIONS = 600


class LeastBending:
    """The closed line that bends least, of those through `points + offsets * across`.

    It minimises the squared second differences by Nesterov's descent, which can pause at any step.
    """

    def __init__(self, points: Doubles, across: Doubles, low: Doubles, high: Doubles) -> None:
        self._problem = points, across, low, high
        self._offsets, self._probe = np.zeros((2, len(points)))
        self._done = 0

    @property
    def is_done(self) -> bool:
        return self._done == RELAXATIONS

    @property
    def line(self) -> Doubles:
        points, across, _, _ = self._problem
        return np.asarray(points + self._offsets[:, None] * across)

    def relax(self, count: int = RELAXATIONS) -> None:
        first, self._done = self._done, min(self._done + count, RELAXATIONS)
        _relax(*self._problem, self._offsets, self._probe, first, self._done)


def curvatures(line: Doubles) -> Doubles:
    """Of the circle through each point of a closed line and its two neighbours. Left is above 0."""
    ahead = steps(line)
    behind = np.roll(ahead, 1, axis=0)
    return 2 * cross(behind, ahead) / (lengths(ahead) * lengths(behind) * lengths(ahead + behind))


def speed_profile(line: Doubles, car: Car, grip_shares: Doubles | float = 1.0) -> Doubles:
    """At each point of a closed line, on a flying lap that uses these shares of the grip."""
    spans, bends = lengths(steps(line)), np.abs(curvatures(line))
    grips = np.full(len(line), car.grip_mps2) * grip_shares
    speeds = np.minimum(np.sqrt(grips / np.maximum(bends, 1e-9)), car.top_speed_mps)
    _limit_change(speeds, bends, spans, grips, car.max_accel_mps2, 1)
    _limit_change(speeds, bends, spans, grips, car.max_brake_mps2, -1)
    return np.asarray(speeds)


def segment_times(line: Doubles, car: Car) -> Doubles:
    """Seconds from each point of a closed line to the next, on a flying lap at the grip's limit."""
    speeds = speed_profile(line, car)
    return np.asarray(2 * lengths(steps(line)) / (speeds + following(speeds)))


@compiled
def _limit_change(
    speeds: Doubles, bends: Doubles, spans: Doubles, grips: Doubles, most: float, way: int
) -> None:
    """Lowers speeds to what the grip left from cornering can reach. Braking is this backwards."""
    count, here = len(speeds), int(np.argmin(speeds))
    for _ in range(count):
        there = (here + way) % count
        sideways = speeds[here] ** 2 * bends[here]
        spare = min(np.sqrt(max(grips[here] ** 2 - sideways**2, 0.0)), most)
        length = spans[here if way > 0 else there]
        speeds[there] = min(speeds[there], np.sqrt(speeds[here] ** 2 + 2 * spare * length))
        here = there


@compiled
def _relax(
    centre: Doubles,
    across: Doubles,
    low: Doubles,
    high: Doubles,
    offsets: Doubles,
    probe: Doubles,
    first: int,
    end: int,
) -> None:
    count, points = len(offsets), np.empty_like(centre)
    for step in range(first, end):
        for i in range(count):
            for axis in range(2):
                points[i, axis] = centre[i, axis] + probe[i] * across[i, axis]
        for i in range(count):
            slope = 0.0
            for axis in range(2):
                near = points[i - 1, axis] + points[i + 1 - count, axis]
                far = points[i - 2, axis] + points[i + 2 - count, axis]
                slope += (6 * points[i, axis] - 4 * near + far) * across[i, axis]
            # 16 is the largest gain of that stencil, so its inverse is the largest stable step.
            moved = min(max(probe[i] - slope / 16, low[i]), high[i])
            probe[i] = moved + step / (step + 3) * (moved - offsets[i])
            offsets[i] = moved
