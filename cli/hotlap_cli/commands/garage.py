"""`hotlap garage`."""

import asyncio
import os
from typing import Annotated

import typer

from hotlap.wire.hosting import listen
from hotlap_cli.launch.garage import KEY_VARIABLE, USUAL_WORKERS, garage_at
from hotlap_cli.launch.stopping import run_stoppable
from hotlap_cli.terminal import options
from hotlap_cli.terminal.output import say


def garage(
    host: options.Host = "127.0.0.1",
    port: options.Port = 9100,
    workers: Annotated[
        int, typer.Option(min=1, max=32, help="Processes that train.", show_default="by the cores")
    ] = USUAL_WORKERS,
) -> None:
    async def run(stop: asyncio.Event) -> None:
        async with garage_at(listener, workers, os.environ.get(KEY_VARIABLE)) as address:
            say(f"The garage is at {address}")
            await stop.wait()

    with listen(host, port) as listener:
        run_stoppable(run)
