"""A short test drive, by which training chooses its weights. A lower loss may not drive better."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hotlap.latency.budget import Budget
from hotlap.setting import TICK_RATE
from hotlap.tracks.catalog import SHIPPED, load_track, load_tracks
from hotlap.tracks.track import Track
from hotlap_policies.cloning.dataset import Dataset, distinct_tracks, same_track
from hotlap_policies.evaluation.laps import evaluate
from hotlap_policies.evaluation.line import Likeness, Line
from hotlap_policies.evaluation.marks import MAX_LAP_RATIO, MAX_LATERAL
from hotlap_policies.evaluation.runs import Runs, Trial
from hotlap_policies.network.model import Model

STARTS = 8  # on each track
SECONDS = 30.0
SEED = 1000  # other starts than those of the final report
PACE_SLACK = 0.03
LINE_SLACK = 1.5  # times the demonstrator's offset: to follow one who runs wide is no fault
STRANGE_TRACKS = ("random:1001", "random:1002")


class Faults(NamedTuple):
    """What went wrong in a test drive, gravest first, so that the smaller tuple drove better."""

    failures: int  # runs on the demos' tracks that crashed or stalled
    marks_missed: int  # on those tracks, for the line and the pace
    failures_elsewhere: int
    off_pace: bool  # it is clearly quicker or slower than the demonstrator


@dataclass(frozen=True)
class DrivingTest:
    data: Dataset
    home: list[Track]  # where the clone must be able to drive
    away: list[Track]  # tracks that are in no demo
    budget: Budget

    @classmethod
    def of(cls, data: Dataset, also: Sequence[Track], budget: Budget) -> "DrivingTest":
        """Plain files name no track, so without `also` the shipped ones stand in."""
        home = distinct_tracks([*data.tracks, *also]) or load_tracks(SHIPPED)
        away = [load_track(spec) for spec in STRANGE_TRACKS]
        away = [track for track in away if not any(same_track(own, track) for own in home)]
        return cls(data, home, away, budget)

    @property
    def runs(self) -> int:
        return STARTS * (len(self.home) + len(self.away))

    @cached_property
    def lines(self) -> list[Line]:
        """The demonstrator's, on each of the home tracks."""
        return [self.data.clean.line(track) for track in self.home]

    def judge(self, model: Model) -> tuple[Faults, Likeness | None]:
        trial = Trial(STARTS, SEED, self.budget, setting=self.data.setting, time_limit_s=SECONDS)
        runs = evaluate(model.driver("clone"), self.home + self.away, trial)
        failures = [int((one.crashed | one.stalled).sum()) for one in runs]
        home = len(self.home)
        pairs = list(zip(runs, self.lines, strict=False))
        missed = sum(self._marks_missed(one, line) for one, line in pairs)
        likeness = Likeness.mean([Line.of_runs(one).likeness_to(line) for one, line in pairs])
        off_pace = likeness is not None and abs(likeness.pace - 1) > PACE_SLACK
        return Faults(sum(failures[:home]), missed, sum(failures[home:]), off_pace), likeness

    def _marks_missed(self, runs: Runs, line: Line) -> int:
        theirs = np.nanmean(np.abs(line.offsets_m)) if line.is_known else 0.0
        widest = max(MAX_LATERAL, LINE_SLACK * theirs / line.track.widths.mean())
        wide = np.average(runs.lateral, weights=runs.ticks) >= widest
        speed = runs.distances_m.sum() / runs.ticks.sum() * TICK_RATE
        lap_s = self.data.lap_s(runs.track)
        slow = lap_s is not None and speed * lap_s * MAX_LAP_RATIO < runs.track.length_m
        return int(wide) + int(slow)
