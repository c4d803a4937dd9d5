"""The record of every turn of a race."""

import numpy as np

from hotlap.race_plan import Entry
from hotlap.verdict import Outcome, Overdue, Verdict

_BLOCK_TICKS = 4096
# As plain numbers, which are several times quicker to compare and store.
_LATE, _OWED, _DOWN = int(Outcome.LATE), int(Outcome.OWED), int(Outcome.DOWN)


class TurnLog:
    """Outcome and latency by (tick, car). Ticks that were no turn stay OPEN and NaN."""

    def __init__(self, entries: tuple[Entry, ...]) -> None:
        self.outcomes = np.zeros((0, len(entries)), np.uint8)
        self.latencies_ms = np.zeros((0, len(entries)), np.float32)
        self.latest_ms: list[float | None] = [None] * len(entries)
        self.gone = [False] * len(entries)  # its service could not be reached at its latest turn
        self.misses = [0] * len(entries)
        self.problems: list[str | None] = [None] * len(entries)
        self.reserve(0)

    def reserve(self, tick: int) -> None:
        if tick >= len(self.outcomes):
            more = ((0, max(_BLOCK_TICKS, len(self.outcomes) // 2)), (0, 0))
            self.outcomes = np.pad(self.outcomes, more)
            self.latencies_ms = np.pad(self.latencies_ms, more, constant_values=np.nan)

    def record(self, event: Verdict | Overdue) -> None:
        tick, latency_ms, reason = event.turn, event.latency_ms, event.reason
        for car in event.cars.tolist():
            if isinstance(event, Verdict):
                self.outcomes[tick, car] = outcome = int(event.outcome)
                self.misses[car] += outcome >= _LATE
                self.gone[car] = outcome == _DOWN
                if outcome == _DOWN:
                    self.latest_ms[car] = None
            else:
                outcome = self.outcomes[tick, car]
            if reason:
                self.problems[car] = reason
            if latency_ms is not None:
                self.latencies_ms[tick, car] = latency_ms
                if outcome != _OWED and not self.gone[car]:  # an owed turn had no answer of its own
                    self.latest_ms[car] = latency_ms

    def counts(self, car: int) -> dict[Outcome, int]:
        counts = np.bincount(self.outcomes[:, car], minlength=len(Outcome))
        return {outcome: int(counts[outcome]) for outcome in Outcome}
