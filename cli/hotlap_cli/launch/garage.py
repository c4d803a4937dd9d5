"""The garage: in this process, or as a child of a race server's."""

import asyncio
import contextlib
import functools
import os
import socket
from collections.abc import AsyncIterator, Callable, Coroutine
from multiprocessing.connection import Connection
from typing import Any

from hotlap.system.data_folder import data_folder
from hotlap.system.pauses import shorten_pauses
from hotlap.wire.hosting import address_of, hosted, listen
from hotlap_cli.launch.hosted_process import HostedProcess

KEY_VARIABLE = "HOTLAP_GARAGE_KEY"
# Two cores are left to the races, and a worker's share of a hyper-threaded core is a half.
USUAL_WORKERS = min(max(((os.cpu_count() or 1) - 2) // 2, 1), 8)


@contextlib.asynccontextmanager
async def garage_at(
    listener: socket.socket, workers: int, api_key: str | None
) -> AsyncIterator[str]:
    from hotlap_policies.garage.service import Garage  # noqa: PLC0415 - a race server loads no model

    async with Garage(data_folder(), workers, api_key).working() as app, hosted(app, listener):
        shorten_pauses()
        yield f"http://{address_of(listener)}"


def start_garage(
    stack: contextlib.ExitStack, api_key: str
) -> tuple[Callable[[], str], Callable[[], Coroutine[Any, Any, None]]]:
    """Returns what gives its address, and what keeps it alive. Races do not wait for it."""
    process = HostedProcess("the garage", functools.partial(_serve, api_key))
    stack.callback(process.close)

    async def keep_alive() -> None:
        await process.become_ready()
        await process.keep_alive()

    return lambda: process.url, keep_alive


def _serve(api_key: str, pipe: Connection) -> None:
    async def serve() -> None:
        async with garage_at(listen("127.0.0.1", 0), USUAL_WORKERS, api_key) as address:
            pipe.send(("the garage", address))
            await asyncio.Event().wait()

    asyncio.run(serve())
