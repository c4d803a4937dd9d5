"""A policy service as a child process."""

import asyncio
import os
import sys
import time
from multiprocessing.connection import Connection
from typing import Self

from hotlap.errors import HotlapError
from hotlap.setting import Setting
from hotlap.system.processes import SPAWN, follow_parent
from hotlap.wire.channel import Channel
from hotlap.wire.dialling import dial
from hotlap_cli.terminal.output import say

LOAD_S = 300.0
POLL_S = 0.1
RESTART_PAUSE_S, LONGEST_RESTART_PAUSE_S = 0.5, 30.0


class ServiceProcess:
    """Starts at once and loads in the background, so make all of them before waiting for any."""

    def __init__(self, driver: str, setting: Setting, *, quiet: bool = False) -> None:
        self.name, self.url = driver, ""  # as the service says, once it is ready
        self._orders = (driver, setting, quiet)
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()  # it holds nothing that needs saving
        self._process.join()
        self._reports.close()

    def wait_ready(self, seconds: float = LOAD_S) -> Self:
        driver = self._orders[0]
        try:
            if not self._reports.poll(seconds):
                raise HotlapError(f"{driver} did not load within {seconds:g} s")
            report = self._reports.recv()
        except (EOFError, BrokenPipeError) as error:
            raise HotlapError(f"{driver} died while loading") from error
        if isinstance(report, str):
            raise HotlapError(report)
        self.name, self.url = report
        return self

    async def dial(self) -> Channel:
        return await dial(self.url)

    async def keep_alive(self) -> None:
        """Starts it again whenever it dies, ever less often if it does not last."""
        pause_s, started = RESTART_PAUSE_S, time.monotonic()
        while True:
            while self._process.is_alive():
                await asyncio.sleep(POLL_S)
            if time.monotonic() - started > LONGEST_RESTART_PAUSE_S:
                pause_s = RESTART_PAUSE_S
            say(f"{self.name} has died; starting it again in {pause_s:g} s")
            await asyncio.sleep(pause_s)
            pause_s, started = min(2 * pause_s, LONGEST_RESTART_PAUSE_S), time.monotonic()
            self._reports.close()
            await asyncio.to_thread(self._start)
            try:
                await asyncio.to_thread(self.wait_ready)
            except HotlapError as error:
                say(str(error))
                self._process.kill()
            except asyncio.CancelledError:
                self._process.kill()  # which ends the thread's wait
                raise

    def _start(self) -> None:
        self._reports, theirs = SPAWN.Pipe(duplex=False)
        with theirs:
            self._process = SPAWN.Process(target=_serve, args=(theirs, *self._orders))
            self._process.start()


def _serve(reports: Connection, spec: str, setting: Setting, quiet: bool) -> None:
    follow_parent()
    # What a user's code prints goes to standard error, and it reads nothing.
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere if quiet else 2, 1)
    os.dup2(1, 2)
    sys.stdout = sys.stderr

    from hotlap.system.pauses import shorten_pauses
    from hotlap.wire.hosting import address_of, hosted, listen
    from hotlap_policies.drivers import load_driver
    from hotlap_policies.serving.service import create_app

    async def serve() -> None:
        driver = load_driver(spec, setting)
        listener = listen("127.0.0.1", 0)
        async with hosted(create_app(driver), listener):
            shorten_pauses()
            reports.send((driver.name, f"ws://{address_of(listener)}"))
            await asyncio.Event().wait()

    try:
        asyncio.run(serve())
    except HotlapError as error:
        reports.send(str(error))
