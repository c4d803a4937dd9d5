"""Where a driver loses time to the ideal lap."""

import itertools
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel

from hotlap.arrays import Doubles, Ints
from hotlap.setting import Car
from hotlap.tracks.geometry import lengths, steps
from hotlap.tracks.track import Track
from hotlap_policies.evaluation.ideal import racing_line
from hotlap_policies.evaluation.line import Line
from hotlap_policies.racing_line import segment_times

CORNER_MPS = 2.0  # a corner is where the ideal driver slows down by this much


class Corner(BaseModel):
    """It runs from where the ideal driver brakes for it to where they brake for the next."""

    number: int
    apex_m: float  # along the track
    ideal_s: float
    lost_s: float | None  # None if no run has covered it all


@dataclass(frozen=True, eq=False)
class IdealLap:
    track: Track
    stations_m: Doubles  # the middle of each of its even segments
    times_s: Doubles
    apexes: Ints  # the slowest segment of each corner
    corner_of: Ints  # each segment

    @classmethod
    def of(cls, track: Track, car: Car) -> Self:
        line = racing_line(track, car)
        times = segment_times(line, car)
        count, speeds = len(times), lengths(steps(line)) / times
        first = int(np.argmax(speeds))  # from there, no corner lies across the ends
        rolled = np.roll(speeds, -first)
        apexes = np.array(_dips([*rolled, rolled[0]]) or [int(np.argmin(rolled))])
        edges = [a + np.argmax(rolled[a:b]) for a, b in itertools.pairwise(apexes)]
        corner_of = np.roll(np.searchsorted(edges, np.arange(count), side="right"), first)
        apexes = (apexes + first) % count
        stations = (np.arange(count) + 0.5) * track.length_m / count
        return cls(track, stations, times, np.sort(apexes), apexes.argsort().argsort()[corner_of])

    @property
    def lap_s(self) -> float:
        return float(self.times_s.sum())

    @property
    def speeds_mps(self) -> Doubles:
        """Of its progress along the centre line."""
        return self.track.length_m / len(self.times_s) / self.times_s

    def corners(self, line: Line) -> list[Corner]:
        times = np.interp(
            self.stations_m, line.stations_m, line.times_s, period=self.track.length_m
        )
        times *= len(line.times_s) / len(times)
        ideal, taken = (np.bincount(self.corner_of, each) for each in (self.times_s, times))
        return [
            Corner(
                number=at + 1,
                apex_m=round(self.stations_m[apex]),
                ideal_s=round(ideal[at], 2),
                lost_s=round(taken[at] - ideal[at], 2) if np.isfinite(taken[at]) else None,
            )
            for at, apex in enumerate(self.apexes)
        ]


def _dips(speeds: list[float]) -> list[int]:
    """Importing SciPy's peak finder would take longer than a whole evaluation."""
    dips, top, low = [], speeds[0], 0
    for at, speed in enumerate(speeds):
        if min(top, speed) - speeds[low] >= CORNER_MPS:
            dips.append(low)
            top, low = speed, at
        elif speed > top:
            top, low = speed, at
        elif speed < speeds[low]:
            low = at
    return dips
