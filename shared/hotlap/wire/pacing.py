"""Sleeping until a time on the one clock that all deadlines use, `perf_counter_ns`."""

import asyncio
from time import perf_counter_ns

# Timers are a millisecond coarse at best, so whatever must be exact polls for this last stretch.
POLL_NS = 1_200_000


async def sleep_until(deadline_ns: int, *, exactly: bool = False) -> None:
    """Always lets other tasks run, and is never early. Being exact costs processor time."""
    wake_ns = deadline_ns - POLL_NS if exactly else deadline_ns
    await asyncio.sleep(max(wake_ns - perf_counter_ns(), 0) / 1e9)
    while (now_ns := perf_counter_ns()) < deadline_ns:
        await asyncio.sleep(max(wake_ns - now_ns, 0) / 1e9)
