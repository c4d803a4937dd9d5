"""From answers to the action of each tick: delay, hold, and what silence does to a car."""

from collections.abc import Sequence

import numpy as np

from hotlap.arrays import Bools, Floats, Ints
from hotlap.budget import hold_ticks
from hotlap.compiled import in_place
from hotlap.physics.layout import Records
from hotlap.setting import TICK_RATE

RETIRE_AFTER_TICKS = 10 * TICK_RATE

_CAR = np.dtype(
    [
        ("turn_ticks", "i8"),
        ("hold_ticks", "i8"),
        ("brakes_at", "i8"),  # the tick from which no answer reaches
        ("retires_at", "i8"),
        ("steer", "f4"),  # the action that is held last
        ("throttle", "f4"),
    ]
)


class Controls:
    """The controls of many cars. Ticks go in and actions come out; there is no clock.

    An answer is written into a ring of the coming ticks, as far as it may be held. Where no
    answer reaches, the ring holds `[0, 0]`, which brakes.
    """

    def __init__(self, turn_ticks: Sequence[int]) -> None:
        rows = [(d, hold_ticks(d), hold_ticks(d), RETIRE_AFTER_TICKS, 0, 0) for d in turn_ticks]
        self._cars: Records = np.array(rows, _CAR)
        self._brakes_at, self._retires_at = self._cars["brakes_at"], self._cars["retires_at"]
        ticks = max(hold_ticks(d) + d for d in turn_ticks)
        self._ring: Floats = np.zeros((ticks, len(turn_ticks), 2), np.float32)

    def answer(self, cars: Ints, turn: int, plans: Floats) -> None:
        """Takes the good answers (cars, rows, 2) to the states of tick `turn`."""
        _schedule(self._ring, self._cars, cars, turn, plans)

    def excuse(self, cars: Ints, turn: int) -> None:
        """A turn that is neither an answer nor a miss: it brings braking and retiring no nearer."""
        for car in cars.tolist():
            turn_ticks, _, end, _, steer, throttle = self._cars[car].item()
            self._retires_at[car] += turn_ticks
            if end >= turn + turn_ticks - 1:  # else it has begun to brake, and goes on braking
                self._ring[np.arange(end, end + turn_ticks) % len(self._ring), car] = (
                    steer,
                    throttle,
                )
                self._brakes_at[car] += turn_ticks

    def actions(self, tick: int) -> Floats:
        """The actions for the step from `tick` to the next. Call it once for each tick."""
        slot = self._ring[tick % len(self._ring)]
        actions: Floats = slot.copy()
        slot.fill(0.0)
        return actions

    def stopped(self, tick: int) -> Bools:
        """Which cars are braking in the step from `tick` for want of an answer."""
        return np.asarray(self._brakes_at <= tick)

    def abandoned(self, tick: int) -> list[int]:
        return [car for car, due in enumerate(self._retires_at.tolist()) if tick >= due]


@in_place
def _schedule(ring: Floats, records: Records, cars: Ints, turn: int, plans: Floats) -> None:
    for index in range(len(cars)):
        car = cars[index]
        record = records[car]
        first = turn + record.turn_ticks - 1
        record.brakes_at = first + record.hold_ticks
        record.retires_at = first + RETIRE_AFTER_TICKS
        slot = first % len(ring)
        for held in range(record.hold_ticks):
            row = min(held, plans.shape[1] - 1)
            record.steer, record.throttle = plans[index, row, 0], plans[index, row, 1]
            ring[slot, car, 0], ring[slot, car, 1] = record.steer, record.throttle
            slot = slot + 1 if slot + 1 < len(ring) else 0
