"""An object that is called now and answers later: from a process of its own, or from this one."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection
from typing import Any

from hotlap.errors import HotlapError
from hotlap.system.processes import Child, ChildDied

CLOSE_S = 10.0


class Worker:
    def __init__(self, make: Callable[[], Any]) -> None:
        self._child = Child("a worker", functools.partial(_serve, make), daemon=True)

    def begin(self, method: str, *arguments: object) -> None:
        with _death_named():
            self._child.pipe.send((method, arguments))

    def finish(self) -> Any:
        with _death_named():
            return self._child.receive()

    def close(self) -> None:
        self._child.close(CLOSE_S)


class InProcess:
    def __init__(self, make: Callable[[], Any]) -> None:
        self.target = make()

    def begin(self, method: str, *arguments: object) -> None:
        self._answer = getattr(self.target, method)(*arguments)

    def finish(self) -> Any:
        return self._answer

    def close(self) -> None:
        self.target.close()


def _serve(make: Callable[[], Any], pipe: Connection) -> None:
    with contextlib.closing(make()) as target:
        while True:
            method, arguments = pipe.recv()
            pipe.send(getattr(target, method)(*arguments))


@contextlib.contextmanager
def _death_named() -> Iterator[None]:
    try:
        yield
    except (ChildDied, ConnectionError) as error:
        raise HotlapError("a worker process died; --resume goes on from the checkpoint") from error
