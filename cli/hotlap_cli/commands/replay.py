"""`hotlap replay`."""

import asyncio
import json
from pathlib import Path
from typing import Annotated

import typer

from hotlap.files.replay import Replay, load_replay
from hotlap.wire.hosting import listen
from hotlap_cli.launch.server import serving
from hotlap_cli.launch.stopping import run_stoppable
from hotlap_cli.terminal import options
from hotlap_cli.terminal.output import open_page, say
from hotlap_cli.terminal.result import print_result
from hotlap_server.config import ServerConfig
from hotlap_server.lobby.lobby import Lobby


def replay(
    file: Annotated[Path, typer.Argument(help="A replay, from `race --replay` or the page.")],
    verify: Annotated[
        bool, typer.Option("--verify", help="Simulate it again and compare, instead of watching.")
    ] = False,
    as_json: options.Json = False,
    headless: Annotated[bool, typer.Option("--headless", help="Do not open the page.")] = False,
    port: options.Port = 0,
) -> None:
    loaded = load_replay(file)
    if verify:
        loaded.verify()
    if as_json:
        print(json.dumps(loaded.result.model_dump(mode="json") | {"verified": verify}, indent=2))
    elif verify:
        print_result(loaded.result)
        print("The replay verifies.")
    else:
        _watch(loaded, port, headless=headless)


def _watch(loaded: Replay, port: int, *, headless: bool) -> None:
    lobby = Lobby(ServerConfig(setting=loaded.log.label.setting), [loaded.log.plan.track])

    async def run(stop: asyncio.Event) -> None:
        async with serving(lobby, listen("127.0.0.1", port), replays={"file": loaded}) as server:
            say(f"Watch at {server}#replay=file and press Ctrl-C to end")
            if not headless:
                open_page(f"{server}#replay=file")
            await stop.wait()

    run_stoppable(run)
