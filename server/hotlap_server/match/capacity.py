"""Whether the server could keep time with more races. It is told the time, and never reads it."""

import collections
from dataclasses import dataclass

from hotlap_server.match.clock import MAX_DEBT_TICKS, TICK_NS

# The judgement is the median over these windows, so a single stall refuses nobody.
WINDOW_NS, WINDOWS = 250_000_000, 9
LATEST_WINDOWS = 3
MAX_BUSY_SHARE = 0.75  # of a tick, for steps, requests and frames; inputs and answers need the rest
MAX_LOST_SHARE = 0.05  # of real time, by which races may fall behind for good
UNMEASURED_RACES = 16  # that may start before there is a measurement


@dataclass(slots=True)
class _Window:
    began_ns: int
    ended_ns: int = 0
    busy_ns: int = 0
    lost_ns: float = 0.0
    steps: int = 0
    races: int = 0

    @property
    def share_per_race(self) -> float:
        return self.busy_ns / self.steps / TICK_NS


class Capacity:
    def __init__(self) -> None:
        self._windows: collections.deque[_Window] = collections.deque(maxlen=WINDOWS)
        self._open: _Window | None = None

    def note(self, due_ns: int, began_ns: int, ended_ns: int, races: int) -> None:
        """Books a beat: when it was due, when its work began and ended, and for how many races."""
        window = self._open = self._open or _Window(due_ns)
        window.busy_ns += ended_ns - began_ns
        window.lost_ns += max(began_ns - due_ns - MAX_DEBT_TICKS * TICK_NS, 0)
        window.steps, window.races = window.steps + races, max(window.races, races)
        if window.steps and ended_ns - window.began_ns >= WINDOW_NS:
            window.ended_ns, self._open = ended_ns, None
            self._windows.append(window)

    def is_full(self, now_ns: int) -> bool:
        """Whether it has been losing time, or would have with one more race than it had."""
        strained = [
            window.share_per_race * (window.races + 1) > MAX_BUSY_SHARE
            or window.lost_ns > MAX_LOST_SHARE * (window.ended_ns - window.began_ns)
            for window in self._recent(now_ns)
        ]
        return sum(strained) > WINDOWS // 2

    def has_room(self, now_ns: int, races: int) -> bool:
        """Whether so many races would fit, at what a race has cost of late.

        A beat has a cost of its own, so a race's share falls as their number grows. A crowd that
        starts together is therefore let in by steps, each of which errs on the safe side.
        """
        if not (windows := self._recent(now_ns)):
            return races <= UNMEASURED_RACES
        share = min(window.share_per_race for window in windows[-LATEST_WINDOWS:])
        return share * races <= MAX_BUSY_SHARE and not self.is_full(now_ns)

    def _recent(self, now_ns: int) -> list[_Window]:
        return [w for w in self._windows if now_ns - w.ended_ns < 4 * WINDOWS * WINDOW_NS]
