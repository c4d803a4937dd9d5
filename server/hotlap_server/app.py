"""Puts the server's routes, guard and page together."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from fastapi import FastAPI, Request, Response, WebSocket
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp, Scope

from hotlap.errors import HotlapError, first_problem
from hotlap.replay import Replay
from hotlap.wire.guard import Guard
from hotlap.wire.hosting import health_routes
from hotlap_server.access import Access
from hotlap_server.lobby import Lobby
from hotlap_server.race_routes import race_routes
from hotlap_server.refusal import Refusal
from hotlap_server.result_routes import result_routes
from hotlap_server.socket_routes import socket_routes
from hotlap_server.visitors import Visitors
from hotlap_server.workshop import Workshop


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
    lobby: Lobby, access: Access, page: Path, replays: Mapping[str, Replay] = {}
) -> ASGIApp:
    """`replays` can be watched by name, beside those of the stored results."""
    # FastAPI's documentation pages load scripts from the internet; /openapi.json remains.
    app = FastAPI(title="Hotlap", docs_url=None, redoc_url=None)
    loop = asyncio.get_running_loop()
    lobby.metrics.tasks.set_function(lambda: len(asyncio.all_tasks(loop)))

    @app.exception_handler(HotlapError)
    async def refused(request: Request, error: HotlapError) -> Response:
        return JSONResponse(
            {"detail": str(error)}, error.status if isinstance(error, Refusal) else 422
        )

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        reason = first_problem(error).encode(errors="replace").decode()
        return JSONResponse({"detail": reason.removeprefix("body.")}, 422)

    def find_replay(race: str) -> Replay:
        if race in replays:
            return replays[race]
        if lobby.results is None:
            raise HotlapError("no such stored race")
        return lobby.results.replay(race)

    shared = Visitors(access), Workshop()
    app.include_router(health_routes(lobby.metrics.registry))
    app.include_router(race_routes(lobby, access, *shared))
    if lobby.results is not None:
        app.include_router(result_routes(lobby, lobby.results, access, *shared))
    app.include_router(socket_routes(lobby, find_replay, *shared))

    @app.websocket("/{path:path}")
    async def no_such_socket(websocket: WebSocket) -> None:
        await websocket.close()

    app.mount("/", _Page(directory=page, html=True))
    return Guard(app, access.allows)
