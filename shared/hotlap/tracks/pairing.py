"""Matches the points of two walls that were drawn apart, so that each pair makes a gate."""

import math

import numpy as np

from hotlap.arrays import Doubles, Ints
from hotlap.tracks.geometry import cross, distance_to_segments, dot, following, lengths, steps

PROBES = 200  # points of one wall from which the other is looked for
MAX_SLANT = 1.5  # a given gate's length, over the shortest way across the road
# A cost, as a notch in one wall must not hold it back while the other runs off round the lap.
DENT_PENALTY = 1.2  # on the length of a gate whose cell is not convex
MAX_PIECES = 10_000  # added to a wall by cutting up its long steps

Point = list[float]


def pair_walls(one: Doubles, other: Doubles) -> tuple[Doubles, Doubles, Ints]:
    """The left and right end of each gate, and the point of `one` that it came from.

    The walls may differ in start, direction and number of points. `one` decides the first two.
    """
    probes = np.arange(0, len(one), math.ceil(len(one) / PROBES))
    heading = steps(one)[probes]
    points = one[probes] + heading / 2  # away from corners, where the nearest step is a tie
    nearest, gaps = _nearest_steps(points, other)
    beside = steps(other)[nearest]
    against = np.sign(dot(heading, beside)).sum() < 0
    one_is_left = (np.sign(cross(beside, points - other[nearest])).sum() >= 0) != against
    sources = np.arange(len(one))
    if against or not _face_each_other(one, other, probes, gaps):
        piece = float(np.median(gaps)) / 2
        one, sources = _cut_up(one, piece)
        other, _ = _cut_up(other[::-1] if against else other, piece)
        other = np.roll(other, -int(lengths(other - one[0]).argmin()), axis=0)
        ours, theirs = _march(one, other, 1 if one_is_left else -1).T
        one, other, sources = one[ours], other[theirs], sources[ours]
    return (one, other, sources) if one_is_left else (other, one, sources)


def _nearest_steps(points: Doubles, wall: Doubles) -> tuple[Ints, Doubles]:
    """For each point, the closest step of the wall and the distance to it."""
    ends = following(wall)
    nearest = np.array([distance_to_segments(point, wall, ends).argmin() for point in points])
    return nearest, distance_to_segments(points, wall[nearest], ends[nearest])


def _face_each_other(one: Doubles, other: Doubles, probes: Ints, gaps: Doubles) -> bool:
    """Whether the points are paired as given. A few may seem not to be, at a bridge or a fold."""
    if len(one) != len(other):
        return False
    return bool(np.mean(lengths(one - other)[probes] <= MAX_SLANT * gaps) >= 0.9)


def _cut_up(wall: Doubles, piece: float) -> tuple[Doubles, Ints]:
    """The same wall without repeats or steps over `piece`, and the source of each point."""
    spans = lengths(steps(wall))
    counts = np.ceil(spans / max(piece, spans.sum() / MAX_PIECES)).astype(np.int64)
    sources = np.repeat(np.arange(len(wall)), counts)
    shares = (np.arange(len(sources)) - (np.cumsum(counts) - counts)[sources]) / counts[sources]
    return wall[sources] + shares[:, None] * steps(wall)[sources], sources


def _march(one: Doubles, other: Doubles, side: int) -> Ints:
    """Walks both walls once round, always on to the shortest next gate."""
    ours: list[Point] = [*one.tolist(), one[0].tolist()]
    theirs: list[Point] = [*other.tolist(), other[0].tolist()]

    def cost(move: tuple[int, int]) -> float:
        a, b, next_a, next_b = ours[i], theirs[j], ours[move[0]], theirs[move[1]]
        backwards = any(
            side * ((q[0] - p[0]) * (to[1] - at[1]) - (q[1] - p[1]) * (to[0] - at[0])) < 0
            for p, q in ((a, b), (next_a, next_b))
            for at, to in ((a, next_a), (b, next_b))
        )
        return math.dist(next_a, next_b) * (DENT_PENALTY if backwards else 1)

    pairs = []
    i = j = 0
    while (i, j) != (len(one), len(other)):
        pairs.append((i % len(one), j % len(other)))
        moves = [(i + 1, j + 1), (i + 1, j), (i, j + 1)]
        i, j = min((m for m in moves if m[0] <= len(one) and m[1] <= len(other)), key=cost)
    return np.array(pairs)
