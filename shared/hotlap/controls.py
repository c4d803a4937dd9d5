"""From answers to the action of each tick: delay, hold, and what silence does to a car."""

from collections.abc import Sequence

import numpy as np

from hotlap.arrays import Bools, Floats, Ints
from hotlap.compiled import compiled
from hotlap.setting import TICK_RATE

STOP_AFTER_TICKS = TICK_RATE // 2
STOP_AFTER_TURNS = 3
RETIRE_AFTER_TICKS = 10 * TICK_RATE


class Controls:
    """The controls of many cars. Ticks go in and actions come out; there is no clock.

    An answer is written into a ring of the coming ticks, as far as it may be held. Where no
    answer reaches, the ring holds `[0, 0]`, which brakes.
    """

    def __init__(self, turn_ticks: Sequence[int]) -> None:
        self._turn_ticks = np.array(turn_ticks, np.int64)
        self._patience = np.maximum(STOP_AFTER_TICKS, STOP_AFTER_TURNS * self._turn_ticks)
        ticks = int((self._patience + self._turn_ticks).max())
        self._ring: Floats = np.zeros((ticks, len(turn_ticks), 2), np.float32)
        self._heard = np.zeros(len(turn_ticks), np.int64)  # when the last answer took effect

    def answer(self, cars: Ints, turn: int, plans: Floats) -> None:
        """Takes the good answers (cars, rows, 2) to the states of tick `turn`."""
        _schedule(self._ring, self._turn_ticks, self._patience, self._heard, cars, turn, plans)

    def actions(self, tick: int) -> Floats:
        """The actions for the step from `tick` to the next. Call it once for each tick."""
        slot = self._ring[tick % len(self._ring)]
        actions: Floats = slot.copy()
        slot.fill(0.0)
        return actions

    def stopped(self, tick: int) -> Bools:
        """Which cars are braking in the step from `tick` for want of an answer."""
        return np.asarray(tick - self._heard >= self._patience)

    def abandoned(self, tick: int) -> list[int]:
        return [
            car
            for car, heard in enumerate(self._heard.tolist())
            if tick - heard >= RETIRE_AFTER_TICKS
        ]


@compiled
def _schedule(
    ring: Floats,
    turn_ticks: Ints,
    patience: Ints,
    heard: Ints,
    cars: Ints,
    turn: int,
    plans: Floats,
) -> None:
    for index, car in enumerate(cars):
        heard[car] = turn + turn_ticks[car] - 1
        slot = heard[car] % len(ring)
        for held in range(patience[car]):
            row = min(held, plans.shape[1] - 1)
            ring[slot, car, 0], ring[slot, car, 1] = plans[index, row, 0], plans[index, row, 1]
            slot = slot + 1 if slot + 1 < len(ring) else 0
