"""How Hotlap starts a child process and talks to it, on any system."""

import contextlib
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from typing import Any, Self

from hotlap.errors import HotlapError

SPAWN = multiprocessing.get_context("spawn")


class ChildDied(HotlapError):
    """A child process ended while it was still needed."""


class Child:
    """Runs `work` in a process of its own, and gives it the other end of `pipe`.

    The child reads no standard input, and prints to standard error or, if `quiet`, to nowhere.
    A `HotlapError` that it raises is raised by `receive`. If the parent is killed, the child has
    `grace_s` to end by itself. A `daemon` needs no closing, but can have no children of its own.
    """

    def __init__(
        self,
        name: str,
        work: Callable[[Connection], None],
        *,
        quiet: bool = False,
        grace_s: float = 0.0,
        daemon: bool = False,
    ) -> None:
        self.name = name
        self.pipe, theirs = SPAWN.Pipe()
        # Pickled apart, so that the child follows us before it spends seconds importing `work`.
        arguments = (pickle.dumps(work), theirs, quiet, grace_s)
        self.process = SPAWN.Process(target=_run, args=arguments, daemon=daemon)
        with theirs, _ctrl_c_held_back():
            self.process.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def receive(self, seconds: float | None = None) -> Any:
        try:
            if seconds is not None and not self.pipe.poll(seconds):
                raise HotlapError(f"{self.name} did not load within {seconds:g} s")
            message = self.pipe.recv()
        except (EOFError, OSError) as error:
            raise ChildDied(f"{self.name} died") from error
        if isinstance(message, HotlapError):
            raise message
        return message

    def close(self, patience_s: float = 0.0) -> None:
        """Closes the pipe, which asks the child to end, and kills it if it takes longer."""
        self.pipe.close()
        self.process.join(patience_s)
        self.process.kill()
        self.process.join()


def follow_parent(grace_s: float = 0.0) -> None:
    """Call first in a child. It leaves the terminal's signals to the parent, and ends with it."""

    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        time.sleep(grace_s)
        os._exit(1)

    for number in signal.Signals:
        if number.name in ("SIGINT", "SIGHUP"):
            signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


@contextlib.contextmanager
def _ctrl_c_held_back() -> Iterator[None]:
    """A child that is started meanwhile inherits this, and so is safe until `follow_parent`."""
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # now, because starting it lets Ctrl-C through again
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _run(work: bytes, pipe: Connection, quiet: bool, grace_s: float) -> None:
    follow_parent(grace_s)
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere if quiet else 2, 1)
    os.dup2(1, 2)
    sys.stdout = sys.stderr
    with contextlib.suppress(EOFError, ConnectionError):  # the parent has closed the pipe
        try:
            pickle.loads(work)(pipe)
        except HotlapError as error:
            pipe.send(error)
