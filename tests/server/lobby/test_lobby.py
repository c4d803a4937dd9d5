import asyncio

from hotlap.wire.api import MatchRequest
from hotlap_server.admission.tokens import driver_id
from hotlap_server.admission.visitors import SERVER_ITSELF
from hotlap_server.config import ServerConfig
from hotlap_server.lobby import lobby as lobbies
from hotlap_server.lobby.lobby import KEPT_ENDED, Lobby
from hotlap_server.party.parties import KEPT_DESERTED, Parties
from support.courses import ring

SOLO = MatchRequest(track="ring", driver="someone")


async def leave(parties, key):
    party = parties.of_driver(driver_id(key))
    match = party.latest
    party.leave(driver_id(key))
    await match.ended.wait()
    await asyncio.sleep(0)


def test_a_long_race_is_kept_after_its_end_however_many_came_and_went_meanwhile():
    async def run():
        parties = Parties(lobby := Lobby(ServerConfig(), [ring()]))
        long, first = (parties.create(SOLO, key, SERVER_ITSELF) for key in ("long", "short"))
        for _ in range(KEPT_ENDED):
            await leave(parties, "short")
            parties.create(SOLO, "short", SERVER_ITSELF)
        await leave(parties, "short")
        await leave(parties, "long")
        assert long.id in lobby.matches and first.id not in lobby.matches
        assert len(lobby.matches) == KEPT_ENDED

    asyncio.run(run())


def test_a_race_is_kept_for_as_long_as_a_member_is_at_its_result(monkeypatch):
    monkeypatch.setattr(lobbies, "KEEP_ENDED_S", 0)

    async def run():
        parties = Parties(lobby := Lobby(ServerConfig(), [ring()]))
        match = parties.create(SOLO, "key", SERVER_ITSELF)
        match.stop("the test is done with it")
        await asyncio.sleep(0.05)
        party = parties.of_match(lobby.match(match.id))
        rematch = party.rematch(party.driver(driver_id("key")), match, SERVER_ITSELF)
        await asyncio.sleep(0.05)
        assert list(lobby.matches) == [rematch.id]

    asyncio.run(run())


def test_deserted_parties_do_not_pile_up():
    async def run():
        parties = Parties(Lobby(ServerConfig(), [ring()]))
        for key in map(str, range(KEPT_DESERTED + 1)):
            match = parties.create(SOLO, key, SERVER_ITSELF)
            match.stop("the test is done with it")
            await match.ended.wait()
        assert parties.of_driver(driver_id("0")) is None and parties.of_driver(driver_id("1"))

    asyncio.run(run())
