"""A policy service as a child process."""

import asyncio
import contextlib
import functools
from collections.abc import Iterator
from multiprocessing.connection import Connection

from hotlap.policy import Driver
from hotlap.setting import Setting
from hotlap.system.pauses import shorten_pauses
from hotlap.wire.channel import Channel
from hotlap.wire.dialling import dial
from hotlap.wire.hosting import address_of, hosted, listen
from hotlap_cli.launch.hosted_process import LOAD_S, HostedProcess
from hotlap_policies.drivers import load_driver
from hotlap_policies.drivers.remote import remote_driver
from hotlap_policies.drivers.spec import DriverSpec
from hotlap_policies.serving.service import create_app

LEAGUE_LOAD_S = 30.0


class ServiceProcess(HostedProcess):
    """Make all before waiting for any. A league's entry may print nothing, nor load for long."""

    def __init__(self, spec: DriverSpec, setting: Setting, *, in_league: bool = False) -> None:
        work, load_s = (
            functools.partial(_serve, spec, setting),
            LEAGUE_LOAD_S if in_league else LOAD_S,
        )
        super().__init__(spec.source, work, load_s, quiet=in_league)
        self.name = spec.name

    async def dial(self) -> Channel:
        return await dial(self.url)


@contextlib.contextmanager
def isolated(spec: DriverSpec, setting: Setting) -> Iterator[Driver]:
    """A league's entry, in a process of its own for as long as the block runs."""
    with contextlib.closing(ServiceProcess(spec, setting, in_league=True)) as process:
        process.wait_ready()
        yield remote_driver(process.url, called=f"the process of {process.name}")


def _serve(spec: DriverSpec, setting: Setting, pipe: Connection) -> None:
    async def serve() -> None:
        driver, listener = load_driver(spec, setting), listen("127.0.0.1", 0)
        async with hosted(create_app(driver), listener):
            shorten_pauses()
            pipe.send((driver.name, f"ws://{address_of(listener)}"))
            await asyncio.Event().wait()

    asyncio.run(serve())
