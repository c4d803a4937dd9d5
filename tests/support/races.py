"""Short offline races."""

from hotlap.callables import callable_driver
from hotlap.race.plan import Entry, RacePlan
from hotlap.race.rollout import run_offline
from hotlap.setting import DEFAULT_SETTING
from hotlap.wire.stream import decode_server
from hotlap_policies.drivers.rules import rules_driver
from hotlap_server.streaming.hello import encoded_hello
from support.courses import ring

RULES = rules_driver(DEFAULT_SETTING)


def plan_for(budgets_ms, track=None, **conditions):
    entries = tuple(Entry(name=f"car {n}", budget_ms=ms) for n, ms in enumerate(budgets_ms))
    return RacePlan(track or ring(), entries, **conditions)


def race_of(*drivers, budgets_ms=None, **conditions):
    """Drivers may be plain functions of the state."""
    drivers = [callable_driver(d, "test") if callable(d) else d for d in drivers]
    return run_offline(plan_for(budgets_ms or [10] * len(drivers), **conditions), drivers)


def cruise(state):
    return [3 * (state[5] - state[1]), 0.3]


def hello(plan):
    return decode_server(b"".join(encoded_hello(plan, "msgpack")))
