"""Ctrl-C, SIGTERM and a closed terminal as a request to finish in good order, on any system."""

import contextlib
import signal
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def stop_requests(on_request: Callable[[], object], *, second_kills: bool = True) -> Iterator[None]:
    """Within the block, such a signal calls `on_request` and raises nothing."""

    def handle(*_: object) -> None:
        on_request()
        for number in before if second_kills else ():
            signal.signal(number, signal.SIG_DFL)

    before = {
        number: signal.getsignal(number)
        for number in signal.Signals
        if number.name in ("SIGINT", "SIGTERM")
        or (number.name == "SIGHUP" and signal.getsignal(number) != signal.SIG_IGN)  # as by nohup
    }
    for number in before:
        signal.signal(number, handle)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
