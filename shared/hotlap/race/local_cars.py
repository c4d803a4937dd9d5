"""Cars whose drivers run in this process."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from hotlap.arrays import Floats, Ints
from hotlap.latency.budget import Budget
from hotlap.latency.verdict import Outcome, Turn, Verdict
from hotlap.policy import Driver, Policy, PolicyError, PolicyGone, as_plans, join_plans, usable


@dataclass(slots=True)
class _Group:
    """The cars that one call answers for."""

    driver: Driver
    budget: Budget
    turn_ticks: int
    cars: Ints
    policy: Policy | None = None


class LocalCars:
    """A driver and a budget for each car. Cars of one driver that batches share a call.

    If it is `forgiving`, a policy's error is a miss for its cars. Otherwise it is raised.
    """

    def __init__(
        self, drivers: Sequence[Driver], budgets: Sequence[Budget], *, forgiving: bool = False
    ) -> None:
        shares: dict[Hashable, list[int]] = {}
        for car, (driver, budget) in enumerate(zip(drivers, budgets, strict=True)):
            shares.setdefault((id(driver), budget) if driver.batch else car, []).append(car)
        self.gone: list[int] = []  # the cars whose policy was found to hang, or to have died
        self._groups = [
            _Group(drivers[cars[0]], budgets[cars[0]], budgets[cars[0]].turn_ticks, np.array(cars))
            for cars in shares.values()
        ]
        self._forgiving = forgiving
        self._count = self._running = len(drivers)

    def ask(self, tick: int, running: Sequence[int] | Ints, states: Floats) -> list[Verdict]:
        """Takes the turns that fall on this tick. A car that has left `running` never returns."""
        if len(running) != self._running:
            self._keep(running)
        verdicts, cars, plans = [], [], []
        for group in self._groups:
            if tick % group.turn_ticks:
                continue
            try:
                policy = group.policy = group.policy or group.driver.start()
                actions = policy(states.take(group.cars, 0), group.budget)
                plans.append(as_plans(actions, len(group.cars)))
                cars.append(group.cars)
            except PolicyError as error:
                if not self._forgiving:
                    raise
                group.policy = None  # it starts afresh, as a service does when redialled
                verdicts.append(Verdict(tick, group.cars, Outcome.ERROR, reason=str(error)))
                if isinstance(error, PolicyGone):
                    self.gone += group.cars.tolist()
        if cars:
            turn = Turn(Outcome.GOOD, *usable(join_plans(plans)))
            verdicts += turn.verdicts(tick, np.concatenate(cars))
        return verdicts

    def _keep(self, running: Sequence[int] | Ints) -> None:
        is_running = np.zeros(self._count, bool)
        is_running[running] = True
        for group in self._groups:
            group.cars = group.cars[is_running[group.cars]]
        self._groups = [group for group in self._groups if len(group.cars)]
        self._running = len(running)
