"""The one timer on which all real-time races step."""

import asyncio
import contextlib
from collections.abc import Iterator
from time import perf_counter_ns

from hotlap.system.pauses import collect_if_due
from hotlap_server.match.capacity import Capacity
from hotlap_server.match.clock import due_ns


class Beat:
    """Wakes the races together, so that they step in one pass of the event loop.

    Their requests and frames leave in the next pass. What the two took tells if there is room.
    """

    def __init__(self) -> None:
        self._capacity = Capacity()
        self._races = self._measuring = 0
        self._waiting: dict[int, list[asyncio.Future[None]]] = {}

    @property
    def is_full(self) -> bool:
        return self._races > 0 and self._capacity.is_full(perf_counter_ns())

    @property
    def has_room(self) -> bool:
        """For one more race, beside those that have joined too lately to have been measured."""
        return not self._races or self._capacity.has_room(perf_counter_ns(), self._races + 1)

    @contextlib.contextmanager
    def joined(self) -> Iterator[None]:
        self._races += 1
        try:
            yield
        finally:
            self._races -= 1
            if not self._races:
                collect_if_due()

    def wait(self, beat: int) -> asyncio.Future[None]:
        """Until the beat of that number, which may be past."""
        loop = asyncio.get_running_loop()
        if beat not in self._waiting:
            self._waiting[beat] = []
            loop.call_later((due_ns(beat) - perf_counter_ns()) / 1e9, self._strike, beat)
        self._waiting[beat].append(future := loop.create_future())
        return future

    def resume(self) -> None:
        """Call when a race goes on after waiting for a policy, so that its work is counted too."""
        if not self._measuring:
            now_ns = perf_counter_ns()
            self._measure_from(now_ns, now_ns, 0)

    def _strike(self, beat: int) -> None:
        loop, now_ns = asyncio.get_running_loop(), perf_counter_ns()
        if now_ns < due_ns(beat):  # a coarse timer may be early
            loop.call_later((due_ns(beat) - now_ns) / 1e9, self._strike, beat)
            return
        races = self._waiting.pop(beat)
        for race in races:
            if not race.cancelled():
                race.set_result(None)
        self._measure_from(due_ns(beat), now_ns, len(races))

    def _measure_from(self, due_at_ns: int, began_ns: int, races: int) -> None:
        def note() -> None:
            self._measuring -= 1
            self._capacity.note(due_at_ns, began_ns, perf_counter_ns(), races)

        loop = asyncio.get_running_loop()
        self._measuring += 1
        loop.call_soon(loop.call_soon, note)
