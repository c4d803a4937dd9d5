"""Chooses the rows that are kept back from training, to judge it by.

One tick looks almost the same as the next. If rows were kept back at random, each would have a
twin among the training rows, and a network that had only memorised would look perfect. So whole
laps are kept back, and a whole track where one can be spared.
"""

from dataclasses import dataclass

import numpy as np

from hotlap.arrays import Bools, Ints
from hotlap.errors import HotlapError
from hotlap.setting import TICK_RATE
from hotlap.tracks.track import Track
from hotlap_policies.cloning.dataset import Dataset, Trajectory, same_track
from hotlap_policies.cloning.novelty import Novelty, examples_of

MIN_ROWS = TICK_RATE
BLOCKS = 10  # contiguous stretches that stand in for laps where there are none
SPARE_TRACK_SHARE = 0.35  # of the rows, at most, in a track that is kept back unasked
AUTO, NONE = "auto", "none"


@dataclass(frozen=True, eq=False)
class Split:
    laps: Bools  # rows kept back from the tracks that are trained on
    other: Bools  # rows of the track that is kept back whole
    other_track: Track | None
    by: str  # "laps" or "blocks", or "laps and blocks"

    @property
    def training(self) -> Bools:
        return ~(self.laps | self.other)


def split(data: Dataset, share: float, rng: np.random.Generator, hold_out: str = AUTO) -> Split:
    """`hold_out` names the track to keep back, or is AUTO or NONE."""
    if len(data.states) < MIN_ROWS:
        raise HotlapError(f"{len(data.states)} rows are too few to train on; record a few laps")
    track = _other_track(data, hold_out)
    other = _rows_on(data, track) if track else np.zeros(len(data.states), bool)
    # Corrections are few and precious, so all are trained on, unless there is nothing else.
    open_to = ~other & ~_per_row(
        data, [trajectory.is_correction for trajectory in data.trajectories]
    )
    if open_to.sum() < MIN_ROWS:
        open_to = ~other

    laps = _pick(_units(data, by_lap=True), open_to, share, rng)
    by_lap = bool(share / 4 <= laps.sum() / open_to.sum() <= 0.5)
    if not by_lap:  # such as one lap and a bit
        laps = _pick(_units(data, by_lap=False), open_to, share, rng)
    lapped = _per_row(
        data, [by_lap and trajectory.laps is not None for trajectory in data.trajectories]
    )[laps]
    by = "laps" if lapped.all() else "laps and blocks" if lapped.any() else "blocks"
    return Split(laps, other, track, by)


def _units(data: Dataset, *, by_lap: bool) -> Ints:
    """For each row, the number of the lap or block that it stays with."""
    units, first = [], 0
    for trajectory in data.trajectories:
        own = np.unique(_units_of(trajectory, by_lap), return_inverse=True)[1]
        units.append(first + own)
        first += int(own.max()) + 1
    return np.concatenate(units)


def _units_of(trajectory: Trajectory, by_lap: bool) -> Ints:
    if by_lap and trajectory.laps is not None:
        return trajectory.laps
    rows = len(trajectory.states)
    return np.arange(rows) * BLOCKS // rows


def _pick(units: Ints, open_to: Bools, share: float, rng: np.random.Generator) -> Bools:
    """At least one unit, and then others at random while they bring the total nearer its share."""
    sizes = np.bincount(units[open_to])
    wanted = share * sizes.sum()
    chosen, total = [], 0
    for unit in rng.permutation(np.flatnonzero(sizes)):
        if abs(total + sizes[unit] - wanted) < abs(total - wanted):
            chosen.append(unit)
            total += int(sizes[unit])
    smallest = np.where(sizes > 0, sizes, sizes.sum() + 1).argmin()
    return np.isin(units, chosen or [smallest]) & open_to


def _other_track(data: Dataset, hold_out: str) -> Track | None:
    if hold_out == NONE:
        return None
    if hold_out != AUTO:
        track = next((track for track in data.tracks if track.name == hold_out), None)
        if track is None:
            names = ", ".join(track.name for track in data.tracks) or "no track"
            raise HotlapError(f"cannot hold out {hold_out!r}: the demos are of {names}")
        if (~_rows_on(data, track)).sum() < MIN_ROWS:
            raise HotlapError(f"cannot hold out {hold_out!r}: nothing would be left to train on")
        return track

    def uniqueness(track: Track) -> float:
        rows = _rows_on(data, track)
        rest = Novelty(examples_of(data.states[~rows]), data.setting)
        return float(np.quantile(rest.distances(examples_of(data.states[rows])), 0.95))

    corrected = [trajectory.track for trajectory in data.trajectories if trajectory.is_correction]
    spare = [
        track
        for track in data.tracks
        if _rows_on(data, track).mean() <= SPARE_TRACK_SHARE
        and not any(same_track(other, track) for other in corrected)
    ]
    # Keep back the track whose states the other tracks cover best.
    return min(spare, key=uniqueness, default=None)


def _rows_on(data: Dataset, track: Track) -> Bools:
    return _per_row(data, [same_track(trajectory.track, track) for trajectory in data.trajectories])


def _per_row(data: Dataset, per_trajectory: list[bool]) -> Bools:
    return np.repeat(per_trajectory, [len(trajectory.states) for trajectory in data.trajectories])
