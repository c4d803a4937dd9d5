"""A match in a window, on a server of its own.

The window needs the main thread, and drawing must not hold up a tick, so the server is a child
process. It serves until its pipe closes, and then stores the result.
"""

import asyncio
import contextlib
import functools
from multiprocessing.connection import Connection
from pathlib import Path

from hotlap.system.processes import Child
from hotlap.wire.hosting import listen
from hotlap_cli.launch.hosted_process import LOAD_S
from hotlap_cli.launch.match import LocalMatch, assemble, hosting
from hotlap_client.window import WindowOptions, WindowResult, play, require_display

SHUTDOWN_S = 10.0
START_S = LOAD_S + 60


def drive_locally(
    local: LocalMatch, *, record: Path | None = None, caption: str = "", rematch: bool = False
) -> WindowResult:
    """Counts down at once. Without `rematch`, the window closes by itself after the race."""
    require_display()
    with Child(
        "the server", functools.partial(_serve, local, rematch), grace_s=SHUTDOWN_S
    ) as server:
        seat = server.receive(START_S)
        try:
            return play(seat, WindowOptions(record, ready=True, rematch=rematch, caption=caption))
        finally:
            server.close(SHUTDOWN_S)


def _serve(local: LocalMatch, rematch: bool, pipe: Connection) -> None:
    async def serve() -> None:
        async with hosting(match, local, listen("127.0.0.1", 0), rematch=rematch) as (_, links):
            pipe.send(links[0])
            await asyncio.to_thread(pipe.recv)  # nothing is sent: it raises when the pipe closes

    with contextlib.ExitStack() as stack:
        match = assemble(stack, local)
        asyncio.run(serve())
