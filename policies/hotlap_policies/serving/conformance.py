"""Tries a policy service against the protocol, and tells its author what is wrong."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import NamedTuple

import numpy as np

from hotlap.arrays import Floats
from hotlap.errors import HotlapError
from hotlap.latency.budget import Budget
from hotlap.latency.referee import Referee
from hotlap.latency.verdict import NOT_FINITE, Outcome
from hotlap.setting import Setting
from hotlap.wire.policy.link import Link, Service
from hotlap.wire.policy.probe import probe

QUIET_S = 0.2
FIRST_ID = 100  # not 0, which a service that always says 0 would get right


class Finding(NamedTuple):
    subject: str
    problem: str | None


async def check_service(service: Service, budget: Budget, setting: Setting) -> list[Finding]:
    """Stops at the first problem, since the later checks would only repeat it."""
    findings: list[Finding] = []
    states = np.linspace(0.05, 1, 3 * setting.state_size, dtype=np.float32).reshape(3, -1)

    @contextlib.asynccontextmanager
    async def checking(subject: str) -> AsyncIterator[None]:
        try:
            yield
        except HotlapError as error:
            findings.append(Finding(subject, str(error)))
            raise
        findings.append(Finding(subject, None))

    async def connection() -> Link:
        link = Link(service, Referee(budget, lockstep=True), setting)
        return await stack.enter_async_context(link.connected())

    with contextlib.suppress(HotlapError):
        async with contextlib.AsyncExitStack() as stack:
            async with checking("it accepts a connection, and greets"):
                link = await connection()
            async with checking("it answers one state with a finite action"):
                for state in states:
                    await _ask(link, state)
            async with checking("it replies once to each request"):
                await asyncio.sleep(QUIET_S)
                await _ask(link, states[0])
            if link.metadata is not None and link.metadata.batch:
                async with checking("it answers a batch, as promised"):
                    await _ask(link, states)
            async with checking("it serves a second connection beside the first"):
                await _ask(await connection(), states[0])
            async with checking(f"it makes a budget of {budget.ms:g} ms"):
                if trouble := (await probe(service, budget, setting))[1]:
                    raise HotlapError(f"{trouble.what}; {trouble.remedy}")
    return findings


async def _ask(link: Link, state: Floats) -> None:
    turn = await link.verdict(FIRST_ID, state)
    if turn.outcome is Outcome.UNASKED:
        raise HotlapError(f"{turn.reason}; is it a repeat?")
    if turn.outcome.is_miss:
        raise HotlapError(turn.reason)
    if turn.non_finite is not None:
        raise HotlapError(NOT_FINITE)
