"""Times a service before a race, on a connection of its own so that no policy's memory is used."""

import asyncio
import contextlib
import statistics
from time import perf_counter

import numpy as np

from hotlap.budget import Budget
from hotlap.errors import HotlapError
from hotlap.setting import Setting
from hotlap.wire.channel import Dial
from hotlap.wire.link import greet
from hotlap.wire.policy_messages import Request, read_reply

TRIES = 5
PATIENCE_S = 1.5
HEADROOM = 1.25
SUGGESTIONS_MS = (10, 16, 33, 50, 100, 200, 500, 1000)


async def probe(dial: Dial, budget: Budget, setting: Setting, cars: int = 1) -> str | None:
    """What will keep this service from making its budget, if anything."""
    times_ms: list[float] = []
    try:
        channel = await dial()
        try:
            batch_size = cars if (await greet(channel, setting)).batch else None
            state = np.full((batch_size or 1, setting.state_size), 0.25, np.float32)
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(PATIENCE_S):
                    for request_id in range(TRIES):
                        began = perf_counter()
                        request = Request(state if batch_size else state[0], budget, request_id)
                        await channel.send(request.pack())
                        reply = read_reply(await channel.recv(), batch_size)
                        times_ms.append((perf_counter() - began) * 1000)
                        if reply.plans is None:
                            return reply.reason
        finally:
            await channel.close()
    except HotlapError as error:
        return str(error)
    if not times_ms:
        return f"no answer within {PATIENCE_S:g} s"
    round_trip = statistics.median_low(times_ms)
    if round_trip <= budget.ms:
        return None
    enough = [ms for ms in SUGGESTIONS_MS if ms >= HEADROOM * round_trip]
    advice = f"try {enough[0]}" if enough else "try --lockstep"
    return f"round trip {round_trip:.0f} ms exceeds {budget.ms:g} ms; {advice}"
