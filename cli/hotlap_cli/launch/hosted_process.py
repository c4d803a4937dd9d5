"""A child process that serves at an address of its own choosing, and is restarted if it dies."""

import asyncio
import functools
import time
from collections.abc import Callable
from multiprocessing.connection import Connection

from hotlap.errors import HotlapError
from hotlap.system.processes import Child, ChildDied
from hotlap_cli.terminal.output import say

LOAD_S = 300.0
POLL_S = 0.1
RESTART_PAUSE_S, LONGEST_RESTART_PAUSE_S = 0.5, 30.0


class HostedProcess:
    """Starts at once and loads in the background. `work` sends its name and address when ready."""

    def __init__(
        self,
        name: str,
        work: Callable[[Connection], None],
        load_s: float = LOAD_S,
        *,
        quiet: bool = False,
    ) -> None:
        self.name, self.url = name, ""  # as it says, once it is ready
        self._start = functools.partial(Child, name, work, quiet=quiet)
        self._child, self._load_s = self._start(), load_s

    def close(self) -> None:
        self._child.close()  # it holds nothing that is not saved

    def wait_ready(self) -> None:
        """Call once for each start: the service says only once where it is."""
        try:
            self.name, self.url = self._child.receive(self._load_s)
        except ChildDied as error:
            raise HotlapError(f"{error} while loading") from error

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
            await self.become_ready()

    async def become_ready(self) -> None:
        """One that fails to load is named, and left for `keep_alive` to start again."""
        try:
            await asyncio.to_thread(self.wait_ready)
        except HotlapError as error:
            say(str(error))
            self._child.process.kill()
        except asyncio.CancelledError:
            self._child.process.kill()  # which ends the thread's wait
            raise
