"""Where races are simulated again, for a replay, a ghost or a demo."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from hotlap_server.quota import Quota
from hotlap_server.visitors import Visitor

MAX_JOBS, VISITORS_JOBS = 100, 3

Product = TypeVar("Product")


class Workshop:
    """One job at a time, off the event loop, leaves the live races their share of the GIL."""

    def __init__(self) -> None:
        self._jobs = Quota("replays, ghosts and demos in the making", MAX_JOBS, VISITORS_JOBS)
        self._bench = asyncio.Lock()

    async def run(self, visitor: Visitor, job: Callable[[], Product]) -> Product:
        with self._jobs.held(visitor):
            async with self._bench:
                return await asyncio.to_thread(job)
