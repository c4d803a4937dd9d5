"""A party at work: joins its state machine to its races, its connections and the clock."""

import asyncio
import functools
import secrets
from collections.abc import Callable
from dataclasses import dataclass, replace
from time import monotonic

from hotlap.errors import HotlapError
from hotlap.wire.api import MAX_LOBBY_CARS, RaceSettings
from hotlap.wire.refusal import Refused
from hotlap_server.admission.visitors import SERVER_ITSELF, Visitor
from hotlap_server.lobby.lobby import Lineup, Lobby, allowed
from hotlap_server.match.match import Conditions, Match
from hotlap_server.match.seats import Person, Seat, person_seat
from hotlap_server.party.party import Member, Party
from hotlap_server.party.wording import describe
from hotlap_server.results.store import Driver

LOOK_EVERY_S = 2.0  # at the clock, while a member is away


@dataclass(eq=False)
class Line:
    """One connection of a driver."""

    match: Match
    driver: str
    has_wheel: bool = False


@dataclass(frozen=True)
class Terms:
    invite: bool = False  # the first race waits for company
    single: bool = False  # the server ends with the first race
    patience_s: float | None = None  # for its first members to connect, in place of the usual


class LiveParty:
    """Its next race, the `room`, is opened when a first member asks for it.

    A method that raises has changed nothing.
    """

    def __init__(
        self,
        lobby: Lobby,
        first: Match,
        settings: RaceSettings | None,
        terms: Terms,
        on_change: Callable[["LiveParty"], None],
    ) -> None:
        self.id = secrets.token_hex(6)
        self.party = Party(expects_company=terms.invite)
        self.settings, self.terms = settings, terms
        self.room: Match | None = first
        self.latest = first
        self.places: dict[str, Match] = {}  # where each member belongs
        self.matches: list[Match] = []  # those that a member is at, or that have not ended
        self._lobby, self._on_change = lobby, on_change
        self._conditions, self._seats = first.conditions, first.seats  # of the next race
        self._wheels: dict[str, Line] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._adopt(first)
        for person in first.people:
            self.party.join(person.driver.id, person.driver.name, monotonic())
            self.places[person.driver.id] = first
        for member in self.party.members.values():
            member.patience_s = terms.patience_s or member.patience_s
            member.news.clear()

    @property
    def lost_guests(self) -> list[str]:
        """The names of the next race's opponents that have left the server."""
        services = [seat.service for seat in self._seats if seat.service]
        return sorted({one.name for one in services if self._lobby.has_lost(one)})

    @property
    def goes_on(self) -> bool:
        """Whether there can be a next race."""
        return not (self.terms.single or self._lobby.closing)

    @property
    def has_guests(self) -> bool:
        return any(seat.service and seat.service.is_passing for seat in self._seats)

    @property
    def tracks(self) -> list[str]:
        return list(self._lobby.tracks)

    def driver(self, id: str) -> Driver | None:
        """If they are a member."""
        drivers = (seat.person.driver for seat in self._seats if seat.person)
        return next((driver for driver in drivers if driver.id == id), None)

    def join(self, driver: Driver, visitor: Visitor) -> Match:
        """A member is given their own place again."""
        if driver.id not in self.places:
            if len(self._seats) >= MAX_LOBBY_CARS:
                raise Refused("race_full", "this race is full")
            self._prepare_room(self._conditions, [*self._seats, person_seat(driver)], visitor)
            self.party.join(driver.id, driver.name, monotonic())
            self._enter_room(driver.id)
            self.update()
        return self.places[driver.id]

    def rematch(self, driver: Driver, after: Match, visitor: Visitor) -> Match:
        """Asked twice after the same race, it gives the same answer."""
        if driver.id not in self.places:
            return self.join(driver, visitor)
        if self.places[driver.id] is after and after is not self.room:
            if self.lost_guests and self._is_host(driver.id):
                raise Refused("not_found", f"{self.lost_guests[0]} has left the server")
            self._prepare_room(self._conditions, self._seats, visitor)
            self._enter_room(driver.id)
            self.update()
        return self.places[driver.id]

    def change(self, driver: str, settings: RaceSettings, visitor: Visitor) -> Match:
        if not self._is_host(driver) or self.settings is None:
            raise Refused("forbidden", "only the host can change the next race")
        if settings != self.settings or self.lost_guests:
            lineup = self._lobby.line_up(settings, visitor)
            drivers = [seat.person.driver for seat in self._seats if seat.person]
            self._open_room(lineup.conditions, seats_for(lineup, drivers, host=driver), visitor)
            self.settings = settings
            self.party.change_race(driver, describe(settings))
        else:
            self._prepare_room(self._conditions, self._seats, visitor)
        self._enter_room(driver)
        self.update()
        return self.places[driver]

    def leave(self, driver: str, how: str = "has left") -> None:
        if driver in self.places:
            self._remove(driver, how)
            self.update()

    def set_ready(self, driver: str, ready: bool) -> None:
        self.party.set_ready(driver, ready)
        self.update()

    def hurry(self, driver: str) -> None:
        self._begin(self.party.hurry(driver))
        self.update()

    def take_wheel(self, line: Line) -> None:
        """A connection that loses it never gets it back unasked: it may be an idle tab."""
        if before := self._wheels.get(line.driver):
            before.has_wheel = False
            before.match.audience.new_info()
        self._wheels[line.driver], line.has_wheel = line, True
        line.match.audience.new_info()
        self.update()

    def hang_up(self, line: Line) -> None:
        if line.has_wheel:
            del self._wheels[line.driver]
            self.update()

    def update(self) -> None:
        """Brings the state machine up to date, acts on it, and tells everyone."""
        party, now = self.party, monotonic()
        if self.room is not None and self.room.ended_because:
            self.room = None
            party.close_room()
        for driver, match in self.places.items():
            if (car := match.car_of(driver)) is not None and match.is_over_for(car):
                party.finish(driver)
        party.note_presence(self._present(), now)
        for member in party.overdue(now):
            self._remove(member.driver, "was away too long, and has left")
            party.note_presence(self._present(), now)  # a countdown may have been called off
        self._begin(party.due())
        self._publish()

        if self._timer is not None:
            self._timer.cancel()
        if not all(member.is_here for member in party.members.values()):
            self._timer = asyncio.get_running_loop().call_later(LOOK_EVERY_S, self.update)

    def _present(self) -> list[str]:
        return [d for d, line in self._wheels.items() if line.match is self.places.get(d)]

    def _is_host(self, driver: str) -> bool:
        return self.party.host is not None and self.party.host.driver == driver

    def _publish(self) -> None:
        members, host = self.party.members, self.party.host
        for match in self.matches:
            for person in match.people:
                member = members.get(person.driver.id)
                is_there = member is not None and self.places[member.driver] is match
                person.connected = member is not None and is_there and member.is_here
                if match is self.room:
                    person.ready = member is not None and member.state == "ready"
            match.owner = host.driver if host else match.owner
            match.held = match in self.places.values() or (bool(members) and match is self.latest)
            match.audience.new_info()
        self._on_change(self)
        self.matches = [match for match in self.matches if match.held or not match.ended.is_set()]

    def _begin(self, grid: list[Member]) -> None:
        room, drivers = self.room, {member.driver for member in grid}
        if room is not None and grid and not self.lost_guests:
            room.reseat([s for s in room.seats if not s.person or s.person.driver.id in drivers])
            for person in room.people:
                person.ready = True
            self.party.begin(grid)
            self.room = None
            room.start()

    def _prepare_room(self, conditions: Conditions, seats: list[Seat], visitor: Visitor) -> None:
        if self.room is None:
            self._open_room(allowed(conditions, visitor), seats, visitor)
        elif seats is not self._seats:
            self.room.reseat(seats)
            self._seats = seats

    def _open_room(
        self, conditions: Conditions, seats: list[Seat], visitor: Visitor, old: Match | None = None
    ) -> None:
        """It takes the place of `old`, or else of the room that is open, if any."""
        if self.terms.single:
            raise Refused("race_started", "this server runs only one race")
        old = old or self.room
        seats = [replace(s, person=Person(s.person.driver)) if s.person else s for s in seats]
        room = self._lobby.open(Match(conditions, seats), visitor, replacing=old)
        self.latest.next_race = room.id
        self.room, self.latest, self._conditions, self._seats = room, room, conditions, seats
        self._adopt(room)
        if old is not None:
            old.stop("the host changed the race")
        for member in self.party.members.values():
            if member.place == "room":
                self._move(member.driver, room)

    def _adopt(self, match: Match) -> None:
        # Not at once, since it is often this party that is changing the match.
        match.on_change = functools.partial(asyncio.get_running_loop().call_soon, self.update)
        self.matches.append(match)

    def _enter_room(self, driver: str) -> None:
        assert self.room is not None
        if driver in self.places and self.places[driver] is not self.room:
            self._give_up_car(driver, "you went on to the next race")
        self.party.enter_room(driver)
        self._move(driver, self.room)

    def _move(self, driver: str, room: Match) -> None:
        """Whoever was recording goes on recording."""
        before = self.places[driver].person(driver) if driver in self.places else None
        if before and (person := room.person(driver)):
            person.recorder.on = before.recorder.on
        self.places[driver] = room

    def _remove(self, driver: str, how: str) -> None:
        seats = [s for s in self._seats if not s.person or s.person.driver.id != driver]
        if self.room is not None and len(self.places) > 1:
            self.room.reseat(seats)
        elif self.room is not None:
            self.room.stop("everyone has left")
            self.room = None
        self._seats, was_racing = seats, self.party.members[driver].place == "race"
        self.party.leave(driver, monotonic(), how)
        match = self.places.pop(driver)
        if was_racing:
            self._withdraw(driver, match, "you left")

    def _give_up_car(self, driver: str, because: str) -> None:
        if self.party.members[driver].place == "race":
            self._withdraw(driver, self.places[driver], because)

    def _withdraw(self, driver: str, match: Match, because: str) -> None:
        """In the countdown, this calls the race off, and the others go back to the room."""
        if match.has_begun:
            match.retire(driver, because)
            return
        match.stop("a driver left before the start")
        members = self.party.members
        others = [d for d, at in self.places.items() if at is match and members[d].place == "race"]
        if others := [other for other in others if other != driver]:
            try:
                if self.room is None:
                    self._open_room(self._conditions, self._seats, SERVER_ITSELF, match)
            except HotlapError:
                return  # they are told that it was called off
            assert self.room is not None
            self.party.call_off(others)
            for other in others:
                self._move(other, self.room)


def seats_for(lineup: Lineup, drivers: list[Driver], *, host: str | None) -> list[Seat]:
    """People come last, and so start a race with contact from the back."""
    if lineup.pupil is not None and not drivers:
        raise HotlapError("a pupil needs a driver to correct it")
    people = [person_seat(one, lineup.pupil if one.id == host else None) for one in drivers]
    if len(lineup.opponents) + len(people) > MAX_LOBBY_CARS:
        raise HotlapError(f"a match takes at most {MAX_LOBBY_CARS} cars")
    return [*lineup.opponents, *people]
