"""From answers to the action of each tick: delay, hold, and what silence does to a car."""

from collections.abc import Sequence

import numpy as np

from hotlap.arrays import Floats, Ints
from hotlap.compiled import in_place
from hotlap.latency.budget import hold_ticks
from hotlap.physics.layout import Records
from hotlap.setting import TICK_RATE

RETIRE_AFTER_TICKS = 10 * TICK_RATE

_CAR = np.dtype(
    [
        ("turn_ticks", "i8"),
        ("hold_ticks", "i8"),
        ("brakes_at", "i8"),  # the tick from which no answer reaches
        ("retires_at", "i8"),
        ("throttle_cap", "f4"),
        ("steer", "f4"),  # the action that is held last
        ("throttle", "f4"),
    ],
    align=True,
)


class Controls:
    """The controls of many cars. Ticks go in and actions come out; there is no clock.

    An answer is written into a ring of the coming ticks, as far as it may be held. Where no
    answer reaches, the ring holds `[0, 0]`, which brakes.
    """

    def __init__(self, turn_ticks: Sequence[int], throttle_caps: Sequence[float] = ()) -> None:
        count, holds = len(turn_ticks), [hold_ticks(ticks) for ticks in turn_ticks]
        self._cars: Records = np.zeros(count, _CAR)
        self._cars["turn_ticks"], self._cars["throttle_cap"] = turn_ticks, throttle_caps or 1
        self._cars["hold_ticks"] = self._cars["brakes_at"] = holds
        self._cars["retires_at"] = RETIRE_AFTER_TICKS
        self._ring: Floats = np.zeros((max(holds) + max(turn_ticks), count, 2), np.float32)
        self._actions: Floats = np.zeros((count, 2), np.float32)
        # For a few numbers at a time, a memoryview is several times quicker than NumPy.
        self._brakes_at = self._cars["brakes_at"].data
        self._retires_at = self._cars["retires_at"].data
        self._ring_bytes, self._action_bytes = (
            a.data.cast("B") for a in (self._ring, self._actions)
        )

    def answer(self, cars: Ints, turn: int, plans: Floats) -> None:
        """Takes the good answers (cars, rows, 2) to the states of tick `turn`."""
        _schedule(self._ring, self._cars, cars, turn, plans)

    def excuse(self, cars: Ints, turn: int) -> None:
        """A turn that is neither an answer nor a miss: it brings braking and retiring no nearer."""
        for car in cars.tolist():
            turn_ticks, _, end, _, _, *last_action = self._cars[car].item()
            self._retires_at[car] += turn_ticks
            if end >= turn + turn_ticks - 1:  # else it has begun to brake, and goes on braking
                self._ring[np.arange(end, end + turn_ticks) % len(self._ring), car] = last_action
                self._brakes_at[car] += turn_ticks

    def actions(self, tick: int) -> Floats:
        """For the step from `tick`. Call it once for each tick: it refills the same array."""
        size = len(self._action_bytes)
        first = tick * size % len(self._ring_bytes)
        slot = self._ring_bytes[first : first + size]
        self._action_bytes[:] = slot
        slot[:] = bytes(size)
        return self._actions

    def is_stopped(self, car: int, tick: int) -> bool:
        """Whether the car brakes in the step from `tick` for want of an answer."""
        return self._brakes_at[car] <= tick

    def abandoned(self, tick: int) -> list[int]:
        if tick < min(self._retires_at):
            return []
        return [car for car, due in enumerate(self._retires_at) if tick >= due]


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
            record.steer = plans[index, row, 0]
            record.throttle = min(plans[index, row, 1], record.throttle_cap)
            ring[slot, car, 0], ring[slot, car, 1] = record.steer, record.throttle
            slot = slot + 1 if slot + 1 < len(ring) else 0
