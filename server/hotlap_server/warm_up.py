"""Does before the first race what libraries and caches would otherwise do within a tick."""

import itertools
import typing
from collections.abc import Iterable

import httpx
from starlette.types import ASGIApp

from hotlap.files.replay import Replay
from hotlap.latency.percentiles import Percentiles
from hotlap.race.plan import Entry, RacePlan
from hotlap.race.rules import Race
from hotlap.setting import Setting
from hotlap.tracks.track import Track
from hotlap.wire.stream import Format
from hotlap_server.lobby.lobby import Lobby
from hotlap_server.streaming.hello import encoded_walls

# The last path matches no route, so FastAPI sets up each one in trying it.
PATHS = ("/openapi.json", "/api/lobby", "/api/tally", "/api/results?limit=1", "/metrics", "/", "/-")


def compile_physics(tracks: Iterable[Track], setting: Setting) -> None:
    """Runs a tick on each track, so that no race waits for the compiler or meets a bad track."""
    for track, contact in itertools.product(tracks, (False, True)):
        entry = Entry(name="warm-up", budget_ms=None)
        race = Race(RacePlan(track, (entry,), contact=contact, setting=setting))
        race.steer(0, (0, 0))
        race.step()


async def warm_up(app: ASGIApp, lobby: Lobby) -> None:
    for track in lobby.tracks.values():
        for format in typing.get_args(Format):
            encoded_walls(track, format)
    race = Race(RacePlan(track, (Entry(name="", budget_ms=None),), setting=lobby.config.setting))
    Replay.of(race, race.result()).pack()
    Percentiles.of([0.0])
    transport = httpx.ASGITransport(app)
    async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
        for path in PATHS:
            await client.get(path)
        await client.post("/api/races", json={})
