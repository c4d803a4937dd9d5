"""One request for the cars of all races that ask a stateless service at the same time."""

import asyncio
import collections
import contextlib
from collections.abc import AsyncIterator, Callable

import numpy as np

from hotlap.arrays import Floats
from hotlap.wire.policy.link import Link, Question
from hotlap.wire.policy.messages import Metadata

RECENT_QUESTIONS = 9


class SharedLinks:
    """The connections to one service under one budget.

    A connection carries one request at a time. Races that began at different beats take their
    turns at different beats, and one that was held up asks after the others. So there are as many
    connections as a turn has ticks, and one more, but no more than there are races.
    """

    def __init__(self, new_link: Callable[[], Link]) -> None:
        self.races = 0
        self.recent: collections.deque[Question] = collections.deque(maxlen=RECENT_QUESTIONS)
        self._new_link = new_link
        self._links: list[Link] = []
        self._tasks: list[asyncio.Task[None]] = []
        self._question: Question | None = None  # that is being gathered
        self._states: list[Floats] = []
        self._rows = self._tick = 0
        self._queued: asyncio.Task[None] | None = None

    @property
    def metadata(self) -> Metadata | None:
        return self._links[0].metadata

    @property
    def batches(self) -> bool:
        """A service that was down when the races began may turn out not to."""
        metadata = self._links[0].metadata
        return metadata is None or metadata.batch

    @contextlib.asynccontextmanager
    async def joined(self) -> AsyncIterator[None]:
        """For one race. It enters once the connections have been tried."""
        self.races += 1
        try:
            links = self._links
            if not links or len(links) < min(self.races, links[0].referee.budget.turn_ticks + 1):
                links.append(self._new_link())
                self._tasks.append(asyncio.create_task(links[-1].run()))
            await links[-1].tried.wait()
            yield
        finally:
            self.races -= 1
            if not self.races:
                tasks, self._tasks, self._links = self._tasks, [], []
                self.recent.clear()
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)

    def ask(self, tick: int, states: Floats) -> tuple[Question, int]:
        """Adds rows to the next request, and returns it with the first of those rows.

        It leaves in the next pass of the event loop, when all races of this beat have stepped.
        """
        if self._question is None:
            self._question, self._states, self._rows, self._tick = Question(), [], 0, tick
            asyncio.get_running_loop().call_soon(self._send)
        first_row = self._rows
        self._states.append(states)
        self._rows += len(states)
        return self._question, first_row

    def _send(self) -> None:
        if not self._links:  # the last race has ended
            self._question = None
            return
        # A free link is best, then one that soon will be. Failing both, the turn is a miss.
        link = min(
            self._links,
            key=lambda one: (not one.up.is_set(), one.referee.is_owed, not one.referee.is_open),
        )
        if link.referee.is_open:
            self._queued = asyncio.create_task(self._send_after(link.question))
            return
        question, self._question = self._question, None
        self.recent.append(link.ask(self._tick, np.concatenate(self._states), question))

    async def _send_after(self, earlier: Question) -> None:
        await earlier.judged.wait()
        self._send()
