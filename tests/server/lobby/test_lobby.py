import asyncio

from hotlap.wire.api import MatchRequest
from hotlap_server.admission.visitors import SERVER_ITSELF
from hotlap_server.config import ServerConfig
from hotlap_server.lobby.lobby import KEPT_ENDED, Lobby
from support.courses import ring

SOLO = MatchRequest(track="ring", driver="someone")


async def end(*matches):
    for match in matches:
        match.stop()
    for match in matches:
        await match.ended.wait()
    await asyncio.sleep(0)


def test_a_long_race_is_kept_after_its_end_however_many_came_and_went_meanwhile():
    async def run():
        lobby = Lobby(ServerConfig(), [ring()])
        long, first = lobby.create(SOLO, SERVER_ITSELF), lobby.create(SOLO, SERVER_ITSELF)
        await end(first)
        for _ in range(KEPT_ENDED):
            await end(lobby.create(SOLO, SERVER_ITSELF))
        await end(long)
        assert long.id in lobby.matches and first.id not in lobby.matches
        assert len(lobby.matches) == KEPT_ENDED

    asyncio.run(run())
