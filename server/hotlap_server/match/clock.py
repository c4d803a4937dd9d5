"""The fixed step of one race. It is told the time, and never reads it."""

from array import array

from hotlap.latency.percentiles import Percentiles
from hotlap.race.result import ClockReport
from hotlap.setting import TICK_RATE

TICK_NS = 10**9 / TICK_RATE
MAX_DEBT_TICKS = 2


def due_ns(beat: int) -> int:
    """All races step on the same beats, which are numbered from the clock's own zero."""
    return -(-beat * 10**9 // TICK_RATE)


def next_beat(now_ns: int) -> int:
    return now_ns * TICK_RATE // 10**9 + 1


class Clock:
    def __init__(self, now_ns: int) -> None:
        self.beat = next_beat(now_ns)  # on which the next tick is due
        self._excused_ns = 0  # the part of the debt that came from waiting for policies
        self._waited_ns = self._dropped = self._overruns = 0
        self._lateness_ms = array("f")

    def resume(self, now_ns: int) -> None:
        self.beat, self._excused_ns = next_beat(now_ns), 0

    def tick(self, woke_ns: int, stepped_ns: int) -> int:
        """Books a tick that the server came to at one time, and was free to step at another.

        Returns how many nanoseconds late the server was through its own fault.
        """
        behind_ns, waited_ns = max(woke_ns - due_ns(self.beat), 0), stepped_ns - woke_ns
        own_ns = max(behind_ns - self._excused_ns, 0)
        self._lateness_ms.append(own_ns / 1e6)
        self._overruns += own_ns > TICK_NS
        self._waited_ns += waited_ns
        self._excused_ns = behind_ns - own_ns + waited_ns

        if behind_ns + waited_ns > TICK_NS:
            # Catching up without bound would turn one stall into a burst that nobody can drive.
            excess = max(next_beat(stepped_ns) - self.beat - MAX_DEBT_TICKS, 0)
            self._dropped += excess
            self.beat += excess
        self.beat += 1
        return own_ns

    def report(self) -> ClockReport:
        return ClockReport(
            overruns=self._overruns,
            dropped_ticks=self._dropped,
            waited_ms=round(self._waited_ns / 1e6, 3),
            lateness_ms=Percentiles.of(self._lateness_ms[:]),
        )
