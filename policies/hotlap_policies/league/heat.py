"""One heat in lockstep. Whatever an entry does, it costs only that entry."""

import contextlib
import dataclasses
from collections.abc import Callable
from contextlib import AbstractContextManager
from time import perf_counter
from typing import TypeAlias

from numpy.typing import ArrayLike

from hotlap.arrays import Floats
from hotlap.errors import HotlapError
from hotlap.files.replay import Replay
from hotlap.latency.budget import Budget
from hotlap.latency.referee import LOCKSTEP_LIMIT_S
from hotlap.policy import Driver, Policy, PolicyGone
from hotlap.race.rollout import run_offline
from hotlap.setting import Setting
from hotlap_policies.drivers import load_driver
from hotlap_policies.drivers.spec import DriverSpec
from hotlap_policies.league.draw import Heat
from hotlap_policies.league.entries import Competitor

SLOWEST_MEAN_S = 0.1  # an entry that answers, but slower than this, would stall the league too

# Starts a DRIVER in a process of its own, for as long as the block runs.
Isolate: TypeAlias = Callable[[DriverSpec, Setting], AbstractContextManager[Driver]]


def run_heat(heat: Heat, isolate: Isolate) -> bytes:
    """The heat's replay file."""
    with contextlib.ExitStack() as stack:
        drivers = [seat(stack, c, heat.plan.setting, isolate) for c in heat.competitors]
        entries = tuple(
            entry.model_copy(update={"model_sha256": driver.model_sha256})
            for entry, driver in zip(heat.plan.entries, drivers, strict=True)
        )
        race = run_offline(dataclasses.replace(heat.plan, entries=entries), drivers)
    return Replay.of(race, race.result()).pack()


def seat(
    stack: contextlib.ExitStack, competitor: Competitor, setting: Setting, isolate: Isolate
) -> Driver:
    try:
        if competitor.problem is not None:
            raise HotlapError(competitor.problem)
        if not competitor.driver.is_foreign:
            return load_driver(competitor.driver, setting)
        if competitor.driver.kind == "remote":
            return _hurried(load_driver(competitor.driver, setting))
        return _hurried(stack.enter_context(isolate(competitor.driver, setting)))
    except HotlapError as error:
        reason = str(error)

    def start() -> Policy:
        raise PolicyGone(reason)

    return Driver(competitor.name, start)


def _hurried(driver: Driver) -> Driver:
    spare_s, is_first = float(LOCKSTEP_LIMIT_S), True  # its first answer may take long

    def start() -> Policy:
        policy = driver.start()

        def timed(states: Floats, budget: Budget) -> ArrayLike:
            nonlocal spare_s, is_first
            if spare_s < 0:
                raise PolicyGone(f"it took more than {SLOWEST_MEAN_S:g} s for each answer")
            began = perf_counter()
            try:
                return policy(states, budget)
            finally:
                if not is_first:
                    spare_s += SLOWEST_MEAN_S - (perf_counter() - began)
                is_first = False

        return timed

    return dataclasses.replace(driver, start=start, fleet=None)
