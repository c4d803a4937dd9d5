"""The race server within the command's own process."""

import contextlib
import dataclasses
import importlib.resources
import itertools
import os
import socket
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence
from pathlib import Path

import platformdirs

from hotlap.errors import HotlapError
from hotlap.files.replay import Replay
from hotlap.race.plan import Entry, RacePlan, distinct
from hotlap.race.rules import Race
from hotlap.setting import Setting
from hotlap.system.pauses import shorten_pauses
from hotlap.tracks.track import Track
from hotlap.wire.address import Address
from hotlap.wire.hosting import address_of, hosted
from hotlap.wire.policy.link import Service
from hotlap_cli.terminal.output import say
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


def results_if_possible(config: ServerConfig) -> Results | None:
    """A single race prints its result, so it can go ahead without the store."""
    try:
        return open_results(config)
    except HotlapError as error:
        say(f"results will not be stored: {error}")
        return None


def named_apart(services: Sequence[Service]) -> list[Service]:
    names = distinct(service.name for service in services)
    return [dataclasses.replace(s, name=name) for s, name in zip(services, names, strict=True)]


def compile_physics(tracks: Iterable[Track], setting: Setting) -> None:
    """Runs a tick on each track, so that no race waits for the compiler or meets a bad track."""
    for track, contact in itertools.product(tracks, (False, True)):
        entry = Entry(name="warm-up", budget_ms=None)
        race = Race(RacePlan(track, (entry,), contact=contact, setting=setting))
        race.steer(0, (0, 0))
        race.step()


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
