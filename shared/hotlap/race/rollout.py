"""The loop without a clock: a tick takes as long as its answers do."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from hotlap.arrays import Floats, Ints
from hotlap.latency.budget import DEFAULT_BUDGET, Budget
from hotlap.latency.verdict import Verdict
from hotlap.policy import Driver
from hotlap.race.local_cars import LocalCars
from hotlap.race.plan import RacePlan
from hotlap.race.rules import Race


class Rules(Protocol):
    """A race, or the laps of an evaluation. Both apply answers with a race's delay and hold."""

    @property
    def tick(self) -> int: ...
    @property
    def states(self) -> Floats: ...
    @property
    def running(self) -> Sequence[int] | Ints: ...
    @property
    def is_over(self) -> bool: ...
    def rule(self, event: Verdict) -> None: ...
    def step(self) -> None: ...


class Cars(Protocol):
    def ask(self, tick: int, running: Sequence[int] | Ints, states: Floats) -> list[Verdict]: ...


def rollout(rules: Rules, cars: Cars) -> Iterator[None]:
    """Pauses before each step. The states are then those that the step acts on."""
    while not rules.is_over:
        for verdict in cars.ask(rules.tick, rules.running, rules.states):
            rules.rule(verdict)
        yield
        rules.step()


def race_rollout(race: Race, drivers: Sequence[Driver]) -> Iterator[None]:
    """As in a live race, a policy's error is a miss. One that has gone retires its car."""
    for driver in drivers:
        driver.require(race.plan.setting)
    budgets = [Budget(entry.budget_ms or DEFAULT_BUDGET.ms) for entry in race.plan.entries]
    cars = LocalCars(drivers, budgets, forgiving=True)
    for _ in rollout(race, cars):
        while cars.gone:
            race.retire(cars.gone.pop())
        yield


def run_offline(plan: RacePlan, drivers: Sequence[Driver]) -> Race:
    """The finished race, which for deterministic drivers is the live race without misses."""
    race = Race(plan)
    for _ in race_rollout(race, drivers):
        pass
    return race
