"""A policy service as a child process."""

import asyncio
import contextlib
import functools
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection

from hotlap.errors import HotlapError
from hotlap.policy import Driver
from hotlap.setting import Setting
from hotlap.system.pauses import shorten_pauses
from hotlap.system.processes import Child, ChildDied
from hotlap.wire.channel import Channel
from hotlap.wire.dialling import dial
from hotlap.wire.hosting import address_of, hosted, listen
from hotlap_cli.terminal.output import say
from hotlap_policies.drivers import load_driver
from hotlap_policies.drivers.remote import remote_driver
from hotlap_policies.drivers.spec import DriverSpec
from hotlap_policies.serving.service import create_app

LOAD_S = 300.0
LEAGUE_LOAD_S = 30.0
POLL_S = 0.1
RESTART_PAUSE_S, LONGEST_RESTART_PAUSE_S = 0.5, 30.0


class ServiceProcess:
    """Starts at once and loads in the background, so make all of them before waiting for any.

    One of a league's entries may print nothing, and has less time to load.
    """

    def __init__(self, spec: DriverSpec, setting: Setting, *, in_league: bool = False) -> None:
        self.name, self.url = spec.name, ""  # as the service says, once it is ready
        work = functools.partial(_serve, spec, setting)
        self._start = functools.partial(Child, spec.source, work, quiet=in_league)
        self._child, self._load_s = self._start(), LEAGUE_LOAD_S if in_league else LOAD_S

    def close(self) -> None:
        self._child.close()  # it holds nothing that needs saving

    def wait_ready(self) -> None:
        """Call once for each start: the service says only once where it is."""
        try:
            self.name, self.url = self._child.receive(self._load_s)
        except ChildDied as error:
            raise HotlapError(f"{error} while loading") from error

    async def dial(self) -> Channel:
        return await dial(self.url)

    async def keep_alive(self) -> None:
        """Starts it again whenever it dies, ever less often if it does not last."""
        pause_s, started = RESTART_PAUSE_S, time.monotonic()
        while True:
            while self._child.process.is_alive():
                await asyncio.sleep(POLL_S)
            if time.monotonic() - started > LONGEST_RESTART_PAUSE_S:
                pause_s = RESTART_PAUSE_S
            say(f"{self.name} has died; starting it again in {pause_s:g} s")
            await asyncio.sleep(pause_s)
            pause_s, started = min(2 * pause_s, LONGEST_RESTART_PAUSE_S), time.monotonic()
            self.close()
            self._child = self._start()
            try:
                await asyncio.to_thread(self.wait_ready)
            except HotlapError as error:
                say(str(error))
                self._child.process.kill()
            except asyncio.CancelledError:
                self._child.process.kill()  # which ends the thread's wait
                raise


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
