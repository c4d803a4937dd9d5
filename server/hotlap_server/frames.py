"""Turns a world into what viewers are sent."""

import bisect
import math
from array import array

from hotlap.arrays import Bools, Floats
from hotlap.scoring import Score, positions
from hotlap.setting import TICK_RATE
from hotlap.wire.stream import CarFrame, Frame
from hotlap.world import World


class Leader:
    """How far the leading car had come at each tick, from which gaps in time follow."""

    def __init__(self) -> None:
        self._furthest_m = array("d", [0.0])

    def note(self, world: World) -> None:
        """Call after each step."""
        self._furthest_m.append(max(self._furthest_m[-1], *(s.distance_m for s in world.scores)))

    def gap_s(self, tick: int, score: Score, winner_s: float) -> float | None:
        if score.status == "retired":
            return None
        if score.time_s is not None:
            return score.time_s - winner_s
        passed = bisect.bisect_left(self._furthest_m, score.distance_m)
        return max(tick - passed, 0) / TICK_RATE if score.distance_m > 0 else 0.0


def frame(
    world: World,
    leader: Leader,
    actions: Floats,
    stopped: Bools,
    latencies_ms: list[float | None],
    misses: list[int],
    gone: list[bool],
) -> Frame:
    poses = world.simulator.cars[["x", "y", "hx", "hy", "touching"]].tolist()
    states, applied, halted = world.states.tolist(), actions.tolist(), stopped.tolist()
    winner_s = min(score.time_s or math.inf for score in world.scores)
    cars = []
    for car, (score, position) in enumerate(
        zip(world.scores, positions(world.scores), strict=True)
    ):
        x, y, hx, hy, touching = poses[car]
        laps_s, running = score.laps_s, score.status == "running"
        cars.append(
            CarFrame(
                x=x,
                y=y,
                heading=(hx, hy),
                state=states[car],
                action=tuple(applied[car]),
                status=score.status,
                position=position,
                distance_m=score.distance_m,
                gap_s=leader.gap_s(world.tick, score, winner_s),
                lap=len(laps_s),
                lap_s=world.tick / TICK_RATE - sum(laps_s) if running else 0.0,
                last_lap_s=laps_s[-1] if laps_s else None,
                best_lap_s=min(laps_s, default=None),
                crashes=score.crashes,
                contacts=score.contacts,
                touching=touching and running,
                stopped=halted[car] and running,
                latency_ms=latencies_ms[car],
                misses=misses[car],
                gone=gone[car],
            )
        )
    return Frame(tick=world.tick, countdown_s=0.0, cars=cars)
