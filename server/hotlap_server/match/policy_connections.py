"""All the policy connections of one race."""

import asyncio
import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from hotlap.latency.budget import Budget
from hotlap.latency.referee import LOCKSTEP_LIMIT_S, Referee
from hotlap.latency.verdict import Overdue, Verdict
from hotlap.race.rules import Race
from hotlap.setting import Setting
from hotlap.wire.policy.link import Link, Question, Service
from hotlap.wire.policy.messages import Metadata
from hotlap.wire.policy.probe import Trouble, probe, trouble_in
from hotlap.wire.policy.remote_cars import RemoteCars
from hotlap.wire.policy.shared_links import SharedLinks
from hotlap_server.match.called_cars import CalledCars
from hotlap_server.match.runtime import Runtime
from hotlap_server.match.seats import Seat


@dataclass(slots=True)
class _Group:
    cars: RemoteCars | CalledCars
    turn_ticks: int
    label: str  # in the metrics, where a guest's own name would let visitors add labels


class PolicyConnections:
    def __init__(
        self, seats: Sequence[Seat], setting: Setting, runtime: Runtime, *, lockstep: bool
    ) -> None:
        self.waking: set[str] = set()  # the services whose first answer is being waited for
        self._setting, self._runtime, self._lockstep = setting, runtime, lockstep
        self._cars: dict[tuple[Service, Budget], list[int]] = {}
        for car, seat in enumerate(seats):
            if seat.service is not None and seat.budget_ms is not None:
                self._cars.setdefault((seat.service, Budget(seat.budget_ms)), []).append(car)
        self._groups: list[_Group] = []

    async def prepare(
        self, stack: contextlib.AsyncExitStack, notify: Callable[[str], None]
    ) -> None:
        """Times each service, and connects until the stack closes."""

        async def prepare_one(service: Service, budget: Budget, cars: list[int]) -> None:
            setting, lockstep, shared = self._setting, self._lockstep, None

            def new_link() -> Link:
                return Link(service, Referee(budget, lockstep=lockstep), setting)

            if lockstep and service.driver is not None:
                called = CalledCars(np.array(cars), service.driver, budget)
                self._groups.append(_Group(called, budget.turn_ticks, service.name))
                return
            if not lockstep:
                metadata, trouble = await self._examine(service, budget, len(cars))
                if trouble is not None:
                    notify(f"{service.name}: {trouble.what}; {self._remedy(trouble)}")
                if not service.guest and (metadata is None or metadata.batch):
                    links = self._runtime.shared_links
                    shared = links.setdefault((service, budget), SharedLinks(new_link))
            remote = RemoteCars(np.array(cars), new_link, shared)
            await stack.enter_async_context(remote.connected())
            label = "guest" if service.guest else "garage" if service.owner else service.name
            self._groups.append(_Group(remote, budget.turn_ticks, label))

        async with asyncio.TaskGroup() as group:
            for (service, budget), cars in self._cars.items():
                group.create_task(prepare_one(service, budget, cars))

    def model_hashes(self) -> dict[int, str | None]:
        return {
            car: group.cars.metadata.model_sha256
            for group in self._groups
            for car in group.cars.cars.tolist()
            if group.cars.metadata
        }

    def ask(self, race: Race) -> None:
        """Sends the state of every car whose turn it is."""
        tick, states = race.tick, race.world.states
        for group in self._groups:
            if tick % group.turn_ticks == 0:
                group.cars.ask(tick, race.still_running(group.cars.cars), states)

    def awaited(self, race: Race) -> list[Question]:
        """The questions without an outcome that the coming step needs."""
        coming = race.tick + 1
        return [
            question
            for group in self._groups
            if self._lockstep or coming % group.turn_ticks == 0
            for question in group.cars.questions
            if not question.outcome
        ]

    def collect(self) -> list[Verdict | Overdue]:
        """What the referees have found since the last call."""
        events, count = [], self._runtime.metrics.turn
        for group in self._groups:
            for event in group.cars.pending.collect():
                count(group.label, event)
                events.append(event)
        return events

    async def reconnect(self, race: Race) -> list[int]:
        """For lockstep, whose ticks would run out long before a redial could succeed.

        Returns the cars whose turn it is, and whose service has not come back.
        """
        deadline, lost = perf_counter() + LOCKSTEP_LIMIT_S, []
        for group in self._groups:
            remote = group.cars
            if race.tick % group.turn_ticks or isinstance(remote, CalledCars) or remote.is_up:
                continue
            for link, cars in remote.shares(race.still_running(remote.cars)):
                if not link.up.is_set():
                    try:
                        await asyncio.wait_for(link.up.wait(), deadline - perf_counter())
                    except TimeoutError:
                        lost += cars.tolist()
        return lost

    async def _examine(
        self, service: Service, budget: Budget, cars: int
    ) -> tuple[Metadata | None, Trouble | None]:
        shared, woken = self._runtime.shared_links.get((service, budget)), self._runtime.woken
        if shared is not None and shared.recent:  # a probe would get in those races' way
            return shared.metadata, trouble_in(shared.recent, budget)
        is_first = service not in woken
        awake = woken.setdefault(service, asyncio.Event())
        if not awake.is_set():
            self.waking.add(service.name)
            try:
                if is_first:
                    return await probe(service, budget, self._setting, cars)
                await awake.wait()
            finally:
                self.waking.discard(service.name)
                if is_first:
                    awake.set()
        return await probe(service, budget, self._setting, cars, patient=False)

    def _remedy(self, trouble: Trouble) -> str:
        if not self._runtime.served:
            return trouble.remedy
        if trouble.enough_ms is None:
            return "try another opponent, and tell whoever runs this one"
        return f"try another opponent, or ask the operator for a budget of {trouble.enough_ms} ms"
