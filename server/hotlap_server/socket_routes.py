"""The server's WebSocket endpoints."""

from collections.abc import Awaitable, Callable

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
from hotlap_server.quota import Quota
from hotlap_server.replay_viewer import ReplayViewer
from hotlap_server.visitors import Visitor, Visitors
from hotlap_server.workshop import Workshop

# In all, and for one visitor. A guest's calls need no limit: it is the server that asks for them.
SOCKETS = {"race": (400, 8), "replay": (60, 3), "guest": (100, 4)}


def socket_routes(
    lobby: Lobby, find_replay: Callable[[str], Replay], visitors: Visitors, workshop: Workshop
) -> APIRouter:
    router, guests = APIRouter(prefix="/ws"), Guests(lobby)
    quotas = {kind: Quota(f"{kind} sockets", *limits) for kind, limits in SOCKETS.items()}

    async def attend(
        websocket: WebSocket, kind: str, serve: Callable[[Accepted], Awaitable[None]]
    ) -> None:
        """A refusal raised within becomes the reason with which the connection is closed."""
        await websocket.accept()
        channel, reason = Accepted(websocket), ""
        try:
            with lobby.metrics.clients.labels(kind).track_inprogress():
                await serve(channel)
        except ChannelClosed:
            pass
        except HotlapError as error:
            reason = str(error)
        finally:
            await channel.close(reason)

    async def admit(
        websocket: WebSocket, kind: str, serve: Callable[[Accepted, Visitor], Awaitable[None]]
    ) -> None:
        async def within_quota(channel: Accepted) -> None:
            visitor = await visitors.admit(websocket)
            with quotas[kind].held(visitor):
                await serve(channel, visitor)

        await attend(websocket, kind, within_quota)

    @router.websocket("/races/{race}")
    async def watch_race(websocket: WebSocket, race: str, format: Format = "msgpack") -> None:
        async def serve(channel: Accepted, visitor: Visitor) -> None:
            await MatchViewer(channel, format, lobby.match(race)).serve()

        await admit(websocket, "race", serve)

    @router.websocket("/replays/{race}")
    async def watch_replay(websocket: WebSocket, race: str, format: Format = "msgpack") -> None:
        async def serve(channel: Accepted, visitor: Visitor) -> None:
            playback = await workshop.run(visitor, lambda: Playback(find_replay(race)))
            await ReplayViewer(channel, format, race, playback).serve()

        await admit(websocket, "replay", serve)

    @router.websocket("/guests")
    async def host_guest(websocket: WebSocket, name: str = "") -> None:
        key = websocket.headers.get("authorization", "")
        await admit(websocket, "guest", lambda channel, _: guests.host(channel, name, key))

    @router.websocket("/guests/{ticket}")
    async def take_call(websocket: WebSocket, ticket: str) -> None:
        await attend(websocket, "call", lambda channel: guests.put_through(channel, ticket))

    return router
