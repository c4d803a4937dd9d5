"""The cars that one service drives under one budget, over one shared link or one each."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Self

from hotlap.arrays import Floats, Ints
from hotlap.budget import Budget
from hotlap.referee import Referee
from hotlap.setting import Setting
from hotlap.wire.channel import Dial
from hotlap.wire.link import Link, Report


class Team:
    def __init__(
        self,
        dial: Dial,
        cars: Ints,
        budget: Budget,
        setting: Setting,
        report: Report,
        *,
        lockstep: bool = False,
        may_batch: bool = True,
    ) -> None:
        self.cars, self.turn_ticks = cars, budget.turn_ticks
        self._may_batch = may_batch
        self._new_link: Callable[[], Link] = lambda: Link(
            dial, Referee(budget, lockstep=lockstep), setting, report
        )
        # The first link finds out whether the service batches. Only if not are others made.
        self.leader = self._new_link()
        self._links = {int(cars[0]): self.leader}
        self._tasks: list[asyncio.Task[None]] = []

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[Self]:
        """Enters once each link has tried to connect, and hangs up on leaving."""
        self._tasks.append(asyncio.create_task(self.leader.run()))
        try:
            await self.leader.tried.wait()
            if self.leader.up.is_set():
                for link, _ in self.shares(self.cars):
                    await link.tried.wait()
            yield self
        finally:
            for task in self._tasks:
                task.cancel()
            await asyncio.wait(self._tasks)

    @property
    def links(self) -> list[Link]:
        return list(self._links.values())

    @property
    def batches(self) -> bool:
        metadata = self.leader.metadata
        return self._may_batch and (metadata is None or metadata.batch)

    def shares(self, cars: Ints) -> list[tuple[Link, Ints]]:
        """Which link speaks for which of these cars."""
        if self.batches:
            return [(self.leader, cars)] if len(cars) else []
        return [(self._link(car), cars[at : at + 1]) for at, car in enumerate(cars.tolist())]

    async def ask(self, tick: int, cars: Ints, states: Floats) -> None:
        """Takes a turn for these cars. `states` has a row for every car of the race."""
        batches = self.batches
        for link, share in self.shares(cars):
            await link.ask(tick, share, states[share] if batches else states[share[0]])

    def _link(self, car: int) -> Link:
        if car not in self._links:
            self._links[car] = link = self._new_link()
            self._tasks.append(asyncio.create_task(link.run()))
        return self._links[car]
