"""The HTTP API for whoever runs a class. All of it needs the operator's token."""

import asyncio
import functools
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Response

from hotlap.errors import HotlapError
from hotlap.race.plan import MAX_CARS
from hotlap.wire.api import RaceSettings, SeatRequest, Ticket
from hotlap.wire.garage import FinalRequest, Overview, Pupil
from hotlap_server.admission.access import Access, Token
from hotlap_server.admission.visitors import SERVER_ITSELF, Visitors
from hotlap_server.garage.link import GarageLink
from hotlap_server.match.match import Match
from hotlap_server.match.seats import policy_seat
from hotlap_server.party.parties import Parties
from hotlap_server.results.store import Results
from hotlap_server.routes.responses import Download, json_response

DriverId = Annotated[str, Path(pattern="^[0-9a-f]{32}$")]


def teacher_routes(
    parties: Parties, garage: GarageLink, results: Results, access: Access, visitors: Visitors
) -> APIRouter:
    async def is_operator(token: Token) -> None:
        access.require(token, action="see the class; that needs the operator's")

    lobby, guards = parties.lobby, [Depends(visitors.admit), Depends(is_operator)]
    router = APIRouter(prefix="/api/class", dependencies=guards)

    @router.get("/models", response_model=Overview)
    async def get_models() -> Response:
        return json_response(await garage.call("GET", "class"))

    @router.get("/drivers")
    async def get_drivers() -> list[Pupil]:
        """Those with a stored race."""
        return await asyncio.to_thread(results.drivers.everyone)

    @router.put("/drivers/{driver}", status_code=204)
    async def rename(driver: DriverId, request: SeatRequest) -> None:
        """Replaces a name for good: in stored races, on their models, and in their next races."""
        lobby.imposed_names[driver], before = request.driver, garage.models
        if party := parties.of_driver(driver):
            party.leave(driver)
        job = functools.partial(results.drivers.rename, driver, request.driver)
        await lobby.resimulation.run(SERVER_ITSELF, job)
        await garage.call("PUT", "owner", caller=garage.caller(driver))
        await garage.look()
        now = {model.id: model.label for model in garage.models if model.driver == driver}
        labels = {model.label: now[model.id] for model in before if model.id in now}
        await lobby.resimulation.run(
            SERVER_ITSELF, functools.partial(results.drivers.relabel, labels)
        )

    @router.get("/hand-ins", response_class=Download)
    async def get_hand_ins() -> Download:
        return Download(await garage.call("GET", "hand-ins"), "hand-ins.zip")

    @router.post("/final", status_code=201)
    async def start_final(request: FinalRequest, token: Token) -> Ticket:
        await garage.look()
        field = [garage.service_of(model) for model in garage.models if model.hand_in]
        if not lobby.garage_is_up or not 1 <= len(field) <= MAX_CARS:
            why = f"there are {len(field)}" if lobby.garage_is_up else "the garage is down"
            raise HotlapError(f"a final takes 1 to {MAX_CARS} hand-ins, and {why}")
        conditions = lobby.line_up(RaceSettings(**dict(request)), SERVER_ITSELF).conditions
        budget_ms = request.budget_ms or lobby.config.budget_ms
        seats = [policy_seat(service, budget_ms) for service in field if service]
        return Ticket(race=lobby.open(Match(conditions, seats)).id, token=token)

    return router
