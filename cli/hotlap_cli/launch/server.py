"""The race server within the command's own process."""

import contextlib
import importlib.resources
import socket
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

from hotlap.files.replay import Replay
from hotlap.system.data_folder import data_folder
from hotlap.system.pauses import shorten_pauses
from hotlap.wire.address import Address
from hotlap.wire.hosting import address_of, hosted
from hotlap_server.admission.access import Access
from hotlap_server.app import create_app
from hotlap_server.config import ServerConfig
from hotlap_server.garage.link import GarageLink
from hotlap_server.party.parties import Parties
from hotlap_server.results.store import Results
from hotlap_server.warm_up import warm_up

PAGE = Path(str(importlib.resources.files("hotlap_client") / "web"))


def open_results(config: ServerConfig) -> Results:
    return Results(data_folder() / "results.sqlite", config.keep_results_mb)


@contextlib.asynccontextmanager
async def serving(
    parties: Parties,
    listener: socket.socket,
    access: Access | None = None,
    replays: Mapping[str, Replay] = {},
    garage: GarageLink | None = None,
) -> AsyncIterator[Address]:
    lobby = parties.lobby
    app = create_app(parties, access or Access(), PAGE, replays, garage)
    await warm_up(app, lobby)
    async with hosted(app, listener):
        shorten_pauses()
        try:
            yield Address(f"http://{address_of(listener)}")
        finally:
            await lobby.close()
