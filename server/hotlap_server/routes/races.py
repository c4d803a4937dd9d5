"""The HTTP API for the lobby and for live races."""

import functools
from typing import Annotated

import numpy as np
from fastapi import APIRouter, Depends, Response
from pydantic_core import to_json

from hotlap.files.action_log import ActionLog
from hotlap.tracks.track import Track
from hotlap.wire.api import (
    LobbyInfo,
    MatchRequest,
    OpponentInfo,
    RaceInfo,
    Ticket,
    TrackInfo,
)
from hotlap.wire.refusal import Refused
from hotlap.wire.stream import VERSION
from hotlap_server.admission.access import Access, Caller, Token
from hotlap_server.admission.tokens import driver_id, new_token
from hotlap_server.admission.visitors import Visitor, Visitors
from hotlap_server.party.parties import Parties
from hotlap_server.results import demos
from hotlap_server.routes.responses import Download, json_response

OUTLINE_POINTS = 200


def race_routes(parties: Parties, access: Access, visitors: Visitors) -> APIRouter:
    lobby, admitted = parties.lobby, Depends(visitors.admit)
    router = APIRouter(prefix="/api", dependencies=[admitted])
    tracks = to_json([_track_info(track) for track in lobby.tracks.values()])

    @router.get("/lobby")
    async def get_lobby(
        visitor: Annotated[Visitor, admitted], response: Response, caller: Caller
    ) -> LobbyInfo:
        """On a network, this also gives the caller a visitor's pass, as a cookie."""
        visitors.give_pass(visitor, response)
        return LobbyInfo(
            version=VERSION,
            budget_ms=lobby.config.budget_ms,
            invite_url=access.invite_url,
            opponents=[
                OpponentInfo(
                    name=service.name,
                    guest=service.guest,
                    up=service not in lobby.down,
                    garage=(service.owner and ("mine" if service.owner == caller else "others"))
                    or None,
                )
                for service in lobby.services.values()
            ],
            garage={True: "up", False: "down", None: None}[lobby.garage_is_up],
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
        key = request.key or new_token()
        return Ticket(race=parties.create(request, key, visitor).id, token=key)

    @router.get("/races/{race}")
    async def get_race(race: str) -> RaceInfo:
        return lobby.match(race).info()

    @router.delete("/races/{race}", status_code=204)
    async def end_race(race: str, token: Token) -> None:
        """Needs the key of the race's creator or of its party's host, or the operator's."""
        match = lobby.match(race)
        access.require(token, match.owner, action="end this race")
        match.stop(f"{'its host' if driver_id(token) == match.owner else 'the operator'} ended it")

    @router.get("/races/{race}/demo", response_class=Download)
    async def get_demo(race: str, token: Token, visitor: Annotated[Visitor, admitted]) -> Download:
        """What the token's holder has recorded so far, for as long as the race is stored."""
        driver, results = driver_id(token), lobby.runtime.results
        if race not in lobby.matches and results is not None:
            job = functools.partial(demos.of_stored_race, results, race, driver, driven=False)
        else:
            match = lobby.match(race)
            car, person = match.car_of(driver), match.person(driver)
            if car is None or person is None:
                raise Refused("no_seat", "that token holds no seat in this race")
            log, spans = ActionLog.of(match.live.race), list(person.recorder.spans)
            job = functools.partial(demos.cut, log, car, spans)
        content, stem = await lobby.resimulation.run(visitor, job)
        return Download(content, f"{stem}-{race}.npz")

    return router


def _track_info(track: Track) -> TrackInfo:
    stations = np.linspace(0, track.length_m, OUTLINE_POINTS, endpoint=False)
    outline = [np.interp(stations, track.stations[:-1], axis) for axis in track.centre.T]
    return TrackInfo(
        name=track.name, length_m=track.length_m, outline=np.transpose(outline).round(1).tolist()
    )
