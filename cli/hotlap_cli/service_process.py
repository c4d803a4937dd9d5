"""A policy service as a child process, and the child's own entry point.

The child reads one line of JSON, answers with one, and serves until its standard input closes.
So it ends with its parent, even one that was killed.
"""

import contextlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
from typing import IO, Self

LOAD_S = 300.0


class ServiceProcess:
    """Starts at once and loads in the background, so make all of them before waiting for any."""

    def __init__(self, driver: str, setting_json: str, *, quiet: bool = False) -> None:
        self.driver = driver
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL if quiet else None,
            encoding="utf-8",
        )
        assert self._process.stdin is not None and self._process.stdout is not None
        self._stdin, self._stdout = self._process.stdin, self._process.stdout
        print(json.dumps([driver, setting_json]), file=self._stdin, flush=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()  # it holds nothing that needs saving
        self._process.wait()
        self._stdout.close()
        with contextlib.suppress(OSError):
            self._stdin.close()

    def wait_ready(self, seconds: float = LOAD_S) -> tuple[str, str]:
        """The driver's name and the service's address."""
        from hotlap.errors import HotlapError

        deadline = time.monotonic() + seconds
        watchdog = threading.Timer(seconds, self._process.kill)
        watchdog.start()
        try:
            line = self._stdout.readline()
        finally:
            watchdog.cancel()
        if not line:
            hung = time.monotonic() >= deadline
            fate = f"did not load within {seconds:g} s" if hung else "died while loading"
            raise HotlapError(f"{self.driver} {fate}")
        report = json.loads(line)
        if "error" in report:
            raise HotlapError(report["error"])
        return report["name"], report["url"]


def _exit_with(pipe: IO[str]) -> None:
    pipe.read()
    os._exit(0)


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides when a race is over
    # The pipes are ours. What a user's code prints goes to standard error, and it reads nothing.
    from_parent = os.fdopen(os.dup(0), encoding="utf-8")
    to_parent = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    spec, setting_json = json.loads(from_parent.readline())
    threading.Thread(target=_exit_with, args=[from_parent], daemon=True).start()

    import asyncio

    from hotlap.errors import HotlapError
    from hotlap.setting import Setting
    from hotlap.wire.hosting import address_of, hosted, listen
    from hotlap_cli.stopping import settle_heap
    from hotlap_policies.drivers import load_driver
    from hotlap_policies.service import create_app

    async def serve() -> None:
        driver = load_driver(spec, Setting.model_validate_json(setting_json))
        listener = listen("127.0.0.1", 0)
        async with hosted(create_app(driver), listener):
            settle_heap()
            report = {"name": driver.name, "url": f"ws://{address_of(listener)}"}
            print(json.dumps(report), file=to_parent, flush=True)
            await asyncio.Event().wait()

    try:
        asyncio.run(serve())
    except HotlapError as error:
        print(json.dumps({"error": str(error)}), file=to_parent, flush=True)


if __name__ == "__main__":
    _serve()
