"""A policy service as a driver in this process, for work that has no clock."""

import asyncio
import concurrent.futures
import contextlib
import functools
import threading
import weakref
from collections.abc import Coroutine
from typing import Any, TypeVar

import numpy as np

from hotlap.arrays import Floats
from hotlap.errors import HotlapError
from hotlap.latency.budget import DEFAULT_BUDGET, Budget
from hotlap.latency.referee import Referee
from hotlap.latency.verdict import Outcome, Turn
from hotlap.policy import Driver, Policy, PolicyError, PolicyGone
from hotlap.wire.channel import ChannelClosed
from hotlap.wire.dialling import check_address, dial, public_address
from hotlap.wire.policy.link import Link, Service

Product = TypeVar("Product")


def remote_driver(url: str, api_key: str | None = None, *, called: str | None = None) -> Driver:
    """Errors speak of the service by its address, unless it is `called` something else."""
    address = called or public_address(check_address(url))
    service = Service(address, functools.partial(dial, url, api_key))

    async def connect(stack: contextlib.AsyncExitStack) -> Link:
        link = Link(service, Referee(DEFAULT_BUDGET, lockstep=True), None)
        try:
            return await stack.enter_async_context(link.connected())
        except ChannelClosed as error:
            raise PolicyGone(str(error).replace(public_address(url), address)) from error
        except HotlapError as error:
            raise PolicyError(f"{address}: {error}") from error

    async def ask(link: Link, state: Floats, budget: Budget) -> Turn:
        link.referee.budget = budget
        return await link.verdict(0, state)

    def start() -> Policy:
        stack = contextlib.AsyncExitStack()
        link = _run(connect(stack))

        def policy(states: Floats, budget: Budget) -> Floats:
            turn = _run(ask(link, states if batches else states[0], budget))
            if turn.plans is None:
                kind = PolicyGone if turn.outcome is Outcome.LATE else PolicyError
                raise kind(f"{address}: {turn.reason}")
            if turn.non_finite is None:
                return turn.plans
            return np.where(turn.non_finite[:, None, None], np.float32("nan"), turn.plans)

        weakref.finalize(policy, lambda: _begin(stack.aclose())).atexit = False
        return policy

    first = contextlib.AsyncExitStack()
    metadata = _run(connect(first)).metadata
    _run(first.aclose())
    assert metadata is not None
    batches = metadata.batch
    return Driver(
        metadata.name or address, start, metadata.batch, metadata.setting, metadata.model_sha256
    )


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
