"""The HTTP API for drivers and their parties."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Depends

from hotlap.wire.api import DriverInfo, Invitation, RaceSettings, SeatRequest, Ticket
from hotlap.wire.refusal import Refused
from hotlap_server.admission.access import Caller, Token
from hotlap_server.admission.tokens import driver_id, new_token
from hotlap_server.admission.visitors import Visitor, Visitors
from hotlap_server.party.live_party import LiveParty
from hotlap_server.party.parties import Parties


def party_routes(parties: Parties, visitors: Visitors) -> APIRouter:
    lobby, admitted = parties.lobby, Depends(visitors.admit)
    router = APIRouter(prefix="/api", dependencies=[admitted])

    def admit(party: LiveParty, request: SeatRequest, visitor: Visitor) -> Ticket:
        visitors.charge(visitor)
        key = request.key or new_token()
        driver = lobby.driver(key, request.driver, lasting=key == request.key)
        match = party.join(driver, visitor)
        parties.leave_others(driver.id, party)
        return Ticket(race=match.id, token=key)

    @router.get("/driver")
    async def get_driver(token: Token) -> DriverInfo:
        driver, results = driver_id(token), lobby.runtime.results
        name = await asyncio.to_thread(results.drivers.name_of, driver) if results else None
        party = parties.of_driver(driver)
        return DriverInfo(name=name, party=party.id if party else None)

    @router.post("/races/{race}/seats", status_code=201)
    async def take_seat(
        race: str, request: SeatRequest, visitor: Annotated[Visitor, admitted]
    ) -> Ticket:
        """Anyone can join a party this way, while its race waits for the start."""
        match = lobby.match(race)
        party = parties.of_match(match)
        if party is None or party.room is not match:
            raise Refused("race_started", "this race has already started")
        return admit(party, request, visitor)

    @router.post("/races/{race}/rematch")
    async def rematch(race: str, token: Token, visitor: Annotated[Visitor, admitted]) -> Ticket:
        """Leaves this race for the party's next, which waits until all are ready."""
        match, key = lobby.match(race), driver_id(token)
        party, person = parties.of_match(match), match.person(key)
        driver = party and (party.driver(key) or (person and person.driver))
        if party is None or not driver:
            raise Refused("no_seat", "that token holds no seat in this race")
        visitors.charge(visitor)
        follower = party.rematch(driver, match, visitor)
        parties.leave_others(key, party)
        return Ticket(race=follower.id, token=token)

    @router.get("/parties/{party}")
    async def get_party(party: str, caller: Caller) -> Invitation:
        found = parties.find(party)
        place = found.places.get(caller or "")
        return Invitation(race=(place or found.latest).id, member=place is not None)

    @router.put("/parties/{party}")
    async def change_party(
        party: str, settings: RaceSettings, token: Token, visitor: Annotated[Visitor, admitted]
    ) -> Ticket:
        """The host sets the next race, and goes on to it."""
        visitors.charge(visitor)
        room = parties.find(party).change(driver_id(token), settings, visitor)
        return Ticket(race=room.id, token=token)

    @router.post("/parties/{party}/members", status_code=201)
    async def join_party(
        party: str, request: SeatRequest, visitor: Annotated[Visitor, admitted]
    ) -> Ticket:
        """At any time. The seat is in the party's next race."""
        return admit(parties.find(party), request, visitor)

    @router.delete("/parties/{party}/members/me", status_code=204)
    async def leave_party(party: str, token: Token) -> None:
        parties.find(party).leave(driver_id(token))

    return router
