"""The result of a race, as `--json` prints it and as replays store it."""

from pydantic import BaseModel

from hotlap.latency.percentiles import Percentiles
from hotlap.race.scoring import Status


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
