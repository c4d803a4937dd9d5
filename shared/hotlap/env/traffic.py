"""The policies that drive an environment's other cars."""

from collections.abc import Sequence

import numpy as np

from hotlap.arrays import Floats, Ints
from hotlap.latency.budget import DEFAULT_BUDGET, Budget
from hotlap.policy import Driver, Policy, as_plans


class Traffic:
    """`cars` has a row for each episode, and in it the car of each driver.

    A driver that batches answers for all its cars in one call, on each turn of `budget` within a
    step. Any other has a policy for each car and episode, which is asked on every tick.
    """

    def __init__(self, drivers: Sequence[Driver], cars: Ints, budget: Budget) -> None:
        self._drivers, self._cars, self._budget = drivers, cars, budget
        self._turn_ticks = budget.turn_ticks
        self._present = np.zeros(len(cars), np.bool_)
        self._shared = [
            (driver.start(), [seat for seat, other in enumerate(drivers) if other == driver])
            for driver in dict.fromkeys(drivers)
            if driver.batch
        ]
        self._batches: list[tuple[Policy, Ints]] | None = None
        self._own: dict[int, Policy] = {}

    def restart(self, episode: int, present: bool) -> None:
        self._present[episode], self._batches = present, None
        for driver, car in zip(self._drivers, self._cars[episode].tolist(), strict=True):
            self._own.pop(car, None)
            if present and not driver.batch:
                self._own[car] = driver.start()

    def drive(self, tick: int, states: Floats, controls: Floats) -> None:
        """Sets the rows of `controls` that are its own."""
        if self._batches is None:
            cars = self._cars[self._present]
            self._batches = [(act, cars[:, seats].ravel()) for act, seats in self._shared]
        if tick % self._turn_ticks == 0:
            for policy, cars in self._batches:
                if len(cars):
                    plans = as_plans(policy(states.take(cars, axis=0), self._budget), len(cars))
                    controls[cars] = plans[:, 0]
        for car, policy in self._own.items():
            controls[car] = as_plans(policy(states[car : car + 1].copy(), DEFAULT_BUDGET), 1)[0, 0]
