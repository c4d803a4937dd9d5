"""The fixed step of one race. It is told the time, and never reads it."""

import math
from array import array

from hotlap.result import ClockReport, Percentiles
from hotlap.setting import TICK_RATE

TICK_NS = 10**9 / TICK_RATE
MAX_DEBT_TICKS = 2
GOLDEN_RATIO = (1 + 5**0.5) / 2


def first_beat_ns(now_ns: int, race_number: int) -> int:
    """When a race's clock should start, so that its ticks fall between those of other races.

    Multiples of the golden ratio spread evenly round a tick, however many there are.
    """
    return int(now_ns + (race_number * GOLDEN_RATIO * TICK_NS - now_ns) % TICK_NS)


class Clock:
    def __init__(self, now_ns: int) -> None:
        self._due_ns = now_ns + TICK_NS
        self._excused_ns = 0.0  # the part of the debt that came from waiting for policies
        self._waited_ns = self._dropped_ns = 0.0
        self._overruns = 0
        self._lateness_ms = array("f")

    @property
    def due_ns(self) -> int:
        return int(self._due_ns)

    def resume(self, now_ns: int) -> None:
        self._due_ns, self._excused_ns = now_ns + TICK_NS, 0.0

    def tick(self, woke_ns: int, stepped_ns: int) -> float:
        """Books a tick that the server came to at one time, and was free to step at another.

        Returns how many nanoseconds late the server was through its own fault.
        """
        behind_ns = max(woke_ns - self._due_ns, 0.0)
        self._excused_ns = min(self._excused_ns, behind_ns)
        own_ns = behind_ns - self._excused_ns
        self._lateness_ms.append(own_ns / 1e6)
        self._overruns += own_ns > TICK_NS
        self._waited_ns += stepped_ns - woke_ns
        self._excused_ns += stepped_ns - woke_ns

        # Catching up without bound would turn one stall into a burst that nobody can drive.
        # It drops whole ticks, or a stall would leave all races ticking at the same moment.
        excess_ns = (
            max(math.ceil((stepped_ns - self._due_ns) / TICK_NS) - MAX_DEBT_TICKS, 0) * TICK_NS
        )
        self._dropped_ns += excess_ns
        self._due_ns += excess_ns + TICK_NS
        return own_ns

    def report(self) -> ClockReport:
        return ClockReport(
            overruns=self._overruns,
            dropped_ticks=round(self._dropped_ns / TICK_NS),
            waited_ms=round(self._waited_ns / 1e6, 3),
            lateness_ms=Percentiles.of(self._lateness_ms),
        )
