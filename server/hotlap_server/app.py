"""Puts the server's routes, guard and page together."""

import asyncio
import copy
import functools
import io
from collections.abc import Mapping
from pathlib import Path

from fastapi import Response, WebSocket
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp, Scope

from hotlap.files.replay import Replay, load_replay
from hotlap.wire.garage import MAX_UPLOAD_BYTES, REPLAY_PREFIX
from hotlap.wire.guard import Guard
from hotlap.wire.hosting import health_routes
from hotlap.wire.refusal import Refused
from hotlap.wire.web_api import web_api
from hotlap_server.admission.access import Access
from hotlap_server.admission.turnstile import OneAtATime, Turnstile
from hotlap_server.admission.visitors import Visitors
from hotlap_server.garage.link import GarageLink
from hotlap_server.party.parties import Parties
from hotlap_server.routes.garage import garage_routes
from hotlap_server.routes.parties import party_routes
from hotlap_server.routes.races import race_routes
from hotlap_server.routes.results import result_routes
from hotlap_server.routes.sockets import socket_routes
from hotlap_server.routes.teacher import teacher_routes
from hotlap_server.streaming.playback import ReplaySource


class _Page(StaticFiles):
    # Some Windows registries call .js plain text, which a browser will not run as a module.
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        if path.endswith(".js"):
            response.headers["Content-Type"] = "text/javascript; charset=utf-8"
        response.headers["Cache-Control"] = "no-cache"
        response.headers["Content-Security-Policy"] = (
            "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'"
        )
        return response


def create_app(
    parties: Parties,
    access: Access,
    page: Path,
    replays: Mapping[str, Replay] = {},
    garage: GarageLink | None = None,
) -> ASGIApp:
    """`replays` can be watched by name, beside those of the stored results."""
    app = web_api("Hotlap")
    loop, lobby = asyncio.get_running_loop(), parties.lobby
    metrics, results = lobby.runtime.metrics, lobby.runtime.results
    metrics.tasks.set_function(lambda: len(asyncio.all_tasks(loop)))

    async def replay_source(race: str) -> ReplaySource:
        if race in replays:
            return functools.partial(copy.copy, replays[race])
        if garage is not None and race.startswith(REPLAY_PREFIX):
            return functools.partial(load_replay, Path(race), io.BytesIO(await garage.replay(race)))
        if results is None:
            raise Refused("not_found", "no such stored race")
        return functools.partial(results.replay, race)

    visitors, turnstile = Visitors(access), Turnstile()
    app.router.routes += health_routes(metrics.registry)
    app.include_router(race_routes(parties, access, visitors))
    app.include_router(party_routes(parties, visitors))
    if results is not None:
        app.include_router(result_routes(lobby, results, access, visitors, turnstile))
    if results is not None and garage is not None:
        app.include_router(garage_routes(lobby, garage, results, access, visitors))
        app.include_router(teacher_routes(parties, garage, results, access, visitors))
    app.include_router(socket_routes(parties, replay_source, visitors, turnstile))

    @app.websocket("/{path:path}")
    async def no_such_socket(websocket: WebSocket) -> None:
        await websocket.close()

    app.mount("/", _Page(directory=page, html=True))
    return Guard(
        OneAtATime(app, turnstile), access.allows, {"/api/garage/models": MAX_UPLOAD_BYTES}
    )
