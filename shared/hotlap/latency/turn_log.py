"""The record of every turn of a race."""

import copy
from typing import Any, Self

import numpy as np

from hotlap.latency.verdict import Outcome, Overdue, Verdict

_BLOCK_TICKS = 4096
# An enum is slow to look into.
_UNVERIFIED, _LATE, _OWED, _DOWN = Outcome.UNVERIFIED, Outcome.LATE, Outcome.OWED, Outcome.DOWN


class TurnLog:
    """Outcome and latency by (tick, car). Ticks that were no turn stay OPEN and NaN."""

    def __init__(self, cars: int) -> None:
        self.outcomes = np.zeros((0, cars), np.uint8)
        self.latencies_ms = np.zeros((0, cars), np.float32)
        self.latest_ms: list[float | None] = [None] * cars
        self.gone = [False] * cars  # its service could not be reached at its latest turn
        self.misses = [0] * cars
        self.unverified = [0] * cars
        self.problems: list[str | None] = [None] * cars
        self._ticks = 0
        self.reserve(0)

    def reserve(self, tick: int) -> None:
        if tick >= self._ticks:
            more = ((0, max(_BLOCK_TICKS, self._ticks // 2)), (0, 0))
            self.outcomes = np.pad(self.outcomes, more)
            self.latencies_ms = np.pad(self.latencies_ms, more, constant_values=np.nan)
            self._ticks = len(self.outcomes)
            self._outcomes: Any = self.outcomes.data  # a memoryview stores one number quicker
            self._latencies_ms: Any = self.latencies_ms.data

    def record(self, event: Verdict | Overdue) -> None:
        tick, latency_ms, reason = event.turn, event.latency_ms, event.reason
        for car in event.cars.tolist():
            if type(event) is Verdict:
                self._outcomes[tick, car] = outcome = event.outcome
                self.gone[car] = outcome is _DOWN
                if outcome >= _LATE:
                    self.misses[car] += 1
                elif outcome is _UNVERIFIED:
                    self.unverified[car] += 1
                if outcome is _DOWN:
                    self.latest_ms[car] = None
            else:
                outcome = self._outcomes[tick, car]
            if reason:
                self.problems[car] = reason
            if latency_ms is not None:
                self._latencies_ms[tick, car] = latency_ms
                if outcome != _OWED and not self.gone[car]:  # an owed turn had no answer of its own
                    self.latest_ms[car] = latency_ms

    def so_far(self) -> Self:
        """A copy to read."""
        frozen = copy.copy(self)
        for name in ("outcomes", "latencies_ms", "misses", "unverified", "problems"):
            setattr(frozen, name, getattr(self, name).copy())
        return frozen

    def counts(self, car: int) -> dict[Outcome, int]:
        counts = np.bincount(self.outcomes[:, car], minlength=len(Outcome))
        return {outcome: int(counts[outcome]) for outcome in Outcome}
