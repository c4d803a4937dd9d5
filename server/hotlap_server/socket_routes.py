"""The server's WebSocket endpoints."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable

from fastapi import APIRouter, WebSocket

from hotlap.errors import HotlapError
from hotlap.replay import Replay
from hotlap.wire.channel import ChannelClosed
from hotlap.wire.hosting import Accepted
from hotlap.wire.stream import Format
from hotlap_server.guests import Guests
from hotlap_server.lobby import Lobby
from hotlap_server.match_viewer import MatchViewer
from hotlap_server.playback import Playback
from hotlap_server.replay_viewer import ReplayViewer

MAX_CONNECTIONS = {"race": 400, "replay": 50, "guest": 400}


def socket_routes(lobby: Lobby, find_replay: Callable[[str], Replay]) -> APIRouter:
    router, guests = APIRouter(prefix="/ws"), Guests(lobby)
    connections = dict.fromkeys(MAX_CONNECTIONS, 0)
    simulating = asyncio.Lock()  # one replay at a time leaves the races their share of the GIL

    @contextlib.asynccontextmanager
    async def accepted(websocket: WebSocket, kind: str) -> AsyncIterator[Accepted]:
        """A refusal raised within becomes the reason with which the connection is closed."""
        await websocket.accept()
        channel, reason = Accepted(websocket), ""
        connections[kind] += 1
        try:
            with lobby.metrics.clients.labels(kind).track_inprogress():
                yield channel
        except ChannelClosed:
            pass
        except HotlapError as error:
            reason = str(error)
        finally:
            connections[kind] -= 1
            await channel.close(reason)

    def require_room(kind: str) -> None:
        if connections[kind] > MAX_CONNECTIONS[kind]:
            raise HotlapError(f"the server is full: at most {MAX_CONNECTIONS[kind]} {kind} sockets")

    @router.websocket("/races/{race}")
    async def watch_race(websocket: WebSocket, race: str, format: Format = "msgpack") -> None:
        async with accepted(websocket, "race") as channel:
            require_room("race")
            await MatchViewer(channel, format, lobby.match(race)).serve()

    @router.websocket("/replays/{race}")
    async def watch_replay(websocket: WebSocket, race: str, format: Format = "msgpack") -> None:
        async with accepted(websocket, "replay") as channel:
            require_room("replay")
            async with simulating:
                playback = await asyncio.to_thread(lambda: Playback(find_replay(race)))
            await ReplayViewer(channel, format, race, playback).serve()

    @router.websocket("/guests")
    async def host_guest(websocket: WebSocket, name: str = "") -> None:
        async with accepted(websocket, "guest") as channel:
            require_room("guest")
            await guests.host(channel, name, websocket.headers.get("authorization", ""))

    @router.websocket("/guests/{ticket}")
    async def take_call(websocket: WebSocket, ticket: str) -> None:
        async with accepted(websocket, "guest") as channel:
            require_room("guest")
            await guests.put_through(channel, ticket)

    return router
