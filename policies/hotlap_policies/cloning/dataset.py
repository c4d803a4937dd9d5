"""Reads demo files, and plain `.npz` files of `s` and `a`, into one checked set of rows."""

import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from hotlap.arrays import Floats, Ints
from hotlap.errors import HotlapError
from hotlap.files.archive import Archive, read_archive
from hotlap.files.demo import Demo
from hotlap.setting import DEFAULT_SETTING, STEERING, TICK_RATE, TICK_S, Setting
from hotlap.tracks.track import Track
from hotlap_policies.evaluation.line import Line
from hotlap_policies.evaluation.marks import MarkedReport, mark
from hotlap_policies.evaluation.runs import Runs

log = logging.getLogger(__name__)

STEER_EDGES = (0.3, 0.7)  # of |steer|: straight, medium, full
THIN_SHARE = 0.15  # of full steering; with less there is little to learn corners from
RANGE_SLACK = 0.05  # before a number is taken to be in other units


class SteeringMix(BaseModel):
    straight: float
    medium: float
    full: float

    @classmethod
    def of(cls, actions: Floats) -> "SteeringMix":
        buckets = np.digitize(np.abs(actions[:, 0]), np.array(STEER_EDGES, np.float32))
        straight, medium, full = np.bincount(buckets, minlength=3) / len(actions)
        return cls(straight=straight, medium=medium, full=full)

    @property
    def warning(self) -> str | None:
        if self.full >= THIN_SHARE:
            return None
        return (
            f"Only {self.full:.0%} of the rows steer hard, and under {THIN_SHARE:.0%} is thin. "
            "Record a track with tighter corners."
        )


@dataclass(frozen=True, eq=False)
class Trajectory:
    """The rows of one file, or of one round with a teacher."""

    name: str
    states: Floats
    actions: Floats
    demo: Demo | None = None  # None for a plain file, which knows no laps and no track

    @cached_property
    def track(self) -> Track | None:
        return self.demo.log.plan.track if self.demo else None

    @property
    def driver(self) -> str:
        """All of a person's files count as one driver's, whatever name each race had for them."""
        if self.demo is None:
            return "plain files"
        return "human" if self.demo.label.source == "human" else self.demo.label.driver

    @property
    def is_correction(self) -> bool:
        """Whether it holds the moments in which a person took the wheel from a model."""
        label = self.demo and self.demo.label
        return bool(label and label.tape.entries[label.car].corrected)

    @property
    def laps(self) -> Ints | None:
        return self.demo.lap if self.demo else None


@dataclass(frozen=True, eq=False)
class Dataset:
    trajectories: tuple[Trajectory, ...]
    setting: Setting

    @cached_property
    def states(self) -> Floats:
        return np.concatenate([trajectory.states for trajectory in self.trajectories])

    @cached_property
    def actions(self) -> Floats:
        return np.concatenate([trajectory.actions for trajectory in self.trajectories])

    @property
    def seconds(self) -> float:
        return len(self.states) / TICK_RATE

    @property
    def sources(self) -> list[str]:
        """Who drove: human, scripted, model, or unknown for a plain file."""
        return sorted(
            {one.demo.label.source if one.demo else "unknown" for one in self.trajectories}
        )

    @property
    def summary(self) -> str:
        kinds = " and ".join(self.sources).replace("unknown", "plain")
        return f"{self.seconds:.0f} s of {kinds} demos"

    @cached_property
    def tracks(self) -> list[Track]:
        return distinct_tracks(
            trajectory.track for trajectory in self.trajectories if trajectory.track
        )

    def lap_s(self, track: Track) -> float | None:
        """The demonstrator's median lap of this track, if the demos hold a whole one."""
        laps = [
            lap_s
            for trajectory in self.trajectories
            if trajectory.demo and same_track(trajectory.track, track)
            for lap_s in trajectory.demo.label.laps_s
        ]
        return float(np.median(laps)) if laps else None

    @cached_property
    def clean(self) -> "Dataset":
        """What is worth learning from. Plain files do not say where they crashed."""
        trajectories = []
        for one in self.trajectories:
            if one.demo is None:
                trajectories.append(one)
            elif len((demo := one.demo.without_mistakes()).s):
                trajectories.append(Trajectory(one.name, demo.s, _applied(demo.a), demo))
        if not trajectories:
            raise HotlapError("the demos only crash or stand still; record some clean laps")
        return Dataset(tuple(trajectories), self.setting)

    def mark(self, runs: Runs) -> MarkedReport:
        return mark(runs, self.lap_s(runs.track), self.clean.line(runs.track))

    def line(self, track: Track) -> Line:
        """The demonstrator's usual line there. Corrections of a model are no part of it."""
        paths = [
            piece
            for one in self.trajectories
            if one.demo and same_track(one.track, track) and not one.is_correction
            for piece in np.split(one.demo.xy, np.flatnonzero(np.diff(one.demo.tick) != 1) + 1)
        ]
        return Line.of(track, paths, TICK_S)


def same_track(one: Track | None, other: Track) -> bool:
    """The same file, built on another machine, may differ in its last bits."""
    return (
        one is not None
        and one.name == other.name
        and math.isclose(one.length_m, other.length_m, rel_tol=1e-3)
        and math.isclose(one.widths.mean(), other.widths.mean(), rel_tol=1e-2)
    )


def distinct_tracks(tracks: Iterable[Track]) -> list[Track]:
    kept: list[Track] = []
    for track in tracks:
        if not any(same_track(other, track) for other in kept):
            kept.append(track)
    return kept


def demo_files(paths: Iterable[Path], but: Path | None = None) -> list[Path]:
    """The files named, and the `.npz` files in and under the folders named, each once."""
    files: dict[Path, Path] = {}
    for path in paths:
        found = [path]
        if path.is_dir():
            inside = path.rglob("[!.]*.[nN][pP][zZ]")
            found = sorted(file for file in inside if not but or file.resolve() != but.resolve())
            if not found:
                raise HotlapError(f"{path}: no demos (.npz) in this folder")
        files |= {file.resolve(): file for file in found}
    return list(files.values())


def load_dataset(files: Sequence[Path], setting: Setting | None = None) -> Dataset:
    """All files must share `setting`, or else that of the first demo among them."""
    archives = [read_archive(file) for file in files]
    demos = [None if archive.is_plain else Demo.read(archive) for archive in archives]
    first = ""
    for file, demo in zip(files, demos, strict=True):
        if demo and setting is None:
            setting, first = demo.label.tape.setting, f", unlike {file},"
        if demo and setting:
            setting.require(demo.label.tape.setting, f"{file}{first}")
    setting = setting or DEFAULT_SETTING
    trajectories = (_trajectory(*pair, setting) for pair in zip(archives, demos, strict=True))
    return Dataset(tuple(trajectories), setting)


def _trajectory(archive: Archive, demo: Demo | None, setting: Setting) -> Trajectory:
    path = archive.path
    states = archive.array("s", np.float32, None, setting.state_size)
    actions = archive.array("a", np.float32, len(states), 2)
    if not len(states):
        raise HotlapError(f"{path}: it holds no rows")
    if demo and not 0 <= demo.label.car < len(demo.label.tape.entries):
        raise HotlapError(f"{path}: damaged demo: it has no car {demo.label.car}")
    _check(path, "s", states, STEERING)
    _check(path, "a", actions, 0)
    return Trajectory(str(path), states, _applied(actions), demo)


def _applied(actions: Floats) -> Floats:
    """A race clips actions, so this is what the car really did."""
    return actions.clip([-1, 0], 1).astype(np.float32)


def _check(path: Path, name: str, rows: Floats, steering_column: int) -> None:
    if len(bad := np.argwhere(~np.isfinite(rows))):
        row, column = bad[0]
        what = "NaN" if np.isnan(rows[row, column]) else "infinite"
        more = f" (and {len(bad) - 1} more)" if len(bad) > 1 else ""
        raise HotlapError(f"{path}: '{name}' is {what} in row {row}, column {column}{more}")
    lowest = np.zeros(rows.shape[1])
    lowest[steering_column] = -1
    if len(bad := np.argwhere((rows < lowest - RANGE_SLACK) | (rows > 1 + RANGE_SLACK))):
        row, column = bad[0]
        log.warning(
            f"{path}: '{name}' is {rows[row, column]:g} in row {row}, column {column}, which "
            f"should be {lowest[column]:g} to 1. Is it in other units?"
        )
