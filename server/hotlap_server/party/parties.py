"""All the parties of a server. A driver is in one at a time."""

import weakref

from hotlap.wire.api import MatchRequest, RaceSettings
from hotlap.wire.refusal import Refused
from hotlap_server.admission.tokens import driver_id
from hotlap_server.admission.visitors import SERVER_ITSELF, Visitor
from hotlap_server.lobby.lobby import Lobby
from hotlap_server.match.match import Match
from hotlap_server.party.live_party import LiveParty, Terms, seats_for

KEPT_DESERTED = 200  # parties whose members are all away; beyond these, the oldest is dissolved


class Parties:
    def __init__(self, lobby: Lobby) -> None:
        self.lobby = lobby
        self._parties: dict[str, LiveParty] = {}  # that have members
        self._deserted: dict[str, LiveParty] = {}
        self._of_match = weakref.WeakKeyDictionary[Match, weakref.ref[LiveParty]]()
        lobby.on_guest = self._look_at_guests

    def find(self, party: str) -> LiveParty:
        if party not in self._parties:
            raise Refused("not_found", "this party is over, or the server has been restarted")
        return self._parties[party]

    def of_match(self, match: Match) -> LiveParty | None:
        return self._of_match[match]() if match in self._of_match else None

    def of_driver(self, driver: str) -> LiveParty | None:
        return next((party for party in self._parties.values() if driver in party.places), None)

    def create(self, request: MatchRequest, key: str, visitor: Visitor) -> Match:
        """A race, and with a driver also a party."""
        owner, lineup = (
            driver_id(key),
            self.lobby.line_up(request, visitor, lockstep=request.lockstep),
        )
        drivers = (
            [self.lobby.driver(key, name, lasting=key == request.key)]
            if (name := request.driver)
            else []
        )
        match = Match(lineup.conditions, seats_for(lineup, drivers, host=owner))
        match.owner = owner
        return self.open(match, visitor, request.settings, Terms(invite=request.invite))

    def open(
        self,
        match: Match,
        visitor: Visitor = SERVER_ITSELF,
        settings: RaceSettings | None = None,
        terms: Terms | None = None,
    ) -> Match:
        self.lobby.open(match, visitor)
        if match.people:
            for person in match.people:
                self.leave_others(person.driver.id, None)
            LiveParty(self.lobby, match, settings, terms or Terms(), self._note).update()
            self._dissolve_oldest()
        return match

    def leave_others(self, driver: str, kept: LiveParty | None) -> None:
        for party in [one for one in self._parties.values() if driver in one.places]:
            if party is not kept:
                party.leave(driver, "has left for another race")

    def _note(self, party: LiveParty) -> None:
        for match in party.matches:  # each keeps its party alive, by its `on_change`
            self._of_match[match] = weakref.ref(party)
        members = party.party.members.values()
        is_deserted = not any(member.is_here for member in members)
        for listed, belongs in ((self._parties, True), (self._deserted, is_deserted)):
            if members and belongs:
                listed[party.id] = party
            else:
                listed.pop(party.id, None)

    def _dissolve_oldest(self) -> None:
        for party in list(self._deserted.values())[:-KEPT_DESERTED]:
            for driver in list(party.places):
                party.leave(driver)

    def _look_at_guests(self) -> None:
        for party in list(self._parties.values()):
            if party.has_guests:
                party.update()
