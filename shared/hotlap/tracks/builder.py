"""Builds a valid track from a centre line with widths, or from two walls."""

import contextlib
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from hotlap.arrays import Doubles, Ints
from hotlap.errors import HotlapError
from hotlap.tracks.folds import unfold
from hotlap.tracks.geometry import interpolate, lengths, stations_of, steps, turns
from hotlap.tracks.pairing import pair_walls
from hotlap.tracks.track import Track
from hotlap.tracks.validation import (
    CLEARANCE_M,
    MAX_GATES,
    TrackError,
    refuse_where,
    require_coordinates,
    runs_backwards,
    validate_track,
)

__all__ = [
    "build_track",
    "build_track_from_walls",
    "median_width",
    "require_loop",
    "validate_track",
]

MIN_SPACING_M = 0.5  # closer points add cells for rays to cross, and no shape that a car can feel
JITTER_M = 2.0  # a step back that is shorter is a slip of the survey, not a turn of the road
# A gate stands square to the chord that spans this share of the width on either side of it, so
# that jitter in close points does not swing it about.
CHORD_WIDTHS = 0.25
MAX_BACKWARD_STEPS = 4000  # each may cost a millisecond to mend
SHARP_TURN = math.radians(30)  # at one point; more is rounded off with extra gates
REVERSAL = math.radians(160)
# A line is open if its ends are further apart than both this share of its length and this many
# of its longest steps.
OPEN_SHARE = 0.02
OPEN_STRIDES = 1.5


def build_track(
    name: str, centre: ArrayLike, width_left: ArrayLike, width_right: ArrayLike
) -> Track:
    """The track round a closed line (n, 2). Each width is from the line: one number, or n."""
    line = _points(name, centre)
    try:
        sides = np.column_stack([np.broadcast_to(w, len(line)) for w in (width_left, width_right)])
    except ValueError as error:
        raise HotlapError(f"{name}: give one width, or one for each point") from error
    require_coordinates(name, sides)
    refuse_where(sides < 0, name, "a width is negative")
    require_loop(name, line)
    width = float(np.median(sides.sum(axis=1)))
    kept = _without_repeats(name, line)
    notes = _dropped(line, kept)
    line, sides = line[kept], sides[kept]

    stations = stations_of(line)
    chord = min(max(CHORD_WIDTHS * width, MIN_SPACING_M), stations[-1] / 8)
    at = _gate_stations(line, stations, chord)
    middle, sides = interpolate(line, stations, at), interpolate(sides, stations, at)
    tangents = interpolate(line, stations, at + chord) - interpolate(line, stations, at - chord)
    leftward = tangents[:, ::-1] * [-1, 1] / np.maximum(lengths(tangents), 1e-12)[:, None]
    sources = kept[np.searchsorted(stations[:-1], at, side="right") - 1]
    notes += ["rounded the outer wall of sharp corners"] * (len(at) > len(line))
    left, right = middle + sides[:, :1] * leftward, middle - sides[:, 1:] * leftward
    return _finish(name, left, right, sources, notes)


def build_track_from_walls(
    name: str, left: ArrayLike, right: ArrayLike, width: float | None = None
) -> Track:
    """The track between two closed walls, or a road of `width` along the middle of them.

    The first wall gives the start and the direction, and so may turn out to be the right one.
    The walls need not agree in start, direction or number of points.
    """
    left, right, sources = _gates(name, left, right)
    middle = (left + right) / 2
    with _blaming(name, sources):
        if width is not None:
            return build_track(name, middle, width / 2, width / 2)
        kept = _without_repeats(name, middle)
    return _finish(name, left[kept], right[kept], sources[kept], _dropped(middle, kept))


def median_width(name: str, left: ArrayLike, right: ArrayLike) -> float:
    """Of the road between two walls, at any scale."""
    left, right, _ = _gates(name, left, right)
    return float(np.median(lengths(left - right)))


def _gates(name: str, left: ArrayLike, right: ArrayLike) -> tuple[Doubles, Doubles, Ints]:
    walls = _points(name, left), _points(name, right)
    for wall in walls:
        require_loop(name, wall)
    return pair_walls(*walls)


def _points(name: str, given: ArrayLike) -> Doubles:
    points = np.asarray(given, dtype=np.float64)
    if points.ndim != 2 or points.shape[1] != 2:
        raise HotlapError(f"{name}: points must have the shape (n, 2), not {points.shape}")
    if not 3 <= len(points) <= MAX_GATES:
        raise HotlapError(f"{name}: a track has 3 to {MAX_GATES:,} points, not {len(points):,}")
    require_coordinates(name, points)
    return points


def require_loop(name: str, line: Doubles) -> None:
    spans = lengths(steps(line))
    strides, gap = spans[:-1], spans[-1]
    if not strides.any():
        raise HotlapError(f"{name}: not a loop: all its points are the same")
    # A file may give a straight as one long step, and that step may be the one that closes.
    if gap > max(OPEN_SHARE * strides.sum(), OPEN_STRIDES * strides.max()):
        share = gap / strides.sum()
        reason = (
            f"not a loop: the gap back to the first point is {share:.0%} of the line's length "
            "(if that gap is a straight, repeat the first point at the end)"
        )
        raise TrackError(name, len(line) - 1, reason)


def _without_repeats(name: str, line: Doubles) -> Ints:
    """Which points to build on. Refuses a line that turns back on itself."""
    points: list[complex] = (line[:, 0] + 1j * line[:, 1]).tolist()
    kept = [0]

    def is_repeat(point: complex) -> bool:
        step = point - points[kept[-1]]
        heading = points[kept[-1]] - points[kept[max(len(kept) - 2, 0)]]
        steps_back = (step * heading.conjugate()).real < 0
        return abs(step) < (JITTER_M if steps_back else MIN_SPACING_M)

    for index, point in enumerate(points):
        if not is_repeat(point):
            kept.append(index)
    while kept[1:] and is_repeat(points[0]):
        kept.pop()
    if len(kept) < 3:
        raise HotlapError(f"{name}: the whole line is under a metre across; x and y must be metres")
    reversals = np.abs(turns(line[kept])) > REVERSAL
    if reversals.any():
        reason = "the line doubles back on itself; is a point out of place or out of order?"
        raise TrackError(name, kept[reversals.argmax()], reason)
    return np.array(kept)


def _dropped(line: Doubles, kept: Ints) -> list[str]:
    """A last point that repeats the first only closes the line."""
    count = len(line) - len(kept) - bool((line[0] == line[-1]).all())
    return [f"dropped {count:,} of its points that repeat, crowd or slip back"] * (count > 0)


def _gate_stations(line: Doubles, stations: Doubles, chord: float) -> Doubles:
    """A gate at every point, and more round a sharp corner at the end of a long step."""
    is_long = np.diff(stations) > 3 * chord
    corners = stations[:-1][(np.abs(turns(line)) > SHARP_TURN) & (is_long | np.roll(is_long, 1))]
    extra = (corners[:, None] + chord * np.array([-1, -0.5, 0.5, 1])).ravel() % stations[-1]
    extra = np.sort(extra)
    after = np.searchsorted(stations, extra).clip(1, len(line))
    room = np.minimum(stations[after] - extra, extra - stations[after - 1])
    apart = np.minimum(room, np.diff(extra, prepend=-np.inf)) > chord / 4
    return np.sort(np.concatenate([stations[:-1], extra[apart]]))


def _finish(name: str, left: Doubles, right: Doubles, sources: Ints, notes: list[str]) -> Track:
    """Mends and checks the walls. `sources` holds the caller's point behind each gate."""
    widths = lengths(right - left)
    if (narrow := widths < 2 * CLEARANCE_M).any():  # mending would hide it
        gate = int(narrow.argmax())
        while gate + 1 < len(widths) and widths[gate + 1] < widths[gate]:
            gate += 1
        reason = (
            f"too narrow for the car: the road is {widths[gate]:.2f} m wide, "
            f"and needs {2 * CLEARANCE_M} m"
        )
        raise TrackError(name, int(sources[gate]), reason)
    backwards = runs_backwards(left, right - left) | runs_backwards(right, right - left)
    if backwards.sum() > MAX_BACKWARD_STEPS:
        reason = f"the walls run backwards here and in {backwards.sum() - 1:,} more places"
        raise TrackError(name, int(sources[backwards.argmax()]), f"{reason}; smooth the points")
    left, right, gates = unfold(left, right)
    if folds := int(np.sum(backwards & ~np.roll(backwards, 1))):
        notes = [
            *notes,
            f"unfolded a wall that ran backwards in {folds:,} place{'s' * (folds > 1)}",
        ]
    track = Track(name, left, right, notes=tuple(notes))
    with _blaming(name, sources[gates]):
        validate_track(track)
    return track


@contextlib.contextmanager
def _blaming(name: str, sources: Ints) -> Iterator[None]:
    """Moves a fault from the place where it is found to the caller's point behind that."""
    try:
        yield
    except TrackError as error:
        raise TrackError(name, int(sources[error.index]), error.reason) from error
