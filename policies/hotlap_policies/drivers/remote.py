"""A policy service as a driver in this process, for work that has no clock."""

import asyncio
import concurrent.futures
import contextlib
import functools
import threading
import weakref
from collections.abc import Coroutine
from typing import Any, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from hotlap.arrays import Floats, Ints
from hotlap.errors import HotlapError
from hotlap.latency.budget import DEFAULT_BUDGET, Budget
from hotlap.latency.referee import NEVER_CAME, Referee
from hotlap.latency.verdict import Outcome, Turn
from hotlap.policy import Driver, Policy, PolicyError, PolicyGone, join_plans
from hotlap.wire.channel import ChannelClosed
from hotlap.wire.dialling import public_address
from hotlap.wire.policy.addresses import dialler
from hotlap.wire.policy.link import Link, Service
from hotlap.wire.policy.messages import Metadata

IN_FLIGHT = 16  # more would only queue, and in a slow service for longer than lockstep waits

Product = TypeVar("Product")


def remote_driver(url: str, api_key: str | None = None, *, called: str | None = None) -> Driver:
    """Errors speak of the service by its address, unless it is `called` something else."""
    service = Service(called or public_address(url), dialler(url, api_key))
    metadata = _run(_Links(service, url, batch=False).metadata())

    def fleet(budget: Budget) -> _Fleet:
        return _Fleet(_Links(service, url, metadata.batch), budget)

    def start() -> Policy:
        own = fleet(DEFAULT_BUDGET)

        def policy(states: Floats, budget: Budget) -> NDArray[Any]:
            own.budget = budget
            return own.ask(np.arange(len(states)), states)

        return policy

    name, sha256 = metadata.name or service.name, metadata.model_sha256
    return Driver(name, start, metadata.batch, metadata.setting, sha256, fleet)


class _Fleet:
    def __init__(self, links: "_Links", budget: Budget) -> None:
        self._links, self.budget = links, budget
        weakref.finalize(self, lambda: _begin(links.close())).atexit = False

    def __reduce__(self) -> NoReturn:
        raise HotlapError("a connection to a policy service cannot be copied")

    def ask(self, cars: Ints, states: Floats) -> NDArray[Any]:
        return _run(self._links.ask(cars, states, self.budget))

    def ask_timed(self, cars: Ints, states: Floats) -> Turn:
        return _run(self._links.ask_timed(cars, states, self.budget))


class _Links:
    """A link for each car, or one for all if the service batches. They live on the network loop."""

    def __init__(self, service: Service, url: str, batch: bool) -> None:
        self._service, self._address, self._batch = service, public_address(url), batch
        self._links: dict[int, Link] = {}
        self._stack = contextlib.AsyncExitStack()

    async def metadata(self) -> Metadata:
        async with self._stack:
            metadata = (await self._link(0, DEFAULT_BUDGET)).metadata
        assert metadata is not None
        return metadata

    async def close(self) -> None:
        await self._stack.aclose()

    async def ask(self, cars: Ints, states: Floats, budget: Budget) -> NDArray[Any]:
        """Their requests are in flight together."""
        shares = [(0, states)] if self._batch else list(zip(cars.tolist(), states, strict=True))
        plans = []
        for first in range(0, len(shares), IN_FLIGHT):
            asked = [
                (await self._link(car, budget), state) for car, state in shares[first:][:IN_FLIGHT]
            ]
            for question in [link.ask(0, state) for link, state in asked]:
                await question.judged.wait()
                plans.append(self._plans(question))
        return join_plans(plans)

    async def ask_timed(self, cars: Ints, states: Floats, budget: Budget) -> Turn:
        link = await self._link(0 if self._batch else int(cars[0]), budget)
        link.referee.lockstep = False
        turn = link.ask(0, states[:1] if self._batch else states[0])
        await link.answered()
        link.referee.lockstep = True
        if turn.outcome is not Outcome.LATE:
            first = self._plans(turn)
            if turn.outcome is Outcome.GOOD and len(cars) > 1:
                turn.unclipped = join_plans([first, await self.ask(cars[1:], states[1:], budget)])
        return turn

    def _plans(self, turn: Turn) -> NDArray[Any]:
        if turn.unclipped is None:
            kind = PolicyGone if turn.outcome is Outcome.LATE else PolicyError
            raise kind(f"{self._service.name}: {turn.reason}")
        return turn.unclipped

    async def _link(self, car: int, budget: Budget) -> Link:
        """As in a race, a connection that was given up over an answer is made anew."""
        link, name = self._links.get(car), self._service.name
        if link is None or link.referee.down_reason == NEVER_CAME:
            link = Link(self._service, Referee(budget, lockstep=True), None)
            try:
                self._links[car] = await self._stack.enter_async_context(link.connected())
            except ChannelClosed as error:
                raise PolicyGone(str(error).replace(self._address, name)) from error
            except HotlapError as error:
                raise PolicyError(f"{name}: {error}") from error
        link.referee.budget = budget
        return link


def _run(work: Coroutine[Any, Any, Product]) -> Product:
    return _begin(work).result()


def _begin(work: Coroutine[Any, Any, Product]) -> "concurrent.futures.Future[Product]":
    return asyncio.run_coroutine_threadsafe(work, _network_loop())


@functools.cache
def _start_loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="policy services", daemon=True).start()
    return loop


def _network_loop() -> asyncio.AbstractEventLoop:
    """In a thread, because the caller's may run a loop already, as a notebook's does."""
    with _STARTING:
        return _start_loop()


_STARTING = threading.RLock()
