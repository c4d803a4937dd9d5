"""A driver's usual line and speed on a track, and how alike two drivers are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel
from scipy.spatial import KDTree

from hotlap.arrays import Doubles, Floats
from hotlap.setting import TICK_S
from hotlap.tracks.track import Track
from hotlap_policies.evaluation.runs import TRACE_TICKS, Runs

STRETCH_M = 5.0
SAMPLES = 3  # of the centre line, in each stretch
HEADING_M = 5.0  # what a unit of heading counts as, which tells a bridge from the road below it
MIN_SHARED = 0.25  # of a lap, which two lines must both cover to be compared
SLOWEST_MPS = 1.0
STANDING_START_S = 3.0  # of each run, which says nothing of its usual line


class Likeness(BaseModel):
    """Of a driver to its demonstrator, over the part of the lap that both have driven."""

    pace: float  # its time over theirs
    line_m: float  # the mean distance between their usual lines
    share: float  # of the lap

    @classmethod
    def mean(cls, of_tracks: Sequence[Self | None]) -> Self | None:
        known = [[one.pace, one.line_m, one.share] for one in of_tracks if one]
        return cls(**dict(zip(cls.model_fields, np.mean(known, 0), strict=True))) if known else None


@dataclass(frozen=True, eq=False)
class Line:
    """A mean for each stretch of a few metres. It is NaN where the driver has not been."""

    track: Track
    offsets_m: Doubles  # to the right of the middle
    speeds_mps: Doubles  # in the direction of the road
    times_s: Doubles  # to get through it, which on the inside of a bend is a shorter way

    @classmethod
    def of(cls, track: Track, paths: Sequence[Floats], step_s: float) -> Self:
        """Each path is an unbroken run of points, `step_s` apart."""
        count = max(round(track.length_m / STRETCH_M), 1)
        paths = [path for path in paths if len(path) > 1]
        if not paths:
            return cls(track, *np.full((3, count), np.nan))
        stations = (np.arange(count * SAMPLES) + 0.5) * track.length_m / (count * SAMPLES)
        centre, along = centre_at(track, stations)
        tree = KDTree(np.hstack([centre, HEADING_M * along]))
        points = np.concatenate(paths)
        steps = np.concatenate([np.gradient(path, axis=0) for path in paths])
        nearest = tree.query(np.hstack([points, HEADING_M * _unit(steps)]))[1]
        aside, ahead, stretch = points - centre[nearest], along[nearest], nearest // SAMPLES
        offsets = aside[:, 0] * ahead[:, 1] - aside[:, 1] * ahead[:, 0]
        visits = np.bincount(stretch, minlength=count).astype(float)
        visits[visits == 0] = np.nan
        means = [np.bincount(stretch, x, count) / visits for x in (offsets, (steps * ahead).sum(1))]
        reached = (stations[nearest] + (aside * ahead).sum(1)) * count / track.length_m
        parts = np.split(reached, np.cumsum([len(path) for path in paths[:-1]], dtype=int))
        times_s = step_s * _steps_in_stretches(parts, count)
        return cls(track, means[0], np.maximum(means[1] / step_s, SLOWEST_MPS), times_s)

    @classmethod
    def of_runs(cls, runs: Runs) -> Self:
        """Of the later laps, where a run has finished any."""
        step_s, flew = TRACE_TICKS * TICK_S, np.isfinite(runs.flying_laps_s).any(axis=1)
        firsts = np.rint(np.where(flew, runs.laps_s, STANDING_START_S) / step_s).astype(int)
        paths = [line[first:] for line, first in zip(runs.lines, firsts, strict=True)]
        return cls.of(runs.track, paths, step_s)

    @property
    def is_known(self) -> bool:
        """Anywhere."""
        return bool(np.isfinite(self.offsets_m).any())

    @property
    def stations_m(self) -> Doubles:
        return (np.arange(len(self.offsets_m)) + 0.5) * self.track.length_m / len(self.offsets_m)

    def at(self, stations_m: Doubles) -> tuple[Doubles, Doubles]:
        """Its points and speeds there."""
        offsets, speeds = (
            np.interp(stations_m, self.stations_m, means, period=self.track.length_m)
            for means in (self.offsets_m, self.speeds_mps)
        )
        centre, along = centre_at(self.track, stations_m)
        return centre + offsets[:, None] * along[:, ::-1] * [1, -1], speeds

    def likeness_to(self, other: "Line") -> Likeness | None:
        """Both are of the very same track."""
        both = np.isfinite(self.offsets_m + other.offsets_m)
        if both.mean() < MIN_SHARED:
            return None
        return Likeness(
            pace=(1 / self.speeds_mps[both]).sum() / (1 / other.speeds_mps[both]).sum(),
            line_m=np.abs(self.offsets_m - other.offsets_m)[both].mean(),
            share=both.mean(),
        )


def _steps_in_stretches(paths: list[Doubles], count: int) -> Doubles:
    """The mean, over each whole passage. A path gives its places in stretches from the start."""
    total, passages = np.zeros((2, count))
    for path in paths:
        reached = np.maximum.accumulate(np.unwrap(path, period=count))
        edges = np.arange(np.ceil(reached[0]), reached[-1], dtype=int)
        if len(edges) > 1:
            taken = np.diff(np.interp(edges, reached, np.arange(len(path))))
            total += np.bincount(edges[:-1] % count, taken, count)
            passages += np.bincount(edges[:-1] % count, minlength=count)
    return np.asarray(total / np.where(passages, passages, np.nan))


def centre_at(track: Track, stations_m: Doubles) -> tuple[Doubles, Doubles]:
    """Points of the centre line, and its direction there."""

    def points(at_m: Doubles) -> Doubles:
        known, lap_m = track.stations[:-1], track.length_m
        return np.column_stack([np.interp(at_m, known, a, period=lap_m) for a in track.centre.T])

    return points(stations_m), _unit(points(stations_m + 1) - points(stations_m - 1))


def _unit(vectors: Doubles) -> Doubles:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9))
