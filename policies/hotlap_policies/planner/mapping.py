"""The map: the points where the rays met something, kept with the place that they were seen from.

Only points that were seen from nearby on the lap count as nearby, which tells a bridge from the
road below it.
"""

import math
from typing import NamedTuple

import numpy as np

from hotlap.arrays import Doubles, Floats
from hotlap.compiled import in_place, inlined
from hotlap.physics.layout import Record, Records
from hotlap_policies.planner.odometry import NOW

SCAN_SPACING_M = 0.25  # at least
MAX_SCANS = 2**18
SHORTEST_LAP_M = 40.0
CLOSING_M, CLOSING_COS = 0.8, 0.98  # how nearly a lap must end where and as it began
SEEN_FROM_M = (45.0, 12.0)  # a wall beside a place is looked for in scans this far behind and ahead
TIP_M2 = 3.0  # times the curvature: more clearance, as the rays may have missed a sharp apex's tip
PHANTOM_M = 0.4  # see `drop_phantoms`

SCAN = np.dtype([(name, "f8") for name in ("x", "y", "hx", "hy", "station", "tick")])


class Map(NamedTuple):
    """One lap. Its stations count from 0."""

    scans: Records
    hits: Doubles  # (scans, rays, 2); NaN where a ray met nothing
    length_m: float

    @property
    def path(self) -> Doubles:
        return np.column_stack([self.scans["x"], self.scans["y"]])


class Survey:
    """Collects scans until the car drives where it has driven before."""

    def __init__(self, rays: int) -> None:
        self._scans: Records = np.empty(1024, SCAN)
        self._hits = np.empty((1024, rays, 2))
        self._count = 0

    def restart(self) -> None:
        self._count = 0

    def add(self, cars: Records, hits: Doubles, tick: int) -> Map | None:
        """Returns the lap that this scan closes, and then starts on the next."""
        if self._count == len(self._scans) < MAX_SCANS:
            self._scans, self._hits = (np.concatenate([a, a]) for a in (self._scans, self._hits))
        self._count, first = _add(
            self._scans, self._hits, self._count % MAX_SCANS, cars, hits, tick
        )
        if first < 0:
            return None
        last, self._count = self._count - 1, 0
        scans = self._scans[first:last].copy()
        scans["station"] -= scans["station"][0]
        gap_m = math.hypot(*(scans[axis][0] - scans[axis][-1] for axis in "xy"))
        return Map(scans, self._hits[first:last].copy(), float(scans["station"][-1] + gap_m))


@in_place
def place_hits(cars: Records, rays: Doubles, reach: float, state: Floats, hits: Doubles) -> None:
    car = cars[NOW]
    for ray in range(len(hits)):
        distance = state[ray] * reach if state[ray] < 1 else math.nan
        hits[ray, 0] = car.x + distance * (rays[0, ray] * car.hx + rays[1, ray] * car.hy)
        hits[ray, 1] = car.y + distance * (rays[0, ray] * car.hy - rays[1, ray] * car.hx)


@inlined
def relative(pose: Record, x: float, y: float) -> tuple[float, float]:
    """How far a point is ahead of a pose, and to its left."""
    dx, dy = x - pose.x, y - pose.y
    return dx * pose.hx + dy * pose.hy, dy * pose.hx - dx * pose.hy


@inlined
def scans_near(lap: Map, station: float) -> tuple[int, int]:
    """A run of scans. It may go past the last one, so take each modulo their number."""
    count = len(lap.scans)
    first = _scan_at(lap, station - min(SEEN_FROM_M[0], lap.length_m / 2))
    return first, first + (_scan_at(lap, station + SEEN_FROM_M[1]) - first) % count + 1


@inlined
def _scan_at(lap: Map, station: float) -> int:
    station, low, high = station % lap.length_m, 0, len(lap.scans) - 1
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if lap.scans[middle].station <= station else (low, middle - 1)
    return low


@in_place
def _add(
    scans: Records, all_hits: Doubles, count: int, cars: Records, hits: Doubles, tick: int
) -> tuple[int, int]:
    """Returns the number of scans, and the earlier scan that the car has just passed, or -1."""
    car, scan, step, station = cars[NOW], scans[count], 0.0, 0.0
    if count:
        step = math.hypot(car.x - scans[count - 1].x, car.y - scans[count - 1].y)
        if step < SCAN_SPACING_M:
            return count, -1
        station = scans[count - 1].station + step
    scan.x, scan.y, scan.hx, scan.hy = car.x, car.y, car.hx, car.hy
    scan.station, scan.tick = station, tick
    for ray in range(len(hits)):
        all_hits[count, ray, 0], all_hits[count, ray, 1] = hits[ray, 0], hits[ray, 1]

    index = 0
    while scans[index].station < station - SHORTEST_LAP_M:
        old = scans[index]
        ahead, left = relative(old, car.x, car.y)
        is_aligned = old.hx * car.hx + old.hy * car.hy > CLOSING_COS
        if 0 <= ahead <= step and abs(left) < CLOSING_M and is_aligned:
            return count + 1, index
        index += 1
    return count + 1, -1


@in_place
def drop_phantoms(lap: Map, radius: float, first: int, end: int) -> None:
    """Forgets those hits of a run of scans that cannot be walls, and so were other cars.

    The car itself has since driven through them, or its side rays have passed on both sides of
    them. The tip of a pointed wall can hide between two side rays, so those get some doubt.
    """
    scans, hits, count = lap.scans, lap.hits, len(lap.scans)
    for seen in range(first, end):
        for ray in range(1, hits.shape[1] - 1):
            x, y, index = hits[seen, ray, 0], hits[seen, ray, 1], seen
            if math.isnan(x):
                continue
            while relative(scans[(index + 1) % count], x, y)[0] > 0 and index < seen + count:
                index += 1
            before, after = index % count, (index + 1) % count
            (ahead, left), behind = relative(scans[before], x, y), relative(scans[after], x, y)[0]
            side = 0 if left > 0 else hits.shape[1] - 1
            walls = (
                abs(relative(scans[before], hits[before, side, 0], hits[before, side, 1])[1]),
                abs(relative(scans[after], hits[after, side, 0], hits[after, side, 1])[1]),
            )
            clear = abs(left) + PHANTOM_M + 2.5 * (ahead - behind)
            if abs(left) < 0.8 * radius or (clear < walls[0] and clear < walls[1]):
                hits[seen, ray, 0] = hits[seen, ray, 1] = math.nan


@in_place
def measure_room(
    lap: Map, poses: Records, slack: float, least: float, room: Doubles, first: int, end: int
) -> None:
    """How far each of a run of poses can move left and right, and keep `least` from all hits.

    A pose stands for the stretch of `slack` before and after it. Where no wall was seen beside
    it, it gets no room.
    """
    for index in range(first, end):
        pose, to_left, to_right = poses[index], math.inf, math.inf
        clearance = least + TIP_M2 * abs(pose.curvature)
        start, stop = scans_near(lap, pose.station)
        for scan in range(start, stop):
            hits = lap.hits[scan if scan < len(lap.scans) else scan - len(lap.scans)]
            for ray in range(len(hits)):
                ahead, left = relative(pose, hits[ray, 0], hits[ray, 1])
                if abs(ahead) < slack + clearance:
                    beside = max(abs(ahead) - slack, 0.0)
                    free = abs(left) - math.sqrt(clearance * clearance - beside * beside)
                    if left > 0:
                        to_left = min(to_left, free)
                    else:
                        to_right = min(to_right, free)
        room[index, 0] = to_left if to_left < math.inf else 0.0
        room[index, 1] = to_right if to_right < math.inf else 0.0
