"""Where each car is and how its laps go: for `info` and a reward function, never for the state."""

import math

import numpy as np

from hotlap.arrays import Doubles, Ints
from hotlap.compiled import in_place
from hotlap.physics.layout import Records
from hotlap.setting import TICK_S

FACTS = (
    *("distance_m", "x_m", "y_m", "heading_rad", "station_m", "lateral"),
    *("laps", "lap_s", "last_lap_s"),
)
DISTANCE, LAPS, LAST_LAP = map(FACTS.index, ("distance_m", "laps", "last_lap_s"))

LAP_CLOCK = np.dtype(
    [(name, "f8") for name in ("lap_m", "progress", "now_s", "laps", "began_s", "last_lap_s")]
)


@in_place
def note_facts(
    cars: Records, learners: Ints, ticks: int, clocks: Records, facts: Doubles, first: int, end: int
) -> None:
    """Fills those columns of `facts`, whose rows are `FACTS`, `ticks` after it last did."""
    for index in range(first, end):
        car, clock = cars[learners[index]], clocks[index]
        clock.now_s += ticks * TICK_S
        beyond_m = car.progress - (clock.laps + 1) * clock.lap_m
        if beyond_m >= 0 and car.progress > clock.progress:
            crossed_s = clock.now_s - ticks * TICK_S * beyond_m / (car.progress - clock.progress)
            clock.last_lap_s, clock.began_s = crossed_s - clock.began_s, crossed_s
            clock.laps += 1
        clock.progress = car.progress
        pose = car.x, car.y, math.atan2(car.hy, car.hx), car.progress - car.origin, car.lateral
        row = (car.progress, *pose, clock.laps, clock.now_s - clock.began_s, clock.last_lap_s)
        for fact in range(len(row)):
            facts[fact, index] = row[fact]
