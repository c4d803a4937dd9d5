"""`hotlap`, which prints when its event loop was held for over a millisecond, and for how long."""

import asyncio
from time import perf_counter

from hotlap_cli.main import main
from hotlap_server.lobby.lobby import Lobby

PAUSE_S = 0.0005


async def watch(lobby: Lobby) -> None:
    while True:
        due = perf_counter() + PAUSE_S
        await asyncio.sleep(PAUSE_S)
        if (held := perf_counter() - due) > 0.001:
            print(due, held * 1000, flush=True)


if __name__ == "__main__":
    Lobby.keep_a_race_on = watch
    main()
