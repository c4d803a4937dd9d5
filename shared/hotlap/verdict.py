"""What became of a turn."""

from dataclasses import dataclass
from enum import IntEnum

from hotlap.arrays import Floats, Ints


class Outcome(IntEnum):
    """Replays store these numbers, so they never change."""

    OPEN = 0  # the race ended first
    GOOD = 1
    UNVERIFIED = 2  # counts, but the server looked too late to be sure that it was in time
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
    plans: Floats | None = None  # (cars, rows, 2), unless it is a miss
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
