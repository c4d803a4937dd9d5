"""The race server within the command's own process."""

import contextlib
import importlib.resources
import os
import socket
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

import platformdirs

from hotlap.files.replay import Replay
from hotlap.system.pauses import shorten_pauses
from hotlap.wire.address import Address
from hotlap.wire.hosting import address_of, hosted
from hotlap_server.admission.access import Access
from hotlap_server.app import create_app
from hotlap_server.config import ServerConfig
from hotlap_server.lobby.lobby import Lobby
from hotlap_server.results.store import Results
from hotlap_server.warm_up import warm_up

PAGE = Path(str(importlib.resources.files("hotlap_client") / "web"))


def open_results(config: ServerConfig) -> Results:
    folder = Path(os.environ.get("HOTLAP_DATA") or platformdirs.user_data_dir("hotlap"))
    return Results(folder / "results.sqlite", config.keep_results_mb)


@contextlib.asynccontextmanager
async def serving(
    lobby: Lobby,
    listener: socket.socket,
    access: Access | None = None,
    replays: Mapping[str, Replay] = {},
) -> AsyncIterator[Address]:
    app = create_app(lobby, access or Access(), PAGE, replays)
    await warm_up(app, lobby)
    async with hosted(app, listener):
        shorten_pauses()
        try:
            yield Address(f"http://{address_of(listener)}")
        finally:
            await lobby.close()
