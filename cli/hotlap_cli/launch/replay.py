"""A server that shows one replay."""

import asyncio

from hotlap.files.replay import Replay
from hotlap.wire.hosting import listen
from hotlap_cli.launch.server import serving
from hotlap_cli.launch.stopping import run_stoppable
from hotlap_cli.terminal.output import open_page, say
from hotlap_server.config import ServerConfig
from hotlap_server.lobby.lobby import Lobby
from hotlap_server.party.parties import Parties


def watch(loaded: Replay, port: int, *, headless: bool) -> None:
    lobby = Lobby(ServerConfig(setting=loaded.log.label.setting), [loaded.log.plan.track])

    async def run(stop: asyncio.Event) -> None:
        async with serving(
            Parties(lobby), listen("127.0.0.1", port), replays={"file": loaded}
        ) as server:
            say(f"Watch at {server}#replay=file and press Ctrl-C to end")
            if not headless:
                open_page(f"{server}#replay=file")
            await stop.wait()

    run_stoppable(run)
