"""All the policy connections of one race."""

import asyncio
import contextlib
import functools
from collections.abc import Callable, Sequence
from time import perf_counter

import numpy as np

from hotlap.budget import Budget
from hotlap.race import Race
from hotlap.referee import LOCKSTEP_LIMIT_S
from hotlap.setting import Setting
from hotlap.verdict import Outcome, Overdue, Verdict
from hotlap.wire.link import Link
from hotlap.wire.probe import probe
from hotlap.wire.team import Team
from hotlap_server.metrics import Metrics
from hotlap_server.seats import Seat, Service


class PitWall:
    def __init__(
        self, seats: Sequence[Seat], setting: Setting, metrics: Metrics, *, lockstep: bool
    ) -> None:
        self.race: Race | None = None  # set once the services have said who they are
        self._setting, self._metrics, self._lockstep = setting, metrics, lockstep
        cars: dict[tuple[Service, Budget], list[int]] = {}
        for car, seat in enumerate(seats):
            if seat.service is not None and seat.budget_ms is not None:
                cars.setdefault((seat.service, Budget(seat.budget_ms)), []).append(car)
        self._teams = {
            (service, budget): Team(
                service.dial,
                np.array(own),
                budget,
                setting,
                functools.partial(self._report, service),
                lockstep=lockstep,
            )
            for (service, budget), own in cars.items()
        }

    async def prepare(
        self, stack: contextlib.AsyncExitStack, notify: Callable[[str], None]
    ) -> None:
        """Times each service, and connects until the stack closes."""

        async def prepare_one(service: Service, budget: Budget, team: Team) -> None:
            if not self._lockstep:
                problem = await probe(service.dial, budget, self._setting, len(team.cars))
                if problem:
                    notify(f"{service.name}: {problem}")
            await stack.enter_async_context(team.connected())

        async with asyncio.TaskGroup() as group:
            for (service, budget), team in self._teams.items():
                group.create_task(prepare_one(service, budget, team))

    def model_hashes(self) -> dict[int, str | None]:
        return {
            car: team.leader.metadata.model_sha256
            for team in self._teams.values()
            for car in team.cars.tolist()
            if team.leader.metadata
        }

    async def ask(self, race: Race) -> None:
        """Sends the state of every car whose turn it is."""
        for team in self._teams.values():
            if race.tick % team.turn_ticks == 0:
                if self._lockstep:
                    await self._await_connections(race, team)
                await team.ask(race.tick, race.running(team.cars), race.world.states)

    def awaited(self, race: Race) -> list[Link]:
        """The links whose open request the coming step needs."""
        return [
            link
            for team in self._teams.values()
            if self._lockstep or (race.tick + 1) % team.turn_ticks == 0
            for link in team.links
            if link.is_open
        ]

    async def _await_connections(self, race: Race, team: Team) -> None:
        """Without a clock, ticks would run out long before a redial could succeed."""
        deadline = perf_counter() + LOCKSTEP_LIMIT_S
        for link, cars in team.shares(race.running(team.cars)):
            if link.up.is_set():
                continue
            try:
                await asyncio.wait_for(link.up.wait(), deadline - perf_counter())
            except TimeoutError:
                await link.ask(race.tick, cars, race.world.states[cars])  # puts the miss on record
                for car in cars.tolist():
                    race.retire(car)

    def _report(self, service: Service, event: Verdict | Overdue) -> None:
        if self.race is None:
            return
        self.race.rule(event)
        self._metrics.turn("guest" if service.guest else service.name, event)
        if self._lockstep and isinstance(event, Verdict) and event.outcome is Outcome.LATE:
            for car in event.cars.tolist():
                self.race.retire(car)
