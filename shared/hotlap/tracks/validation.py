"""What the physics may assume of a track, and the check that it holds."""

import numpy as np

from hotlap.arrays import Bools, Doubles
from hotlap.errors import HotlapError
from hotlap.tracks.geometry import cross, distance_to_segments, following, steps
from hotlap.tracks.track import Track

CLEARANCE_M = 1.25  # from the centre line to any wall; the default car's radius is 1 m
MAX_GATES = 50_000
MAX_COORDINATE_M = 1e8  # room for map coordinates, while a double still resolves 15 nm
MAX_CROWD = 100  # gates on one side of a cell within CLEARANCE_M; bounds the check's own cost


class TrackError(HotlapError):
    """A fault at one place, so that a caller can name that place in its own terms."""

    def __init__(self, name: str, index: int, reason: str, unit: str = "point") -> None:
        super().__init__(f"{name}: {unit} {index}: {reason}")
        self.index = index
        self.reason = reason


def refuse_where(faulty: Bools, name: str, reason: str, unit: str = "point") -> None:
    """Refuses the first row of `faulty` that holds a true value."""
    if faulty.any():
        raise TrackError(name, int(faulty.nonzero()[0][0]), reason, unit)


def require_coordinates(name: str, values: Doubles, unit: str = "point") -> None:
    in_range = np.abs(values) <= MAX_COORDINATE_M
    reason = f"every number must be finite and within {MAX_COORDINATE_M:,.0f} m of zero"
    refuse_where(~in_range, name, reason, unit)


def advances(wall: Doubles, gates: Doubles) -> Bools:
    """Whether each step of a wall passes forwards through its gate, given as right minus left."""
    return cross(gates, steps(wall)) > 0


def stands_still(wall: Doubles) -> Bools:
    return np.asarray((steps(wall) == 0).all(axis=1))


def runs_backwards(wall: Doubles, gates: Doubles) -> Bools:
    """The cells that this wall keeps from being convex, with left on the left."""
    return ~(stands_still(wall) | (advances(wall, gates) & advances(wall, following(gates))))


def validate_track(track: Track) -> None:
    """Raises HotlapError unless the physics can drive `track`, wherever it came from."""
    name, left, right = track.name, track.left, track.right
    if left.ndim != 2 or left.shape[1] != 2 or left.shape != right.shape:
        raise HotlapError(f"{name}: both walls must have one shape, (gates, 2)")
    if left.dtype != np.float64 or right.dtype != np.float64:
        raise HotlapError(f"{name}: the walls must be float64")
    if not 3 <= len(left) <= MAX_GATES:
        raise HotlapError(f"{name}: a track has 3 to {MAX_GATES:,} gates, not {len(left):,}")
    if not 0 < track.scale < np.inf:
        raise HotlapError(f"{name}: the scale must be a positive number, not {track.scale}")
    require_coordinates(name, np.hstack([left, right]), "gate")
    refuse_where(np.diff(track.stations) <= 0, name, "the cell has no length", "gate")
    gates = right - left
    folded = runs_backwards(left, gates) | runs_backwards(right, gates)
    refuse_where(folded, name, "a wall runs backwards, so the cell is not convex", "gate")
    clearances = _clearances(track)
    if (narrow := clearances < CLEARANCE_M).any():
        gate = int(narrow.argmax())
        # Of the cell's two gates, the narrower is the likelier cause.
        at = min(gate, (gate + 1) % len(left), key=lambda index: track.widths[index])
        reason = (
            f"too narrow for the car: the middle of the road comes within {clearances[gate]:.2f} m"
            f" of a wall, and needs {CLEARANCE_M} m"
        )
        raise TrackError(name, at, reason, "gate")


def _clearances(track: Track) -> Doubles:
    """From each cell's centre line to the nearest wall; exact where under CLEARANCE_M.

    The search spreads through gates as a car's disc does, so it never sees another level.
    """
    count = len(track.left)
    starts, ends = track.centre, following(track.centre)
    nearest = np.full(count, np.inf)
    for direction in (1, -1):
        cells = np.arange(count)
        for distance in range(MAX_CROWD):
            visited = (cells + direction * distance) % count
            onward = (visited + 1) % count
            line = starts[cells], ends[cells]
            for wall in (track.left, track.right):
                gap = _gap(*line, wall[visited], wall[onward])
                nearest[cells] = np.minimum(nearest[cells], gap)
            exits = onward if direction == 1 else visited
            cells = cells[_gap(*line, track.left[exits], track.right[exits]) < CLEARANCE_M]
            cells = cells[nearest[cells] >= CLEARANCE_M]
            if not len(cells):
                break
        else:
            reason = f"over {MAX_CROWD} gates lie within {CLEARANCE_M} m"
            raise TrackError(track.name, int(cells[0]), reason, "gate")
    return nearest


def _gap(a: Doubles, b: Doubles, c: Doubles, d: Doubles) -> Doubles:
    """The distance between segments a-b and c-d, which do not cross."""
    ends = distance_to_segments(
        np.stack([a, b, c, d]), np.stack([c, c, a, a]), np.stack([d, d, b, b])
    )
    return np.asarray(ends.min(axis=0))
