"""Ctrl-C and SIGTERM as a request to finish in good order, on any system."""

import asyncio
import signal
from collections.abc import Callable, Coroutine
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


async def until(stop: asyncio.Event, *works: Coroutine[Any, Any, object]) -> None:
    """Awaits all the works, but cancels them if `stop` comes first or one of them fails."""
    tasks, stopped = [*map(asyncio.create_task, works)], asyncio.create_task(stop.wait())
    done = asyncio.create_task(asyncio.wait(tasks, return_when=asyncio.FIRST_EXCEPTION))
    await asyncio.wait([done, stopped], return_when=asyncio.FIRST_COMPLETED)
    for task in (*tasks, stopped):
        task.cancel()
    await done
    for task in tasks:
        if not task.cancelled():
            task.result()
