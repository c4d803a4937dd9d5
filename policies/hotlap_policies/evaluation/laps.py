"""Laps from each of many standing starts, all in one simulator."""

from collections.abc import Iterator, Sequence

import numpy as np

from hotlap.arrays import Floats
from hotlap.latency.verdict import Verdict
from hotlap.physics.simulator import Simulator
from hotlap.physics.starts import seeded_start
from hotlap.policy import Driver
from hotlap.race.controls import RETIRE_AFTER_TICKS, Controls
from hotlap.race.plan import SLOWEST_MPS, patience_s
from hotlap.race.rollout import rollout
from hotlap.race.scoring import crossing_s
from hotlap.setting import SPEED, STEERING, TICK_RATE
from hotlap.tracks.track import Track
from hotlap_policies.evaluation.runs import TRACE_TICKS, Crash, Runs, Trial
from hotlap_policies.evaluation.turns import Answers, Turns

_CHANGE_BINS = 1000


def evaluate(driver: Driver, tracks: Sequence[Track], trial: Trial) -> list[Runs]:
    return Laps(tracks, trial).drive(driver)


class Laps:
    """A car for each start on each track. Its run ends with its laps, a crash, or its time."""

    def __init__(self, tracks: Sequence[Track], trial: Trial, seeds: Sequence[int] = ()) -> None:
        """`seeds`, one for each car, replace the trial's starts, which are alike on all tracks."""
        count = len(tracks) * trial.starts
        self._track_of = track_of = np.arange(count) // trial.starts
        self._simulator = Simulator(tracks, count, trial.setting)
        self._seeds = seeds or trial.start_seeds() * len(tracks)
        self._starts = [
            seeded_start(tracks[at], s)
            for at, s in zip(track_of.tolist(), self._seeds, strict=True)
        ]
        for car, start in enumerate(self._starts):
            self._simulator.place(car, start, track_of[car])
        self.verdicts: list[Verdict] | None = None  # make it a list to have them kept
        self.tick, self.running, self.states = 0, np.arange(count), self._simulator.states
        self._trial, self._controls = trial, Controls([trial.budget.turn_ticks] * count)
        self._misses, self._answered_at = np.zeros((2, count), np.int64)
        self._crashes: dict[int, Crash] = {}
        self._before = self.states.copy()
        self._lap_m = np.array([track.length_m for track in tracks])[track_of]
        patient_s = np.array([patience_s(track, trial.laps) for track in tracks])[track_of]
        self._limit_ticks = np.minimum(patient_s, trial.time_limit_s) * TICK_RATE
        self._crossings_s = np.full((count, trial.laps), np.nan)
        self._laps_done = np.zeros(count, np.int64)
        self._ticks, self._lateral, self._progress, self._steering, self._changes = np.zeros(
            (5, count)
        )
        self._histogram = np.zeros((count, _CHANGE_BINS + 1), np.int32)
        self._crashed, self._gave_up = np.zeros((2, count), bool)
        self._trace = [self._positions()]

    @property
    def is_over(self) -> bool:
        return not len(self.running)

    @property
    def answers(self) -> Answers:
        return self._turns.answers

    def drive(self, driver: Driver) -> list[Runs]:
        for _ in self.driven_by(driver):
            pass
        return [self.runs(track) for track in range(len(self._simulator.tracks))]

    def driven_by(self, driver: Driver) -> Iterator[None]:
        driver.require(self._trial.setting)
        self._turns = Turns(driver, self._trial, len(self.states))
        return rollout(self, self._turns)

    def rule(self, event: Verdict) -> None:
        if self.verdicts is not None:
            self.verdicts.append(event)
        if event.outcome.is_miss:
            self._misses[event.cars] += 1
            return
        self._answered_at[event.cars] = event.turn
        if event.plans is None:
            self._controls.excuse(event.cars, event.turn)
        else:
            self._controls.answer(event.cars, event.turn, event.plans)

    def step(self) -> None:
        self._before[:] = self.states
        self._simulator.step(self._controls.actions(self.tick))
        self._note_step()
        self.tick += 1

    def _note_step(self) -> None:
        tick, cars, now = self.tick, self.running, self._simulator.cars
        steering = self._simulator.states[cars, STEERING]
        change = np.abs(steering - self._steering[cars])
        self._steering[cars] = steering
        self._changes[cars] += change
        self._histogram[cars, np.rint(np.minimum(change, 1) * _CHANGE_BINS).astype(int)] += 1
        self._lateral[cars] += np.abs(now["lateral"][cars])
        if (tick + 1) % TRACE_TICKS == 0:
            self._trace.append(self._positions())

        progress, crashed = now["progress"][cars], now["crashes"][cars] > 0
        lines_m = self._lap_m[cars] * (self._laps_done[cars] + 1)
        for at in np.flatnonzero((progress >= lines_m) & ~crashed).tolist():
            car, before = cars[at], self._progress[cars[at]]
            crossed_s = crossing_s(tick, before, progress[at], lines_m[at])
            self._crossings_s[car, self._laps_done[car]] = crossed_s
            self._laps_done[car] += 1
        lapped = self._laps_done[cars] == self._trial.laps
        # A car that had to be put back on the track has not driven the lap by itself.
        gave_up = (now["rescues"][cars] > 0) | (
            tick - self._answered_at[cars] >= RETIRE_AFTER_TICKS
        )
        ended = lapped | crashed | gave_up | (tick >= self._limit_ticks[cars])
        if ended.any():
            self._crashed[cars], self._gave_up[cars] = crashed, gave_up
            self._crashes |= {car: self._crash(car) for car in cars[crashed].tolist()}
            self._ticks[cars[ended]] = tick + 1
            self.running = cars[~ended]
        self._progress[cars] = progress

    def runs(self, track: int) -> Runs:
        cars = np.flatnonzero(self._track_of == track)
        ticks = self._ticks[cars]
        trace = np.stack([points[cars] for points in self._trace], axis=1)
        below = self._histogram[cars].sum(axis=0).cumsum()
        crawled = self._progress[cars] < SLOWEST_MPS * ticks / TICK_RATE
        laps_s = np.diff(self._crossings_s[cars], prepend=0)
        laps_s[np.isnan(laps_s[:, -1])] = np.nan
        unfinished = np.isnan(laps_s[:, 0]) & ~self._crashed[cars]
        return Runs(
            self._simulator.tracks[track],
            laps_s[:, 0],
            laps_s[:, 1:],
            np.minimum(self._progress[cars], self._lap_m[cars] * self._trial.laps),
            ticks,
            self._lateral[cars] / ticks,
            [self._crashes[car] for car in cars.tolist() if car in self._crashes],
            [line[: int(end) // TRACE_TICKS + 1] for line, end in zip(trace, ticks, strict=True)],
            float(np.searchsorted(below, below[-1] / 2) / _CHANGE_BINS),
            float(self._changes[cars].sum() / ticks.sum()),
            self._crashed[cars],
            unfinished & (self._gave_up[cars] | crawled),
            int(np.ceil(ticks / self._trial.budget.turn_ticks).sum()),
            int(self._misses[cars].sum()),
        )

    def _crash(self, car: int) -> Crash:
        now, state = self._simulator.cars[car], self._before[car].tolist()
        return Crash(
            seed=self._seeds[car],
            time_s=round((self.tick + 1) / TICK_RATE, 2),
            station_m=round((self._starts[car].line_m + now["progress"]) % self._lap_m[car], 1),
            at=(round(now["x"], 1), round(now["y"], 1)),
            speed_mps=round(state[SPEED] * self._trial.setting.car.top_speed_mps, 1),
            steering=round(state[STEERING], 2),
        )

    def _positions(self) -> Floats:
        cars = self._simulator.cars
        return np.stack([cars["x"], cars["y"]], axis=1, dtype=np.float32)
