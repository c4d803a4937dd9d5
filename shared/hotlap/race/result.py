"""The result of a race, as `--json` prints it and as replays store it."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel

from hotlap.race.scoring import Status


class Percentiles(BaseModel):
    """In milliseconds; null where nothing was measured."""

    p50: float | None = None
    p99: float | None = None
    max: float | None = None

    @classmethod
    def of(cls, samples: ArrayLike) -> Self:
        values = np.asarray(samples, np.float64)
        values = values[~np.isnan(values)]
        if not len(values):
            return cls()
        p50, p99, top = np.quantile(values, [0.5, 0.99, 1], method="inverted_cdf").round(3)
        return cls(p50=p50, p99=p99, max=top)


class CarResult(BaseModel):
    name: str
    position: int
    status: Status
    time_s: float | None
    laps_s: list[float]
    distance_m: float
    crashes: int
    contacts: int
    budget_ms: float | None
    requests: int
    misses: int
    miss_causes: dict[str, int]
    problem: str | None  # why it last missed
    unverified: int
    latency_ms: Percentiles


class ClockReport(BaseModel):
    """How the server kept time. All zero for a race that had no clock."""

    overruns: int = 0  # ticks that the server itself began more than a tick late
    dropped_ticks: int = 0  # debt that it gave up rather than catch up
    waited_ms: float = 0.0  # time that ticks were held for open requests
    lateness_ms: Percentiles = Percentiles()


class RaceResult(ClockReport):
    track: str
    laps: int
    seed: int
    contact: bool
    ticks: int
    state_hash: str
    unverified_applied: bool = True  # as in results of Hotlap 0.1, which lack this key
    cars: list[CarResult]
