"""Finds the most cars that hold the budget."""

import dataclasses
from collections.abc import Awaitable, Callable

from hotlap_policies.loadtest.load import Load
from hotlap_policies.loadtest.summary import Summary

WARM_UP_S = 1.0
STEP_S = 2.0
PRECISION = 0.1
STEP_DOWN = 0.85


async def find_max(measure: Callable[[Load], Awaitable[Summary]], load: Load, most: int) -> Summary:
    """Warms up, doubles and bisects in short runs, and confirms at full length.

    Returns the last run: the one that confirmed, or else the one in which a lone car failed.
    """
    last = await measure(dataclasses.replace(load, cars=1, seconds=min(WARM_UP_S, load.seconds)))
    limited_by = "the most cars that a load may have"

    async def holds(cars: int, seconds: float) -> bool:
        nonlocal limited_by, last
        last = await measure(dataclasses.replace(load, cars=cars, seconds=seconds))
        if not last.holds:
            limited_by = "the service" if last.valid else "the generator"
        return bool(last.holds)

    async def step_holds(cars: int) -> bool:
        # Two misses fail a short run, so a count that fails is tried once more.
        seconds = min(max(STEP_S, 20 * load.period_s), load.seconds)
        return await holds(cars, seconds) or await holds(cars, seconds)

    good, bad = 0, most + 1
    while good < most and bad > most:
        cars = min(2 * good or load.cars, most)
        good, bad = (cars, bad) if await step_holds(cars) else (good, cars)
    while bad <= most and bad - good > max(1, PRECISION * good):
        cars = (good + bad) // 2
        good, bad = (cars, bad) if await step_holds(cars) else (good, cars)
    while good and not await holds(good, load.seconds):
        good = int(good * STEP_DOWN)
    return last.model_copy(update={"max_cars": good, "max_cars_limited_by": limited_by})
