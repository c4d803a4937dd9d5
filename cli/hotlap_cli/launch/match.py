"""From the DRIVERs of a command to a match, and to a server for that one match."""

import contextlib
import socket
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field, replace

from hotlap.errors import HotlapError
from hotlap.latency.budget import Budget
from hotlap.race.plan import Entry
from hotlap.wire.address import Address
from hotlap.wire.api import Pace
from hotlap_cli.launch.server import open_results, serving
from hotlap_cli.launch.services import Services, unreachable
from hotlap_cli.terminal.output import say
from hotlap_policies.drivers.spec import DriverSpec
from hotlap_server.admission.tokens import driver_id, new_token
from hotlap_server.config import ServerConfig
from hotlap_server.lobby.lobby import Lobby
from hotlap_server.match.match import Conditions, Match
from hotlap_server.match.runtime import Runtime
from hotlap_server.match.seats import Seat, person_seat, policy_seat
from hotlap_server.party.live_party import Terms
from hotlap_server.party.parties import Parties
from hotlap_server.results.store import Driver
from hotlap_server.warm_up import compile_physics

LATECOMER_S = 600.0  # the time that a person has to open the link


@dataclass(frozen=True)
class Car:
    """With both a driver and a person, the person corrects the driver."""

    driver: DriverSpec | None = None
    person: str | None = None  # their name
    key: str = field(default_factory=new_token)  # which holds that person's seat
    lasting: bool = False  # it is the person's own key, and not one for this race
    pace: Pace = "full"
    throttle_cap: float | None = None  # in place of the pace's
    name: str | None = None  # in place of the one that its service gives
    problem: str | None = None  # why its driver is not to be started

    @classmethod
    def of(cls, spec: DriverSpec) -> "Car":
        return cls(person=spec.text) if spec.kind == "human" else cls(spec)


@dataclass(frozen=True)
class LocalMatch:
    conditions: Conditions
    cars: Sequence[Car]
    budget: Budget  # of the drivers that have none of their own


def assemble(stack: contextlib.ExitStack, local: LocalMatch, *, in_league: bool = False) -> Match:
    """Its services end when the stack closes. In a league, one that fails to load only loses."""
    conditions = local.conditions
    conditions.plan(
        (Entry(name="", budget_ms=None),) * len(local.cars)
    )  # refuses, before any start
    specs = {at: car.driver for at, car in enumerate(local.cars) if car.driver and not car.problem}
    services = Services(
        stack, specs, conditions.setting, lockstep=conditions.lockstep, in_league=in_league
    )
    compile_physics([conditions.track], conditions.setting)  # while they load

    def driven(at: int, car: Car, spec: DriverSpec) -> Seat:
        try:
            service = unreachable(spec.name, car.problem) if car.problem else services[at]
        except HotlapError as error:
            if not in_league:
                raise
            service = unreachable(spec.name, str(error))
        seat = policy_seat(service, spec.budget_ms or local.budget.ms, car.pace)
        cap = car.throttle_cap or seat.throttle_cap
        return replace(seat, name=car.name or seat.name, throttle_cap=cap)

    seats = []
    for at, car in enumerate(local.cars):
        seat = driven(at, car, car.driver) if car.driver else None
        seat = (
            person_seat(Driver(driver_id(car.key), car.person, car.lasting), seat)
            if car.person
            else seat
        )
        assert seat is not None
        seats.append(seat)
    return Match(conditions, seats)


@contextlib.asynccontextmanager
async def hosting(
    match: Match, local: LocalMatch, listener: socket.socket, *, rematch: bool = False
) -> AsyncIterator[tuple[Lobby, list[Address]]]:
    """Runs the match. Gives a link for each person's seat, or else one to watch."""
    config, results = (
        ServerConfig(budget_ms=local.budget.ms, setting=match.conditions.setting),
        None,
    )
    try:
        results = open_results(config)
    except HotlapError as error:  # a single race prints its result, so it can go ahead
        say(f"results will not be stored: {error}")
    lobby = Lobby(config, [match.conditions.track], Runtime(results))
    parties = Parties(lobby)
    async with serving(parties, listener) as server:
        parties.open(match, terms=Terms(single=not rematch, patience_s=LATECOMER_S))
        watch = replace(server, race=match.id)
        yield lobby, [replace(watch, token=car.key) for car in local.cars if car.person] or [watch]
