"""A process in which races are simulated again, for a replay, a ghost or a demo.

In a thread of the server, that work would hold the GIL each time that a tick needs it back.
"""

import asyncio
import importlib
import os
import pickle
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar

import numpy as np

from hotlap.errors import HotlapError
from hotlap.system.processes import Child
from hotlap.wire.refusal import Refused
from hotlap_server.admission.quota import Quota
from hotlap_server.admission.visitors import Visitor

MAX_JOBS, VISITORS_JOBS = 200, 3
NICENESS = 5
PIECE_BYTES = 2**17

Product = TypeVar("Product")


class Resimulation:
    """One job at a time. The process starts with the first, or with `start`."""

    def __init__(self) -> None:
        self._jobs = Quota("replays, ghosts and demos in the making", MAX_JOBS, VISITORS_JOBS)
        self._turn = asyncio.Lock()
        self._child: Child | None = None
        self._closed = False

    def start(self) -> Child:
        if self._child is None or not self._child.process.is_alive():
            self._child = Child("the worker", _work, daemon=True)
        return self._child

    async def run(self, visitor: Visitor, job: Callable[[], Product]) -> Product:
        """The job and its product must survive pickling, so make it with `functools.partial`."""
        with self._jobs.held(visitor):
            # If a cancelled job stopped reading the pipe, the next job would get its result.
            return await asyncio.shield(self._in_turn(job))

    async def idle(self) -> None:
        async with self._turn:
            pass

    def close(self) -> None:
        self._closed = True
        if self._child is not None:
            self._child.process.kill()

    async def _in_turn(self, job: Callable[[], Product]) -> Product:
        async with self._turn:
            if self._closed:
                raise Refused("unavailable", "the server is being stopped")
            return await asyncio.to_thread(self._exchange, job)

    def _exchange(self, job: Callable[[], Product]) -> Product:
        try:
            pipe = self.start().pipe
            pipe.send(job)
            product: Product | HotlapError = _receive(pipe)
        except (EOFError, OSError) as error:
            raise Refused("unavailable", "the server could not work that out; try again") from error
        if isinstance(product, HotlapError):
            raise product
        return product


def _work(pipe: Connection) -> None:
    importlib.import_module("hotlap_server.streaming.playback")  # before a first job waits for it
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    while True:
        try:
            _send(pipe, pipe.recv()())
        except HotlapError as error:
            _send(pipe, error)


def _send(pipe: Connection, product: object) -> None:
    """Arrays go apart and in pieces. Unpickling megabytes would hold the GIL for half a tick."""
    buffers: list[pickle.PickleBuffer] = []
    rest = pickle.dumps(product, protocol=5, buffer_callback=buffers.append)
    pipe.send((rest, [len(buffer.raw()) for buffer in buffers]))
    for raw in (buffer.raw() for buffer in buffers):
        for at in range(0, len(raw), PIECE_BYTES):
            pipe.send_bytes(raw[at : at + PIECE_BYTES])


def _receive(pipe: Connection) -> Any:
    rest, sizes = pipe.recv()
    buffers = [np.empty(size, np.uint8).data for size in sizes]
    for buffer in buffers:
        for at in range(0, len(buffer), PIECE_BYTES):
            pipe.recv_bytes_into(buffer, at)
    return pickle.loads(rest, buffers=buffers)
