"""What became of a turn."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Any

from numpy.typing import NDArray

from hotlap.arrays import Bools, Floats, Ints


class Outcome(IntEnum):
    """Replays store these numbers, so they never change."""

    OPEN = 0  # the race ended first
    GOOD = 1
    UNVERIFIED = 2  # not known to be in time, and not known to be late: neither applied nor a miss
    LATE = 3
    OWED = 4  # not sent: the service still owed an earlier answer
    DOWN = 5  # no connection
    MALFORMED = 6
    NON_FINITE = 7
    ERROR = 8  # the service reported one
    UNASKED = 9  # a wrong id, or a reply to no request

    @property
    def is_miss(self) -> bool:
        return self >= Outcome.LATE


@dataclass(slots=True)
class Verdict:
    turn: int  # the tick whose state was asked about
    cars: Ints
    outcome: Outcome
    plans: Floats | None = None  # (cars, rows, 2), only if the outcome is GOOD
    latency_ms: float | None = None
    infer_ms: float | None = None
    reason: str = ""  # for a miss


@dataclass(slots=True)
class Overdue:
    """The latency of a turn that was ruled a miss before its service had answered."""

    turn: int
    cars: Ints
    latency_ms: float
    infer_ms: float | None = None
    reason: str = ""  # why it missed, with anything else that was wrong with the answer


@dataclass(slots=True)
class Turn:
    """One request, whose outcome the referee fills in. It may speak for the cars of many races."""

    outcome: Outcome = Outcome.OPEN
    plans: Floats | None = None  # (cars, rows, 2), of an answer that is GOOD or UNVERIFIED
    non_finite: Bools | None = None  # which cars' plans, if any are
    reason: str = ""
    latency_ms: float | None = None
    infer_ms: float | None = None
    owed: bool = False  # it is a miss already, and its latency is still to come
    unclipped: NDArray[Any] | None = None  # the plans as they came
    waited_ms: float | None = None  # of a skipped turn: until the answer that was owed came

    def verdicts(self, tick: int, cars: Ints, first_row: int = 0) -> list[Verdict]:
        """For the cars whose rows begin at `first_row`. A bad row misses only its own car."""
        plans, end = self.plans if self.outcome is _GOOD else None, first_row + len(cars)
        if plans is not None:
            plans = plans[first_row:end]
        whole = Verdict(
            tick, cars, self.outcome, plans, self.latency_ms, self.infer_ms, self.reason
        )
        if self.non_finite is None:
            return [whole]
        bad = self.non_finite[first_row:end]
        verdicts = [
            replace(whole, cars=cars[~bad], plans=None if plans is None else plans[~bad]),
            replace(whole, cars=cars[bad], outcome=_NON_FINITE, plans=None, reason=NOT_FINITE),
        ]
        return [verdict for verdict in verdicts if len(verdict.cars)]


NOT_FINITE = "an action is not a finite pair"
_OPEN, _GOOD, _NON_FINITE = Outcome.OPEN, Outcome.GOOD, Outcome.NON_FINITE  # quicker to look up


class PendingTurns:
    """The turns that some cars have taken, until all that there is to know has been collected."""

    def __init__(self, on_wait: Callable[[int, float], None] | None = None) -> None:
        """`on_wait` is told the cars and the milliseconds of each skipped turn's wait."""
        self._unjudged: list[tuple[Turn, int, Ints, int]] = []
        self._owed: list[tuple[Turn, int, Ints]] = []
        self._on_wait = on_wait

    def add(self, turn: Turn, tick: int, cars: Ints, first_row: int = 0) -> None:
        self._unjudged.append((turn, tick, cars, first_row))

    def collect(self) -> list[Verdict | Overdue]:
        """What the referee has found since the last call."""
        events: list[Verdict | Overdue] = []
        if self._owed:
            events += [
                Overdue(tick, cars, turn.latency_ms, turn.infer_ms, turn.reason)
                for turn, tick, cars in self._owed
                if turn.latency_ms is not None
            ]
            for turn, _, cars in self._owed:
                if self._on_wait and turn.waited_ms is not None:
                    self._on_wait(len(cars), turn.waited_ms)
            self._owed = [entry for entry in self._owed if entry[0].owed]
        unjudged, self._unjudged = self._unjudged, []
        for entry in unjudged:
            turn, tick, cars, first_row = entry
            if turn.outcome is _OPEN:
                self._unjudged.append(entry)
                continue
            events += turn.verdicts(tick, cars, first_row)
            if turn.owed:
                self._owed.append((turn, tick, cars))
            elif self._on_wait and turn.waited_ms is not None:
                self._on_wait(len(cars), turn.waited_ms)
        return events
