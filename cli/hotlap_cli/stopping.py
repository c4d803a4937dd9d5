"""Ctrl-C and SIGTERM as a request to finish in good order, on any system."""

import asyncio
import gc
import signal
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

Result = TypeVar("Result")


def run_stoppable(main: Callable[[asyncio.Event], Coroutine[Any, Any, Result]]) -> Result:
    """Runs `main`, and sets its event at the first signal. A second one ends the process."""
    signals = (signal.SIGINT, signal.SIGTERM)
    before = [signal.getsignal(number) for number in signals]

    async def run() -> Result:
        stop, loop = asyncio.Event(), asyncio.get_running_loop()

        def on_signal(*_: object) -> None:
            loop.call_soon_threadsafe(stop.set)
            for number in signals:
                signal.signal(number, signal.SIG_DFL)

        for number in signals:
            signal.signal(number, on_signal)
        return await main(stop)

    try:
        return asyncio.run(run())
    finally:
        for number, handler in zip(signals, before, strict=True):
            signal.signal(number, handler)


async def until(stop: asyncio.Event, work: Awaitable[object]) -> None:
    """Awaits the work, but cancels it if `stop` comes first."""
    task, stopped = asyncio.ensure_future(work), asyncio.ensure_future(stop.wait())
    await asyncio.wait([task, stopped], return_when=asyncio.FIRST_COMPLETED)
    stopped.cancel()
    task.cancel()
    await asyncio.wait([task])
    if not task.cancelled():
        task.result()


def settle_heap() -> None:
    """Call after start-up. Else each full collection walks all imports, for 50 ms or more."""
    gc.freeze()
