"""A party with its real races, under seeded random sequences of all that people and lines do."""

import asyncio
import contextlib
import random
from collections import Counter

import pytest

from hotlap.wire.api import MatchRequest, RaceSettings
from hotlap.wire.refusal import Refused
from hotlap_server.admission.tokens import driver_id
from hotlap_server.admission.visitors import SERVER_ITSELF as ANYONE
from hotlap_server.config import ServerConfig
from hotlap_server.lobby.lobby import Lobby
from hotlap_server.match import match as matches
from hotlap_server.party import live_party
from hotlap_server.party.cards import drivers_update
from hotlap_server.party.live_party import Line
from hotlap_server.party.parties import Parties
from hotlap_server.party.party import AWAY_S, FIRST_ARRIVAL_S
from hotlap_server.results.store import Driver
from support.courses import ring

DRIVERS = [Driver(driver_id(name), "same name") for name in "abcd"]
EVENTS = {"join": 4, "leave": 1, "dial": 8, "drop": 2, "offer": 16, "wait": 1, "tick": 1, "end": 1}


class Evening:
    """It keeps its own account of who should be a member, and presses only what is offered."""

    def __init__(self, seed):
        self.rng, self.now, self.seen = random.Random(seed), 0.0, Counter()
        self.parties = Parties(Lobby(ServerConfig(), [ring()]))
        self.lines, self.started = {}, set()

    def open(self):
        wish = MatchRequest(track="ring", driver="same name", invite=True, time_limit_s=0.05)
        self.live = self.parties.of_match(self.parties.create(wish, "a", ANYONE))
        self.deadlines = {DRIVERS[0].id: FIRST_ARRIVAL_S}  # by member; None while they are here
        self.company = True

    async def happen(self, event, driver):
        live, line, pressed = self.live, self.lines.get(driver.id), None
        if event == "join":
            live.join(driver, ANYONE)
            self.deadlines.setdefault(driver.id, self.now + FIRST_ARRIVAL_S)
        elif event == "leave" and len(self.deadlines) > 1:
            live.leave(driver.id)
            self.deadlines.pop(driver.id, None)
        elif event == "dial" and driver.id in self.deadlines:
            self.lines[driver.id] = Line(live.places[driver.id], driver.id)
            live.take_wheel(self.lines[driver.id])
        elif event == "drop" and line:
            live.hang_up(self.lines.pop(driver.id))
        elif (
            event == "offer" and line and (card := drivers_update(live, line).card) and card.offers
        ):
            pressed = self.press(
                self.rng.choice([card.main or card.offers[0], *card.offers]), line, driver
            )
        elif event == "wait":
            self.now += self.rng.choice([5, 25, 70, AWAY_S + 1])
            live.update()
            self.deadlines = {
                d: at for d, at in self.deadlines.items() if at is None or at >= self.now
            }
        elif event == "tick":
            await asyncio.sleep(0.04)
        elif event == "end":
            live.latest.stop("the operator ended it")
        await asyncio.sleep(0)
        return pressed

    def press(self, offer, line, driver):
        live = self.live
        if offer.action in ("ready", "unready"):
            live.set_ready(driver.id, offer.action == "ready")
        elif offer.action == "start":
            live.hurry(driver.id)
        elif offer.action == "rematch":
            live.rematch(driver, line.match, ANYONE)
        elif offer.action == "change":
            settings = RaceSettings(track="ring", laps=self.rng.randint(1, 3), time_limit_s=0.05)
            live.change(driver.id, settings, ANYONE)
        self.seen[offer.action] += 1
        return offer.action

    def check(self, pressed):
        live, party = self.live, self.live.party
        assert set(party.members) == set(live.places) == set(self.deadlines)  # nobody is lost
        for driver, member in party.members.items():
            place, line = live.places[driver], self.lines.get(driver)
            here = line is not None and line.match is place
            assert member.is_here == here and place.id in self.parties.lobby.matches
            if here or self.deadlines[driver] is None:
                self.deadlines[driver] = None if here else self.now + AWAY_S
            assert (place is live.room) == (member.place == "room")
            if line is not None:
                update = drivers_update(live, line)
                is_racing = member.place == "race" and place.car_of(driver) is not None
                assert update.go_to or is_racing or update.card.offers  # nobody is stuck
        assert (party.host in party.members.values()) == bool(party.members)

        for match in live.matches:
            grid = [person.driver.id for person in match.people]
            assert len(grid) == len(set(grid))  # nobody is doubled
            if match is live.room:
                assert set(grid) == set(party.members)
            elif match.id not in self.started and not match.ended_because:
                self.started.add(match.id)
                self.seen[f"race of {min(len(grid), 2)}"] += 1
                assert all(party.members[driver].is_here for driver in grid)
                if len(grid) == 1 and pressed != "start":
                    assert not self.company and all(
                        m.excused for d, m in party.members.items() if d not in grid
                    )
                self.company = len(grid) > 1


@pytest.mark.parametrize("first_seed", range(0, 40, 10))
def test_nobody_is_lost_doubled_stuck_or_started_alone(first_seed, monkeypatch):
    monkeypatch.setattr(matches, "COUNTDOWN_S", 0)

    async def spend(evening):
        monkeypatch.setattr(live_party, "monotonic", lambda: evening.now)
        evening.open()
        for _ in range(250):
            (event,) = evening.rng.choices(list(EVENTS), list(EVENTS.values()))
            with contextlib.suppress(Refused):  # a stalled machine counts as a full server
                evening.check(await evening.happen(event, evening.rng.choice(DRIVERS)))
        await evening.parties.lobby.close()
        return evening.seen

    seen = sum((asyncio.run(spend(Evening(first_seed + n))) for n in range(10)), Counter())
    assert all(seen[kind] for kind in ("race of 1", "race of 2", "start", "rematch", "change"))
