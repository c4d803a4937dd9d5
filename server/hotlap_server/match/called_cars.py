"""The cars of a lockstep race whose driver is in this process, and is simply called."""

from time import perf_counter

from hotlap.arrays import Floats, Ints
from hotlap.latency.budget import Budget
from hotlap.latency.verdict import Outcome, PendingTurns, Turn
from hotlap.policy import Driver, as_plans, usable
from hotlap.wire.policy.link import Question
from hotlap.wire.policy.messages import Metadata


class CalledCars:
    """It stands in for `RemoteCars`. The driver must batch, and must neither hang nor raise."""

    def __init__(self, cars: Ints, driver: Driver, budget: Budget) -> None:
        self.cars, self.metadata, self.pending = cars, Metadata.of(driver), PendingTurns()
        self.questions: list[Question] = []  # none is ever left open
        self._policy, self._budget = driver.start(), budget

    def ask(self, tick: int, cars: Ints, states: Floats) -> None:
        if len(cars):
            began = perf_counter()
            actions = self._policy(states.take(cars, 0), self._budget)
            latency_ms = (perf_counter() - began) * 1000
            plans, non_finite = usable(as_plans(actions, len(cars)))
            self.pending.add(Turn(Outcome.GOOD, plans, non_finite, "", latency_ms), tick, cars)
