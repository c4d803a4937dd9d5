"""The HTTP API for the lobby and for live races."""

import asyncio
import functools
from collections.abc import AsyncIterator
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Depends, Response
from fastapi.responses import StreamingResponse
from pydantic_core import to_json

from hotlap.files.action_log import ActionLog
from hotlap.files.demo import Demo
from hotlap.race.recorder import Span
from hotlap.tracks.track import Track
from hotlap.wire.api import (
    LobbyInfo,
    MatchRequest,
    OpponentInfo,
    RaceInfo,
    SeatRequest,
    Ticket,
    TrackInfo,
)
from hotlap.wire.channel import PIECE_BYTES
from hotlap.wire.refusal import Refused
from hotlap.wire.stream import VERSION
from hotlap_server.admission.access import Access, Token
from hotlap_server.admission.visitors import Visitor, Visitors
from hotlap_server.lobby.lobby import Lobby
from hotlap_server.match.match import Match
from hotlap_server.match.seats import Person, person_seat

OUTLINE_POINTS = 200


class Download(StreamingResponse):
    """In pieces, since one write of a long race's file would hold up a tick."""

    media_type = "application/octet-stream"

    def __init__(self, content: bytes, filename: str = "", status_code: int = 200) -> None:
        async def pieces() -> AsyncIterator[bytes]:
            for at in range(0, len(content), PIECE_BYTES):
                yield content[at : at + PIECE_BYTES]
                await asyncio.sleep(0)

        disposition = f'attachment; filename="{filename}"'
        headers = {"Content-Disposition": disposition, "Content-Length": str(len(content))}
        super().__init__(pieces(), status_code, headers)


def json_response(encoded: bytes) -> Response:
    return Response(encoded, media_type="application/json")


def race_routes(lobby: Lobby, access: Access, visitors: Visitors) -> APIRouter:
    admitted = Depends(visitors.admit)
    router = APIRouter(prefix="/api", dependencies=[admitted])
    tracks = to_json([_track_info(track) for track in lobby.tracks.values()])

    @router.get("/lobby")
    async def get_lobby(visitor: Annotated[Visitor, admitted], response: Response) -> LobbyInfo:
        """On a network, this also gives the caller a visitor's pass, as a cookie."""
        visitors.give_pass(visitor, response)
        return LobbyInfo(
            version=VERSION,
            budget_ms=lobby.config.budget_ms,
            invite_url=access.invite_url,
            opponents=[
                OpponentInfo(name=service.name, guest=service.guest, up=service not in lobby.down)
                for service in lobby.services.values()
            ],
            featured=lobby.featured.id if lobby.featured else None,
            races=[match.info() for match in lobby.matches.values() if not match.ended.is_set()],
        )

    @router.get("/tracks", response_model=list[TrackInfo])
    async def get_tracks() -> Response:
        return json_response(tracks)

    @router.post("/races", status_code=201)
    async def create_race(request: MatchRequest, visitor: Annotated[Visitor, admitted]) -> Ticket:
        """A race without a person starts at once. One with people waits until all are ready."""
        visitors.charge(visitor)
        match = lobby.create(request, visitor)
        return Ticket(race=match.id, token=match.token)

    @router.get("/races/{race}")
    async def get_race(race: str) -> RaceInfo:
        return lobby.match(race).info()

    @router.delete("/races/{race}", status_code=204)
    async def end_race(race: str, token: Token) -> None:
        """Needs the token of the race's creator, or the operator's."""
        match = lobby.match(race)
        access.require(token, match.token, action="end this race")
        match.stop()

    @router.post("/races/{race}/seats", status_code=201)
    async def take_seat(
        race: str, request: SeatRequest, visitor: Annotated[Visitor, admitted]
    ) -> Ticket:
        visitors.charge(visitor)
        match = lobby.match(race)
        match.join(person_seat(request.driver))
        return Ticket(race=race, token=match.people[-1].token)

    @router.post("/races/{race}/rematch")
    async def rematch(race: str, token: Token, visitor: Annotated[Visitor, admitted]) -> Ticket:
        """Leaves this race for the next with the same cars. The token holds the same seat there."""
        match = lobby.match(race)
        visitors.charge(visitor)
        return Ticket(race=lobby.rematch(match, _seat_of(match, token)[0], visitor).id, token=token)

    @router.get("/races/{race}/demo", response_class=Download)
    async def get_demo(race: str, token: Token, visitor: Annotated[Visitor, admitted]) -> Download:
        """What the token's holder has recorded so far."""
        match = lobby.match(race)
        car, person = _seat_of(match, token)
        spans = list(person.recorder.spans)
        if not spans:
            raise Refused("nothing_recorded", "nothing has been recorded")
        job = functools.partial(_cut_demo, ActionLog.of(match.live.race), car, spans)
        content, stem = await lobby.resimulation.run(visitor, job)
        return Download(content, f"{stem}-{match.id}.npz")

    return router


def _cut_demo(log: ActionLog, car: int, spans: list[Span]) -> tuple[bytes, str]:
    demo = Demo.cut(log, car, spans, "human", log.label.entries[car].name)
    return demo.pack(), demo.stem


def _seat_of(match: Match, token: str) -> tuple[int, Person]:
    car = match.car_of(token)
    if car is None or (person := match.seats[car].person) is None:
        raise Refused("no_seat", "that token holds no seat in this race")
    return car, person


def _track_info(track: Track) -> TrackInfo:
    stations = np.linspace(0, track.length_m, OUTLINE_POINTS, endpoint=False)
    outline = [np.interp(stations, track.stations[:-1], axis) for axis in track.centre.T]
    return TrackInfo(
        name=track.name, length_m=track.length_m, outline=np.transpose(outline).round(1).tolist()
    )
