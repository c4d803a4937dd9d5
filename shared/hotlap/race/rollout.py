"""The race loop without a clock: drivers in this process, whose answers are never late."""

from collections.abc import Iterator, Sequence

import numpy as np

from hotlap.latency.verdict import Outcome, Turn, Verdict
from hotlap.policy import Driver, Policy, PolicyError, PolicyGone, as_plans, stack_plans, usable
from hotlap.race.plan import RacePlan
from hotlap.race.rules import Race


def turns(race: Race, drivers: Sequence[Driver]) -> Iterator[None]:
    """Runs the race, pausing before each step: the states are then those that the step acts on."""
    for driver in drivers:
        driver.require(race.plan.setting)
    policies: dict[int, Policy] = {}
    turn_ticks = [entry.turn_ticks for entry in race.plan.entries]
    while not race.is_over:
        tick, states = race.tick, race.world.states[:, None].copy()
        cars, plans = [], []
        for car in race.world.running:
            if tick % turn_ticks[car]:
                continue
            try:
                if car not in policies:
                    policies[car] = drivers[car].start()
                plans.append(as_plans(policies[car](states[car], turn_ticks[car]), 1)[0])
                cars.append(car)
            except PolicyError as error:
                policies.pop(car, None)  # as a service would be redialled, and start afresh
                race.rule(Verdict(tick, np.array([car]), Outcome.ERROR, reason=str(error)))
                if isinstance(error, PolicyGone):
                    race.retire(car)
        if cars:
            turn = Turn(Outcome.GOOD, *usable(stack_plans(plans)))
            for verdict in turn.verdicts(tick, np.array(cars)):
                race.rule(verdict)
        yield
        race.step()


def run_offline(plan: RacePlan, drivers: Sequence[Driver]) -> Race:
    """The finished race, which for deterministic drivers is the live race without misses."""
    race = Race(plan)
    for _ in turns(race, drivers):
        pass
    return race
