"""The conditions of an evaluation, and what it finds on each track."""

import math
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from hotlap.arrays import Bools, Doubles, Floats
from hotlap.errors import HotlapError
from hotlap.latency.budget import DEFAULT_BUDGET, Budget
from hotlap.physics.starts import MAX_SEED
from hotlap.setting import DEFAULT_SETTING, Setting
from hotlap.tracks.track import Track
from hotlap_policies.evaluation.delays import Delays

MAX_STARTS, MAX_LAPS = 1000, 20
TRACE_TICKS = 6  # one point of the driven line in this many ticks


@dataclass(frozen=True)
class Trial:
    """The conditions of an evaluation."""

    starts: int = 10
    seed: int = 0
    budget: Budget = DEFAULT_BUDGET
    miss_rate: float = 0.0  # share of answers that are thrown away, at random
    setting: Setting = DEFAULT_SETTING
    time_limit_s: float = math.inf  # cuts runs short, for a quick look at a long track
    timed: bool = False  # whether the answers' real latency is judged
    delays: Delays | None = None  # a latency to put in its place
    laps: int = 1

    def __post_init__(self) -> None:
        if not 1 <= self.starts <= MAX_STARTS:
            raise HotlapError(f"starts must be 1 to {MAX_STARTS}, not {self.starts}")
        if not 1 <= self.laps <= MAX_LAPS:
            raise HotlapError(f"laps must be 1 to {MAX_LAPS}, not {self.laps}")
        if not 0 <= self.seed <= MAX_SEED:
            raise HotlapError(f"a seed must be 0 to {MAX_SEED}, not {self.seed}")
        if not 0 <= self.miss_rate < 1:
            raise HotlapError(f"a miss rate must be from 0 to below 1, not {self.miss_rate:g}")

    def start_seeds(self) -> list[int]:
        """Never 0, the start line. `hotlap race --seed` with one of these repeats that start."""
        return [(self.seed * self.starts + run) % MAX_SEED + 1 for run in range(self.starts)]


class Crash(BaseModel):
    """The car as it was a tick before it touched the wall."""

    seed: int  # of the start
    time_s: float
    station_m: float  # along the track
    at: tuple[float, float]
    speed_mps: float
    steering: float


@dataclass(frozen=True)
class Runs:
    """Each start on one track. A run ends with its laps, at its first crash, or out of time."""

    track: Track
    laps_s: Doubles  # (starts,): the first lap; NaN where it did not finish all
    flying_laps_s: Doubles  # (starts, laps - 1): the later ones, likewise
    distances_m: Doubles
    ticks: Doubles
    lateral: Doubles  # mean offset from the middle, over the width
    crashes: list[Crash]
    lines: list[Floats]  # per start, (points, 2)
    steer_change_median: float  # absolute change of the applied steering in a tick
    steer_change_mean: float
    crashed: Bools
    stalled: Bools  # stuck, facing the wrong way, or too slow to wait for
    requests: int
    misses: int  # turns with no answer that could be applied


class TrackReport(BaseModel):
    name: str
    starts: int
    finished: int
    crashed: int
    stalled: int
    lap_s: float | None  # median of the first laps
    flying_lap_s: float | None  # of the later ones
    best_lap_s: float | None
    lap_spread_s: float | None  # standard deviation
    lateral: float
    steer_change_median: float
    steer_change_mean: float
    crashes_at: list[tuple[float, float]]
    crashes: list[Crash]
    requests: int
    misses: int


def report(runs: Runs) -> TrackReport:
    laps = runs.laps_s[~np.isnan(runs.laps_s)]
    flying = runs.flying_laps_s[~np.isnan(runs.flying_laps_s)]
    return TrackReport(
        name=runs.track.name,
        starts=len(runs.laps_s),
        finished=len(laps),
        crashed=runs.crashed.sum(),
        stalled=runs.stalled.sum(),
        lap_s=float(np.median(laps)) if len(laps) else None,
        flying_lap_s=float(np.median(flying)) if len(flying) else None,
        best_lap_s=laps.min() if len(laps) else None,
        lap_spread_s=laps.std() if len(laps) else None,
        lateral=np.average(runs.lateral, weights=runs.ticks),
        steer_change_median=runs.steer_change_median,
        steer_change_mean=runs.steer_change_mean,
        crashes_at=[crash.at for crash in runs.crashes],
        crashes=runs.crashes,
        requests=runs.requests,
        misses=runs.misses,
    )
