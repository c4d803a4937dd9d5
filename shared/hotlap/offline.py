"""The race loop without a clock: drivers in this process, whose answers are never late."""

from collections.abc import Iterator, Sequence

import numpy as np

from hotlap.policy import Crew, Driver, PolicyError, usable
from hotlap.race import Race
from hotlap.race_plan import RacePlan
from hotlap.referee import Reply, rule_on
from hotlap.verdict import Outcome

_ONLY_CAR = np.array([0])


def turns(race: Race, drivers: Sequence[Driver]) -> Iterator[None]:
    """Runs the race, pausing before each step: the states are then those that the step acts on."""
    for driver in drivers:
        driver.require(race.plan.setting)
    crews: dict[int, Crew] = {}
    turn_ticks = [entry.turn_ticks for entry in race.plan.entries]
    while not race.is_over:
        for car in race.world.running:
            if race.tick % turn_ticks[car]:
                continue
            try:
                if car not in crews:
                    crews[car] = Crew(drivers[car], 1)
                state = race.world.states[car : car + 1].copy()
                reply = Reply(*usable(crews[car].plans(_ONLY_CAR, state, turn_ticks[car])))
            except PolicyError as error:
                crews.pop(car, None)  # as a service would be redialled, and start afresh
                reply = Reply(fault=Outcome.ERROR, reason=str(error))
            for verdict in rule_on(race.tick, np.array([car]), reply, Outcome.GOOD):
                race.rule(verdict)
        yield
        race.step()


def run_offline(plan: RacePlan, drivers: Sequence[Driver]) -> Race:
    """The finished race, which for deterministic drivers is the live race without misses."""
    race = Race(plan)
    for _ in turns(race, drivers):
        pass
    return race
