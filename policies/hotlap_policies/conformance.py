"""Tries a policy service against the protocol, and tells its author what is wrong."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import NamedTuple

import numpy as np

from hotlap.budget import Budget
from hotlap.errors import HotlapError
from hotlap.setting import Setting
from hotlap.wire.channel import Channel, Dial
from hotlap.wire.link import greet
from hotlap.wire.policy_messages import Request, read_reply
from hotlap.wire.probe import probe

ANSWER_S = 5.0
QUIET_S = 0.2


class Finding(NamedTuple):
    subject: str
    problem: str | None


async def check_service(dial: Dial, budget: Budget, setting: Setting) -> list[Finding]:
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

    async def connection() -> tuple[Channel, bool]:
        channel = await dial()
        stack.push_async_callback(channel.close)
        return channel, (await greet(channel, setting)).batch

    with contextlib.suppress(HotlapError):
        async with contextlib.AsyncExitStack() as stack:
            async with checking("it accepts a connection and sends its metadata"):
                channel, batches = await connection()
            async with checking("it answers one state with a finite action and the right id"):
                for request_id, state in enumerate(states):
                    await _ask(channel, Request(state, budget, 100 + request_id))
            async with checking("it replies once to each request"):
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(channel.recv(), QUIET_S)
                    raise HotlapError("a second reply came")
            if batches:
                async with checking("it answers a batch, as its metadata promises"):
                    await _ask(channel, Request(states, budget, 200))
            async with checking("it serves a second connection beside the first"):
                await _ask((await connection())[0], Request(states[0], budget, 0))
            async with checking(f"it makes a budget of {budget.ms:g} ms"):
                if problem := await probe(dial, budget, setting):
                    raise HotlapError(problem)
    return findings


async def _ask(channel: Channel, request: Request) -> None:
    await channel.send(request.pack())
    try:
        frame = await asyncio.wait_for(channel.recv(), ANSWER_S)
    except TimeoutError as error:
        raise HotlapError(f"no reply within {ANSWER_S:g} s") from error
    reply = read_reply(frame, len(request.state) if request.state.ndim == 2 else None)
    if reply.id not in (None, request.id):
        raise HotlapError(f"the reply has id {reply.id!r:.20}, not {request.id}; is it a repeat?")
    if reply.plans is None or reply.finite is None:
        raise HotlapError(reply.reason)
    if not reply.finite.all():
        raise HotlapError("an action is not a finite pair")
