"""The cars of one race that one service drives under one budget."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from typing import Self

from hotlap.arrays import Floats, Ints
from hotlap.latency.verdict import PendingTurns
from hotlap.wire.policy.link import Link, Question
from hotlap.wire.policy.messages import Metadata
from hotlap.wire.policy.shared_links import SharedLinks


class RemoteCars:
    """If the service batches they share one request, and otherwise each has a link of its own.

    Given `shared`, the batch joins those of other races.
    """

    def __init__(
        self,
        cars: Ints,
        new_link: Callable[[], Link],
        shared: SharedLinks | None = None,
        *,
        may_batch: bool = True,
    ) -> None:
        self.cars, self.pending = cars, PendingTurns()
        self.questions: list[Question] = []  # of the latest turn
        self._new_link, self._shared, self._may_batch = new_link, shared, may_batch
        self._first_car = int(cars[0])
        self._links: dict[int, Link] = {}
        self._tasks: list[asyncio.Task[None]] = []

    @contextlib.asynccontextmanager
    async def connected(self) -> AsyncIterator[Self]:
        """Enters once each link has tried to connect, and hangs up on leaving."""
        try:
            async with self._shared.joined() if self._shared else contextlib.nullcontext():
                # The first link finds out whether the service batches. Only if not are others made.
                if self._shared is None:
                    await self._link(self._first_car).tried.wait()
                if not self.batches:
                    for link, _ in self.shares(self.cars):
                        await link.tried.wait()
                yield self
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)

    @property
    def metadata(self) -> Metadata | None:
        return (self._shared or self._links[self._first_car]).metadata

    @property
    def is_up(self) -> bool:
        return all(link.up.is_set() for link in self._links.values())

    @property
    def batches(self) -> bool:
        metadata = self.metadata
        return self._may_batch and (metadata is None or metadata.batch)

    def shares(self, cars: Ints) -> list[tuple[Link, Ints]]:
        """Which of this race's own links speaks for which of these cars."""
        if self.batches:
            return [(self._link(self._first_car), cars)] if len(cars) else []
        return [(self._link(car), cars[at : at + 1]) for at, car in enumerate(cars.tolist())]

    def ask(self, tick: int, cars: Ints, states: Floats) -> None:
        """Takes a turn for these cars. `states` has a row for every car of the race."""
        shared = self._shared
        if shared is not None and len(cars) and shared.batches:
            question, first_row = shared.ask(tick, states.take(cars, 0))
            self.questions = [question]
            self.pending.add(question, tick, cars, first_row)
            return
        batches, self.questions = self.batches, []
        for link, share in self.shares(cars):
            question = link.ask(tick, states.take(share if batches else share[0], 0))
            self.questions.append(question)
            self.pending.add(question, tick, share)

    def _link(self, car: int) -> Link:
        if car not in self._links:
            self._links[car] = link = self._new_link()
            self._tasks.append(asyncio.create_task(link.run()))
        return self._links[car]
