"""An event loop that a signal asks to finish."""

import asyncio
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar

from hotlap.system.signals import stop_requests

Result = TypeVar("Result")


def run_stoppable(main: Callable[[asyncio.Event], Coroutine[Any, Any, Result]]) -> Result:
    """Runs `main`, and sets its event at the first signal. A second one ends the process."""

    async def run() -> Result:
        stop, loop = asyncio.Event(), asyncio.get_running_loop()
        with stop_requests(lambda: loop.call_soon_threadsafe(stop.set)):
            return await main(stop)

    return asyncio.run(run())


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
