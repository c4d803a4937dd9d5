"""How well a driver drives: one lap from each of many standing starts, all in one simulator."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from hotlap.arrays import Bools, Doubles, Floats, Ints
from hotlap.errors import HotlapError
from hotlap.latency.budget import DEFAULT_BUDGET, Budget
from hotlap.physics.simulator import Simulator
from hotlap.physics.starts import MAX_SEED, seeded_start
from hotlap.policy import Crew, Driver, usable
from hotlap.race.controls import Controls
from hotlap.race.plan import SLOWEST_MPS, patience_s
from hotlap.race.scoring import crossing_s
from hotlap.setting import DEFAULT_SETTING, STEERING, TICK_RATE, Setting
from hotlap.tracks.track import Track

MAX_STARTS = 1000
TRACE_TICKS = 6  # one point of the driven line in this many ticks
_CHANGE_BINS = 1000


@dataclass(frozen=True)
class Trial:
    """The conditions of an evaluation."""

    starts: int = 10
    seed: int = 0
    budget: Budget = DEFAULT_BUDGET
    miss_rate: float = 0.0  # share of answers that are thrown away, at random
    setting: Setting = DEFAULT_SETTING
    time_limit_s: float = math.inf  # cuts runs short, for a quick look at a long track

    def __post_init__(self) -> None:
        if not 1 <= self.starts <= MAX_STARTS:
            raise HotlapError(f"starts must be 1 to {MAX_STARTS}, not {self.starts}")
        if not 0 <= self.seed <= MAX_SEED:
            raise HotlapError(f"a seed must be 0 to {MAX_SEED}, not {self.seed}")
        if not 0 <= self.miss_rate < 1:
            raise HotlapError(f"a miss rate must be from 0 to below 1, not {self.miss_rate:g}")

    def start_seeds(self) -> list[int]:
        """Never 0, the start line. `hotlap race --seed` with one of these repeats that start."""
        return [(self.seed * self.starts + run) % MAX_SEED + 1 for run in range(self.starts)]


@dataclass(frozen=True)
class Runs:
    """Each start on one track. A run ends with its lap, at its first crash, or out of time."""

    track: Track
    laps_s: Doubles  # (starts,), NaN where it did not finish
    distances_m: Doubles
    ticks: Doubles
    lateral: Doubles  # mean offset from the middle, over the width
    crashes: Doubles  # (crashed runs, 2): where
    lines: list[Floats]  # per start, (points, 2)
    steer_change_median: float  # absolute change of the applied steering in a tick
    steer_change_mean: float
    crashed: Bools
    stalled: Bools  # stuck, facing the wrong way, or too slow to wait for
    requests: int
    misses: int  # answers that were not finite, or were thrown away


class TrackReport(BaseModel):
    name: str
    starts: int
    finished: int
    crashed: int
    stalled: int
    lap_s: float | None  # median
    best_lap_s: float | None
    lap_spread_s: float | None  # standard deviation
    lateral: float
    steer_change_median: float
    steer_change_mean: float
    crashes_at: list[tuple[float, float]]
    requests: int
    misses: int


def report(runs: Runs) -> TrackReport:
    laps = runs.laps_s[~np.isnan(runs.laps_s)]
    return TrackReport(
        name=runs.track.name,
        starts=len(runs.laps_s),
        finished=len(laps),
        crashed=runs.crashed.sum(),
        stalled=runs.stalled.sum(),
        lap_s=float(np.median(laps)) if len(laps) else None,
        best_lap_s=laps.min() if len(laps) else None,
        lap_spread_s=laps.std() if len(laps) else None,
        lateral=np.average(runs.lateral, weights=runs.ticks),
        steer_change_median=runs.steer_change_median,
        steer_change_mean=runs.steer_change_mean,
        crashes_at=runs.crashes.round(1).tolist(),
        requests=runs.requests,
        misses=runs.misses,
    )


def evaluate(driver: Driver, tracks: Sequence[Track], trial: Trial) -> list[Runs]:
    """Drives under the hold and delay of a live race, with no clock."""
    driver.require(trial.setting)
    count, turn_ticks = len(tracks) * trial.starts, trial.budget.turn_ticks
    track_of = np.arange(count) // trial.starts
    simulator = Simulator(tracks, count, trial.setting)
    for car, seed in enumerate(trial.start_seeds() * len(tracks)):
        simulator.place(car, seeded_start(tracks[track_of[car]], seed), track_of[car])
    crew, controls = Crew(driver, count), Controls([turn_ticks] * count)
    log = _Log(simulator, track_of, trial.time_limit_s)
    rng = np.random.default_rng(trial.seed)

    tick = 0
    while len(cars := log.running):
        if tick % turn_ticks == 0:
            plans, bad = usable(crew.plans(cars, simulator.states[cars], turn_ticks))
            good = np.ones(len(cars), bool) if bad is None else ~bad
            if trial.miss_rate:
                # Drawn by start, so that a track's result does not depend on the other tracks.
                good &= rng.random(trial.starts)[cars % trial.starts] >= trial.miss_rate
            if not good.all():
                log.misses[cars[~good]] += 1
            controls.answer(cars[good], tick, plans[good])
        simulator.step(controls.actions(tick))
        log.note(tick)
        tick += 1
    return [log.runs(index, turn_ticks) for index in range(len(tracks))]


class _Log:
    """Watches the cars of an evaluation, and ends their runs."""

    def __init__(self, simulator: Simulator, track_of: Ints, time_limit_s: float) -> None:
        count = len(track_of)
        self.running = np.arange(count)
        self.misses = np.zeros(count, np.int64)
        self._simulator, self._track_of = simulator, track_of
        self._lap_m = np.array([track.length_m for track in simulator.tracks])[track_of]
        patient_s = np.array([patience_s(track, 1) for track in simulator.tracks])[track_of]
        self._limit_ticks = np.minimum(patient_s, time_limit_s) * TICK_RATE
        self._laps_s = np.full(count, np.nan)
        self._ticks, self._lateral, self._progress, self._steering, self._changes = np.zeros(
            (5, count)
        )
        self._histogram = np.zeros((count, _CHANGE_BINS + 1), np.int32)
        self._ends = np.zeros((count, 2))
        self._crashed, self._rescued = np.zeros((2, count), bool)
        self._trace = [self._positions()]

    def note(self, tick: int) -> None:
        cars, now = self.running, self._simulator.cars
        steering = self._simulator.states[cars, STEERING]
        change = np.abs(steering - self._steering[cars])
        self._steering[cars] = steering
        self._changes[cars] += change
        self._histogram[cars, np.rint(np.minimum(change, 1) * _CHANGE_BINS).astype(int)] += 1
        self._lateral[cars] += np.abs(now["lateral"][cars])
        if (tick + 1) % TRACE_TICKS == 0:
            self._trace.append(self._positions())

        progress, crashed = now["progress"][cars], now["crashes"][cars] > 0
        lapped = progress >= self._lap_m[cars]
        # A car that had to be put back on the track has not driven the lap by itself.
        rescued = now["rescues"][cars] > 0
        ended = lapped | crashed | rescued | (tick >= self._limit_ticks[cars])
        if ended.any():
            for car in cars[lapped & ~crashed]:
                before, after = self._progress[car], now["progress"][car]
                self._laps_s[car] = crossing_s(tick, before, after, self._lap_m[car])
            self._crashed[cars], self._rescued[cars] = crashed, rescued
            self._ends[cars[ended]] = self._positions()[cars[ended]]
            self._ticks[cars[ended]] = tick + 1
            self.running = cars[~ended]
        self._progress[cars] = progress

    def runs(self, track: int, turn_ticks: int) -> Runs:
        cars = np.flatnonzero(self._track_of == track)
        ticks = self._ticks[cars]
        trace = np.stack([points[cars] for points in self._trace], axis=1)
        below = self._histogram[cars].sum(axis=0).cumsum()
        crawled = self._progress[cars] < SLOWEST_MPS * ticks / TICK_RATE
        unfinished = np.isnan(self._laps_s[cars]) & ~self._crashed[cars]
        return Runs(
            self._simulator.tracks[track],
            self._laps_s[cars],
            np.minimum(self._progress[cars], self._lap_m[cars]),
            ticks,
            self._lateral[cars] / ticks,
            self._ends[cars[self._crashed[cars]]],
            [line[: int(end) // TRACE_TICKS + 1] for line, end in zip(trace, ticks, strict=True)],
            float(np.searchsorted(below, below[-1] / 2) / _CHANGE_BINS),
            float(self._changes[cars].sum() / ticks.sum()),
            self._crashed[cars],
            unfinished & (self._rescued[cars] | crawled),
            int(np.ceil(ticks / turn_ticks).sum()),
            int(self.misses[cars].sum()),
        )

    def _positions(self) -> Floats:
        cars = self._simulator.cars
        return np.stack([cars["x"], cars["y"]], axis=1, dtype=np.float32)
