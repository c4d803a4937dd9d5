"""A league's heats under the clock."""

import asyncio
import contextlib
from collections.abc import Sequence

from hotlap.latency.budget import Budget
from hotlap.system.pauses import shorten_pauses
from hotlap_cli.launch.match import Car, LocalMatch, assemble
from hotlap_policies.league.draw import Heat
from hotlap_policies.league.workers import Finished
from hotlap_server.match.match import Conditions
from hotlap_server.match.runtime import Runtime
from hotlap_server.warm_up import compile_physics


def run_live(heats: Sequence[Heat], budget: Budget) -> Finished:
    """One heat at a time, so that no entry's latency is another heat's doing."""
    compile_physics([heats[0].plan.track], heats[0].plan.setting)
    shorten_pauses()
    for heat in heats:
        plan = heat.plan
        conditions = Conditions(plan.track, plan.setting, plan.laps, plan.seed, None, plan.contact)
        cars = [Car(one.driver, name=one.name, problem=one.problem) for one in heat.competitors]
        with contextlib.ExitStack() as stack:
            match = assemble(stack, LocalMatch(conditions, cars, budget), in_league=True)
            asyncio.run(match.run(Runtime()))
        assert match.replay is not None
        yield heat, match.replay.pack()
