"""A thread that makes calls for an event loop."""

import asyncio
import contextlib
import queue
import threading
from collections.abc import Callable
from typing import Any, TypeVar

Product = TypeVar("Product")


class CallThread:
    """An executor's two futures and their locks would cost more than a small policy's answer."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._calls: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._work, daemon=True).start()

    def call(self, function: Callable[[], Product]) -> "asyncio.Future[Product]":
        future: asyncio.Future[Product] = self._loop.create_future()
        self._calls.put((function, future))
        return future

    def stop(self) -> None:
        """It ends once any call under way has."""
        self._calls.put(None)

    def _work(self) -> None:
        for function, future in iter(self._calls.get, None):
            try:
                ending = future.set_result, function()
            except Exception as error:
                ending = future.set_exception, error
            with contextlib.suppress(RuntimeError):  # the loop has closed
                self._loop.call_soon_threadsafe(_settle, future, *ending)


def _settle(future: "asyncio.Future[Any]", setter: Callable[[Any], None], value: object) -> None:
    if not future.cancelled():
        setter(value)
