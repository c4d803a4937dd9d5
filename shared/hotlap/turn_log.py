"""The record of every turn of a race."""

import numpy as np

from hotlap.race_plan import Entry
from hotlap.verdict import Outcome, Overdue, Verdict

_BLOCK_TICKS = 4096


class TurnLog:
    """Outcome and latency by (tick, car). Ticks that were no turn stay OPEN and NaN."""

    def __init__(self, entries: tuple[Entry, ...]) -> None:
        self.outcomes = np.zeros((0, len(entries)), np.uint8)
        self.latencies_ms = np.zeros((0, len(entries)), np.float32)
        self.latest_ms = np.full(len(entries), np.nan)
        self.misses = [0] * len(entries)
        self.problems: list[str | None] = [None] * len(entries)
        self.reserve(0)

    def reserve(self, tick: int) -> None:
        if tick >= len(self.outcomes):
            more = ((0, max(_BLOCK_TICKS, len(self.outcomes) // 2)), (0, 0))
            self.outcomes = np.pad(self.outcomes, more)
            self.latencies_ms = np.pad(self.latencies_ms, more, constant_values=np.nan)

    def record(self, event: Verdict | Overdue) -> None:
        if event.latency_ms is not None:
            self.latencies_ms[event.turn][event.cars] = event.latency_ms
            if (
                isinstance(event, Verdict)
                or self.outcomes[event.turn, event.cars[0]] != Outcome.OWED
            ):
                self.latest_ms[event.cars] = event.latency_ms
        if isinstance(event, Verdict):
            self.outcomes[event.turn][event.cars] = event.outcome.value
            if event.plans is None:
                for car in event.cars.tolist():
                    self.misses[car] += 1
                    # An owed answer is the echo of a late one, which says more.
                    if event.outcome is not Outcome.OWED:
                        self.problems[car] = event.reason

    def counts(self, car: int) -> dict[Outcome, int]:
        counts = np.bincount(self.outcomes[:, car], minlength=len(Outcome))
        return {outcome: int(counts[outcome]) for outcome in Outcome}
