"""All that a run observed. One row stands for all the cars of a request."""

from array import array
from collections import Counter
from collections.abc import Iterable

import numpy as np

from hotlap.arrays import Doubles
from hotlap.latency.verdict import Outcome, Overdue, Verdict
from hotlap.setting import TICK_RATE


class Samples:
    def __init__(self) -> None:
        self.outcomes: Counter[Outcome] = Counter()  # turns of cars
        self.problem: str | None = None
        self.lateness_ms = array("d")  # of the generator, once for each turn of a connection
        self.connections = 0
        self.elapsed_s = self.processor_s = 0.0
        self._latencies = array("d")
        self._misses = array("d")
        self._waits = array("d")

    def record(self, events: Iterable[Verdict | Overdue]) -> None:
        for event in events:
            cars, at_s = len(event.cars), event.turn / TICK_RATE
            if event.latency_ms is not None:
                infer_ms = np.nan if event.infer_ms is None else event.infer_ms
                self._latencies.extend((at_s, cars, event.latency_ms, infer_ms))
            self.problem = event.reason or self.problem
            if isinstance(event, Verdict):
                self.outcomes[event.outcome] += cars
                if event.outcome.is_miss:
                    self._misses.extend((at_s, cars))

    def record_wait(self, cars: int, ms: float) -> None:
        self._waits.extend((cars, ms))

    def waits(self) -> Doubles:
        """Two rows: a skipped turn's cars, and how long it waited for the answer that was owed."""
        return np.array(self._waits).reshape(-1, 2).T

    @property
    def requests(self) -> int:
        return self.outcomes.total()

    @property
    def misses(self) -> int:
        return sum(count for outcome, count in self.outcomes.items() if outcome.is_miss)

    def latencies(self) -> Doubles:
        """Four rows: an answer's turn in s, its cars, latency in ms, and inference in ms or NaN."""
        return np.array(self._latencies).reshape(-1, 4).T

    def missed(self) -> Doubles:
        """Two rows: the turn's time in s, and its cars."""
        return np.array(self._misses).reshape(-1, 2).T
