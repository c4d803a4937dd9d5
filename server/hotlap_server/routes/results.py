"""The HTTP API for stored results. All that reads them runs off the event loop."""

import asyncio
import functools
import math
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Query, Response

from hotlap.wire.api import Board, Ghost, StoredRace, Tally, Whose
from hotlap.wire.refusal import Refused
from hotlap_server.admission.access import Access, Caller, Token
from hotlap_server.admission.turnstile import Turnstile
from hotlap_server.admission.visitors import Visitor, Visitors
from hotlap_server.lobby.lobby import Lobby
from hotlap_server.results.store import Results
from hotlap_server.routes.responses import Download, json_response
from hotlap_server.streaming import playback

RaceId = Annotated[str, Path(pattern="^[0-9a-f]{1,32}$")]


def result_routes(
    lobby: Lobby, results: Results, access: Access, visitors: Visitors, turnstile: Turnstile
) -> APIRouter:
    admitted = Depends(visitors.admit)
    router = APIRouter(prefix="/api", dependencies=[admitted])

    def up_to_date(race: StoredRace) -> StoredRace:
        if race.id in lobby.matches and not lobby.matches[race.id].ended.is_set():
            race.under_way, race.ended_because = True, None
        return race

    @router.get("/results", response_model=list[StoredRace])
    async def get_history(
        caller: Caller,
        limit: Annotated[int, Query(ge=1, le=200)] = 30,
        before: float | None = None,
        whose: Whose = "all",
    ) -> Response:
        """Newest first. For the next page, give the last one's `finished_at` as `before`."""
        races = []
        for race in await asyncio.to_thread(
            results.history, limit, math.inf if before is None else before, whose, caller
        ):
            races.append(up_to_date(race).model_dump_json())
            await turnstile.wait()
        return json_response(f"[{','.join(races)}]".encode())

    @router.get("/results/{race}")
    async def get_result(race: RaceId, caller: Caller) -> StoredRace:
        return up_to_date(await asyncio.to_thread(results.race, race, caller))

    @router.get("/boards")
    def get_boards(track: str, caller: Caller) -> list[Board]:
        if track not in lobby.tracks:
            raise Refused("not_found", "no such track")
        return results.boards(lobby.tracks[track], lobby.config.setting, caller)

    @router.get("/tally")
    def get_tally() -> list[Tally]:
        return results.tally()

    @router.get("/results/{race}/replay", response_class=Download)
    def get_replay(race: RaceId) -> Download:
        return Download(results.packed_replay(race), f"replay-{race}.npz")

    @router.get("/results/{race}/ghost", response_model=Ghost)
    async def get_ghost(
        race: RaceId, car: int, lap: int, visitor: Annotated[Visitor, admitted]
    ) -> Response:
        job = functools.partial(playback.ghost, functools.partial(results.replay, race), car, lap)
        return json_response(await lobby.resimulation.run(visitor, job))

    @router.delete("/results/{race}", status_code=204)
    def delete_result(race: RaceId, token: Token) -> None:
        """Needs the operator's token."""
        access.require(token, action="delete results")
        results.delete(race)

    return router
