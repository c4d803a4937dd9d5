"""The server's WebSocket endpoints."""

import asyncio
import functools
from collections.abc import Awaitable, Callable

from fastapi import APIRouter, WebSocket

from hotlap.errors import HotlapError
from hotlap.wire.channel import Channel
from hotlap.wire.hosting import accept
from hotlap.wire.stream import MAX_CLIENT_MESSAGE_BYTES, Format
from hotlap_server.admission.quota import Quota
from hotlap_server.admission.turnstile import Turnstile
from hotlap_server.admission.visitors import Visitor, Visitors
from hotlap_server.lobby.guests import Guests
from hotlap_server.party.parties import Parties
from hotlap_server.party.viewer import MatchViewer
from hotlap_server.streaming.playback import Playback, ReplaySource
from hotlap_server.streaming.replay_viewer import ReplayViewer

# In all, and for one visitor. A guest's calls need no limit: it is the server that asks for them.
SOCKETS = {"race": (400, 8), "replay": (60, 3), "guest": (100, 4)}
GUEST_METADATA_BYTES = 2**15
# Twice the limit, so that a client that is just over it is refused in words.
VIEWER_MESSAGE_BYTES = 2 * MAX_CLIENT_MESSAGE_BYTES


def socket_routes(
    parties: Parties,
    replay_source: Callable[[str], Awaitable[ReplaySource]],
    visitors: Visitors,
    turnstile: Turnstile,
) -> APIRouter:
    lobby = parties.lobby
    router, guests = APIRouter(prefix="/ws"), Guests(lobby)
    quotas = {kind: Quota(f"{kind} sockets", *limits) for kind, limits in SOCKETS.items()}

    async def attend(
        websocket: WebSocket, kind: str, serve: Callable[[Channel], Awaitable[None]]
    ) -> None:
        """A refusal raised within becomes the reason with which the connection is closed."""
        limit = GUEST_METADATA_BYTES if kind in ("guest", "call") else VIEWER_MESSAGE_BYTES
        channel, refusal = await accept(websocket, limit), None
        try:
            with lobby.runtime.metrics.clients.labels(kind).track_inprogress():
                await serve(channel)
        except HotlapError as error:
            refusal = error
        finally:
            await channel.close(refusal)

    async def admit(
        websocket: WebSocket, kind: str, serve: Callable[[Channel, Visitor], Awaitable[None]]
    ) -> None:
        async def within_quota(channel: Channel) -> None:
            visitor = await visitors.admit(websocket)
            with quotas[kind].held(visitor):
                await serve(channel, visitor)

        await attend(websocket, kind, within_quota)

    @router.websocket("/races/{race}")
    async def watch_race(websocket: WebSocket, race: str, format: Format = "msgpack") -> None:
        async def serve(channel: Channel, visitor: Visitor) -> None:
            match = lobby.match(race)
            await MatchViewer(channel, format, match, parties.of_match(match)).serve()

        await admit(websocket, "race", serve)

    @router.websocket("/replays/{race}")
    async def watch_replay(websocket: WebSocket, race: str, format: Format = "msgpack") -> None:
        async def serve(channel: Channel, visitor: Visitor) -> None:
            job = functools.partial(Playback, await replay_source(race), race, format)
            playback = await lobby.resimulation.run(visitor, job)
            await asyncio.to_thread(playback.rewind)
            await ReplayViewer(channel, format, playback, turnstile).serve()

        await admit(websocket, "replay", serve)

    @router.websocket("/guests")
    async def host_guest(websocket: WebSocket, name: str = "") -> None:
        key = websocket.headers.get("authorization", "")
        await admit(websocket, "guest", lambda channel, _: guests.host(channel, name, key))

    @router.websocket("/guests/{ticket}")
    async def take_call(websocket: WebSocket, ticket: str) -> None:
        await attend(websocket, "call", lambda channel: guests.put_through(channel, ticket))

    return router
