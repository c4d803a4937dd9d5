"""Turns a world into what viewers are sent."""

import bisect
import math
from array import array

from hotlap.arrays import Floats
from hotlap.race.scoring import Score, positions
from hotlap.race.world import World
from hotlap.setting import TICK_RATE
from hotlap.wire.stream import CarFrame


class Leader:
    """How far the leading car had come at each tick, from which gaps in time follow."""

    def __init__(self) -> None:
        self._furthest_m = array("d", [0.0])

    def note(self, world: World) -> None:
        """Call after each step."""
        furthest_m = self._furthest_m[-1]
        for score in world.scores:
            if score.distance_m > furthest_m:
                furthest_m = score.distance_m
        self._furthest_m.append(furthest_m)

    def gap_s(self, world: World, score: Score) -> float | None:
        if score.status == "running":
            passed = bisect.bisect_left(self._furthest_m, score.distance_m, 0, world.tick)
            return (world.tick - passed) / TICK_RATE if score.distance_m > 0 else 0.0
        if score.time_s is None:
            return None
        return score.time_s - min(other.time_s or math.inf for other in world.scores)


def car_frames(world: World, leader: Leader, actions: Floats) -> list[CarFrame]:
    """All that the world knows. How the cars are being driven is for the caller to add."""
    scores, columns, now_s = world.scores, world.columns, world.tick / TICK_RATE
    x, y, hx, hy = columns["x"], columns["y"], columns["hx"], columns["hy"]
    states, applied, places = world.states.tolist(), actions.tolist(), positions(scores)
    cars = []
    for car, score in enumerate(scores):
        laps_s, running = score.laps_s, score.status == "running"
        cars.append(
            CarFrame(
                x[car],
                y[car],
                (hx[car], hy[car]),
                states[car],
                applied[car],
                score.status,
                places[car],
                score.distance_m,
                gap_s=leader.gap_s(world, score),
                lap=len(laps_s),
                lap_s=now_s - score.lap_began_s if running else 0.0,
                last_lap_s=laps_s[-1] if laps_s else None,
                best_lap_s=min(laps_s) if laps_s else None,
                crashes=score.crashes,
                contacts=score.contacts,
                touching=running and columns["touching"][car],
            )
        )
    return cars
