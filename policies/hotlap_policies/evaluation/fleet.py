"""The policies of an evaluation's cars, for a driver that runs in this process."""

from time import perf_counter
from typing import Any

from numpy.typing import NDArray

from hotlap.arrays import Floats, Ints
from hotlap.latency.budget import Budget
from hotlap.latency.verdict import Outcome, Turn
from hotlap.policy import Driver, Policy, as_plans, join_plans


class LocalFleet:
    def __init__(self, driver: Driver, budget: Budget) -> None:
        self._driver, self._budget = driver, budget
        self._policies: dict[int, Policy] = {}

    def ask(self, cars: Ints, states: Floats) -> NDArray[Any]:
        if self._driver.batch:
            return self._call(0, states)
        return join_plans(
            [self._call(car, states[at : at + 1]) for at, car in enumerate(cars.tolist())]
        )

    def ask_timed(self, cars: Ints, states: Floats) -> Turn:
        began = perf_counter()
        plans = self.ask(cars[:1], states[:1])
        ms = (perf_counter() - began) * 1000
        if ms > self._budget.ms:
            return Turn(Outcome.LATE, latency_ms=ms)
        if len(cars) > 1:
            plans = join_plans([plans, self.ask(cars[1:], states[1:])])
        return Turn(Outcome.GOOD, latency_ms=ms, unclipped=plans)

    def _call(self, car: int, states: Floats) -> NDArray[Any]:
        if car not in self._policies:
            self._policies[car] = self._driver.start()
        return as_plans(self._policies[car](states, self._budget), len(states))
