"""One driver under one budget, on all tracks: its figures, and how sure they are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import BaseModel
from scipy.special import betaincinv, stdtrit

from hotlap.arrays import Doubles
from hotlap.files.replay import Replay
from hotlap.latency.budget import HOLDING_MISS_RATE
from hotlap.latency.verdict import Verdict
from hotlap.policy import Driver
from hotlap.race.plan import Entry, RacePlan
from hotlap.race.rules import Race
from hotlap.setting import TICK_RATE
from hotlap_policies.evaluation.laps import Laps
from hotlap_policies.evaluation.line import Line
from hotlap_policies.evaluation.losses import Corner, IdealLap
from hotlap_policies.evaluation.marks import MarkedReport
from hotlap_policies.evaluation.runs import Runs, Trial
from hotlap_policies.evaluation.turns import Answers

TAIL = 0.025  # on each side of a 95% range
OFTEN = 0.1  # share of the answers
AFTER_FAILURE_S = 0.4  # of its replay. The last answer is held for that long.


class Estimate(BaseModel):
    value: float
    low: float | None  # of the 95% range; None with a single sample
    high: float | None

    @classmethod
    def of_mean(cls, samples: Doubles) -> Self | None:
        """By Student's t. A NaN is no sample."""
        known = samples[np.isfinite(samples)]
        if len(known) < 2:
            return cls(value=known[0], low=None, high=None) if len(known) else None
        half = stdtrit(len(known) - 1, 1 - TAIL) * known.std(ddof=1) / np.sqrt(len(known))
        return cls(value=known.mean(), low=known.mean() - half, high=known.mean() + half)

    @classmethod
    def of_share(cls, count: int, trials: int) -> Self:
        """By Clopper and Pearson."""
        low = betaincinv(count, trials - count + 1, TAIL) if count else 0
        high = betaincinv(count + 1, trials - count, 1 - TAIL) if count < trials else 1
        return cls(value=count / trials, low=low, high=high)


class ExplainedReport(MarkedReport):
    ideal_lap_s: float
    ideal_ratio: float | None  # its median lap, from a standing start, over that flying lap
    flying_ratio: float | None  # the same for its later laps
    corners: list[Corner]


@dataclass(frozen=True, eq=False)
class Assessment:
    name: str
    trial: Trial
    runs: list[Runs]
    lines: list[Line]
    reports: list[ExplainedReport]
    answers: Answers
    verdicts: list[Verdict] | None

    @classmethod
    def of(
        cls,
        driver: Driver,
        trial: Trial,
        ideals: Sequence[IdealLap],
        mark: Callable[[Runs], MarkedReport],
        *,
        keep_verdicts: bool = False,
    ) -> Self:
        laps = Laps([ideal.track for ideal in ideals], trial)
        laps.verdicts = [] if keep_verdicts else None
        runs, reports = laps.drive(driver), []
        lines = [Line.of_runs(one) for one in runs]
        for one, line, ideal in zip(runs, lines, ideals, strict=True):
            marked = mark(one)
            if (trial.timed or trial.delays) and not trial.miss_rate:
                marked.marks.in_time = one.misses <= HOLDING_MISS_RATE * one.requests
            ratio = marked.lap_s and marked.lap_s / ideal.lap_s
            reports.append(
                ExplainedReport(
                    **dict(marked),
                    ideal_lap_s=ideal.lap_s,
                    ideal_ratio=ratio,
                    flying_ratio=marked.flying_lap_s and marked.flying_lap_s / ideal.lap_s,
                    corners=ideal.corners(line),
                )
            )
        return cls(driver.name, trial, runs, lines, reports, laps.answers, laps.verdicts)

    @cached_property
    def ratios(self) -> Doubles:
        """Of each start on each track to the ideal lap. NaN where it did not finish."""
        pairs = zip(self.runs, self.reports, strict=True)
        return np.concatenate([runs.laps_s / report.ideal_lap_s for runs, report in pairs])

    @property
    def finished(self) -> Estimate:
        return Estimate.of_share(int(np.isfinite(self.ratios).sum()), len(self.ratios))

    @property
    def ideal_ratio(self) -> Estimate | None:
        return Estimate.of_mean(self.ratios)

    @property
    def flying_ratio(self) -> Estimate | None:
        """A start's later laps are one sample."""
        if self.trial.laps == 1:
            return None
        pairs = zip(self.runs, self.reports, strict=True)
        ratios = [runs.flying_laps_s.mean(axis=1) / report.ideal_lap_s for runs, report in pairs]
        return Estimate.of_mean(np.concatenate(ratios))

    @property
    def miss_rate(self) -> float:
        return sum(one.misses for one in self.runs) / sum(one.requests for one in self.runs)

    def slower_than(self, other: "Assessment") -> Estimate | None:
        """As a share of the other's time, over the starts that both finish."""
        return Estimate.of_mean(self._times_s / other._times_s - 1)

    @property
    def _times_s(self) -> Doubles:
        return np.concatenate([one.laps_s + one.flying_laps_s.sum(axis=1) for one in self.runs])

    @property
    def hints(self) -> list[str]:
        answers, budget_ms, hints = self.answers, self.trial.budget.ms, []
        if any(one.marks.in_time is False for one in self.reports):
            took = answers.latency_ms
            times = (
                f" Its answers took {took.p50:.1f} ms (p50), {took.p99:.1f} (p99)."
                if took.p50
                else ""
            )
            hints.append(
                f"does not hold {budget_ms:g} ms: it missed {self.miss_rate:.1%} of its turns."
                + times
            )
        if answers.not_finite:
            hints.append(
                f"gave {answers.not_finite} answers that were not finite, and not applied."
            )
        if self.finished.value < 1 and answers.throttle_negative > OFTEN * answers.count:
            hints.append(
                f"asked for a throttle below 0 in {answers.throttle_negative / answers.count:.0%} "
                "of its answers, which is clipped to 0 and brakes. If it answers from -1 to 1, as "
                "the actors of Stable-Baselines3's SAC and TD3 do, use (throttle + 1) / 2: see "
                "examples/stable_baselines3_to_onnx.py."
            )
        if self.finished.value < 1 and answers.steer_clipped > answers.count / 2:
            hints.append(
                f"steered beyond -1 to 1 in {answers.steer_clipped / answers.count:.0%} of its "
                "answers, which is clipped. Does it answer in degrees, or want other inputs?"
            )
        return hints

    def shortfalls(self, min_finished: float | None, max_ratio: float | None) -> list[str]:
        """A driver that does not hold its budget passes no gate."""
        found = []
        for one in self.reports if (min_finished, max_ratio) != (None, None) else ():
            where = f"{self.name} on {one.name}, at {self.trial.budget.ms:g} ms"
            ratio = one.flying_ratio or one.ideal_ratio
            if one.finished / one.starts < (min_finished or 0):
                found.append(f"FAIL {where}: {one.finished} of {one.starts} starts finish")
            elif max_ratio is not None and not (ratio or np.inf) <= max_ratio:
                lap = f"{ratio:.3f} x the ideal lap" if ratio else "no lap"
                found.append(f"FAIL {where}: {lap}")
            elif one.marks.in_time is False:
                found.append(f"FAIL {where}: {one.misses / one.requests:.1%} of its turns miss")
        return found

    def failure_replay(self) -> Replay | None:
        """Of the run that failed soonest, from the very answers that it had."""
        ticks = np.where(
            np.isnan(self.ratios), np.concatenate([r.ticks for r in self.runs]), np.inf
        )
        if self.verdicts is None or np.isinf(ticks).all():
            return None
        car, trial = int(np.argmin(ticks)), self.trial
        track, start = divmod(car, trial.starts)
        entry = Entry(name=self.name, budget_ms=trial.budget.ms)
        seed, seconds = trial.start_seeds()[start], ticks[car] / TICK_RATE + AFTER_FAILURE_S
        course = self.runs[track].track
        race = Race(RacePlan(course, (entry,), trial.laps, seed, seconds, False, trial.setting))
        own = {
            one.turn: replace(
                one,
                cars=np.array([0]),
                plans=None if one.plans is None else one.plans[one.cars == car],
            )
            for one in self.verdicts
            if car in one.cars
        }
        while not race.is_over:
            if race.tick in own:
                race.rule(own[race.tick])
            race.step()
        return Replay.of(race, race.result())
