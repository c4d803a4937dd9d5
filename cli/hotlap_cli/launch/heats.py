"""The processes that a league's heats need."""

import asyncio
import contextlib
import functools
from collections.abc import Iterator, Sequence

from hotlap.errors import HotlapError
from hotlap.policy import Driver
from hotlap.setting import Setting
from hotlap.wire.channel import Channel, ChannelClosed
from hotlap.wire.dialling import Dial, dial
from hotlap.wire.policy.link import Service
from hotlap_cli.launch.service_process import ServiceProcess
from hotlap_policies.drivers.remote import remote_driver
from hotlap_policies.league.draw import Heat
from hotlap_policies.league.entries import Competitor
from hotlap_policies.league.workers import Finished

LOAD_S = 30.0


@contextlib.contextmanager
def isolate(driver: str, setting: Setting) -> Iterator[Driver]:
    with ServiceProcess(driver, setting, quiet=True) as process:
        yield remote_driver(process.wait_ready(LOAD_S).url, called=f"the process of {process.name}")


def live(heats: Sequence[Heat]) -> Finished:
    """One heat at a time, so that no entry's latency is another heat's doing."""
    from hotlap.system.pauses import shorten_pauses
    from hotlap_cli.launch.server import compile_physics
    from hotlap_server.match.match import Conditions, Match
    from hotlap_server.match.runtime import Runtime
    from hotlap_server.match.seats import Seat

    for heat in heats:
        plan = heat.plan
        with contextlib.ExitStack() as stack:
            seats = [
                Seat(c.name, Service(c.name, _dial_for(stack, c, plan.setting)), entry.budget_ms)
                for c, entry in zip(heat.competitors, plan.entries, strict=True)
            ]
            conditions = Conditions(
                plan.track, plan.setting, plan.laps, plan.seed, contact=plan.contact
            )
            match = Match(conditions, seats)
            compile_physics([plan.track], plan.setting)
            shorten_pauses()
            asyncio.run(match.run(Runtime()))
        assert match.replay is not None
        yield heat, match.replay.pack()


def _dial_for(stack: contextlib.ExitStack, competitor: Competitor, setting: Setting) -> Dial:
    try:
        if competitor.problem is not None:
            raise HotlapError(competitor.problem)
        if competitor.is_remote:
            return functools.partial(dial, competitor.driver, competitor.api_key)
        process = ServiceProcess(competitor.driver, setting, quiet=True)
        return stack.enter_context(process).wait_ready(LOAD_S).dial
    except HotlapError as error:
        reason = str(error)

    async def unreachable() -> Channel:
        raise ChannelClosed(reason)

    return unreachable
