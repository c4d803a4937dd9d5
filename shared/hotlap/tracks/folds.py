"""Mends walls that run backwards, until every cell between them is convex."""

import numpy as np

from hotlap.arrays import Bools, Doubles, Ints
from hotlap.tracks.geometry import crossing_shares, following, lengths, stations_of
from hotlap.tracks.validation import advances, runs_backwards, stands_still

# A fold's wall crosses itself within this many track widths of the bend. Further off, a crossing
# is a bridge.
FOLD_REACH_WIDTHS = 4.0
MAX_REACH_CELLS = 150
MAX_ROUNDS = 60


def unfold(left: Doubles, right: Doubles) -> tuple[Doubles, Doubles, Ints]:
    """The mended walls, and the given gate that each of their gates came from.

    Sound cells keep their bits. What cannot be mended is left for validation to refuse.
    """
    left, right = left.copy(), right.copy()
    stations = stations_of((left + right) / 2)
    reach = FOLD_REACH_WIDTHS * lengths(right - left)
    for wall in (left, right):
        _cut_loops(wall, runs_backwards(wall, right - left), stations, reach)
    for _ in range(MAX_ROUNDS):
        left_first, right_first = _diagonals(left, right)
        stuck = ~(left_first | right_first)
        backwards = [stuck & runs_backwards(wall, right - left) for wall in (left, right)]
        if not np.any(backwards):
            break
        left, right = _pool(left, backwards[0]), _pool(right, backwards[1])
    return _into_convex_cells(left, right)


def _cut_loops(wall: Doubles, backwards: Bools, stations: Doubles, reach: Doubles) -> None:
    """Collapses each loop that a fold ties in the wall to the point where the wall crosses."""
    count, lap = len(wall), stations[-1]
    nearby = np.arange(1, min(MAX_REACH_CELLS, count // 2))
    for cell in np.flatnonzero(backwards):
        if (wall[cell] == wall[(cell + 1) % count]).all():
            continue  # inside a loop that is already cut
        behind, ahead = (cell - nearby) % count, (cell + nearby) % count
        behind = behind[(stations[cell] - stations[behind + 1]) % lap < reach[cell]]
        ahead = ahead[(stations[ahead] - stations[cell + 1]) % lap < reach[cell]]
        step_in = wall[(behind + 1) % count] - wall[behind]
        step_out = wall[(ahead + 1) % count] - wall[ahead]
        shares = crossing_shares(wall[behind, None], step_in[:, None], wall[ahead], step_out)
        crossings = np.argwhere(~np.isnan(shares))
        if len(crossings):
            first, last = crossings[crossings.sum(axis=1).argmin()]
            pivot = wall[behind[first]] + shares[first, last] * step_in[first]
            wall[np.arange(cell - first, cell + last + 2) % count] = pivot


def _pool(wall: Doubles, backwards: Bools) -> Doubles:
    """Joins the ends of each backward step at their mean: for folds that tie no loop."""
    joined = backwards | stands_still(wall)
    groups = np.concatenate([[0], np.cumsum(~joined[:-1])])
    if joined[-1]:
        groups[groups == groups[-1]] = 0
    sums = np.column_stack([np.bincount(groups, axis) for axis in wall.T])
    means = sums[groups] / np.bincount(groups)[groups, None]
    return np.where(np.isin(groups, groups[backwards])[:, None], means, wall)


def _diagonals(left: Doubles, right: Doubles) -> tuple[Bools, Bools]:
    """The cells that are two sound triangles if the left wall steps first, and if the right."""
    entries = right - left
    exits = following(entries)
    return (
        advances(left, entries) & advances(right, exits),
        advances(right, entries) & advances(left, exits),
    )


def _into_convex_cells(left: Doubles, right: Doubles) -> tuple[Doubles, Doubles, Ints]:
    """Drops the cells that collapsed altogether, and cuts those with a dent in two."""
    left_first, right_first = _diagonals(left, right)
    dented = left_first != right_first
    copies = np.where(stands_still(left) & stands_still(right), 0, 1 + dented)
    sources = np.repeat(np.arange(len(left)), copies)
    diagonal = np.diff(sources, prepend=-1) == 0
    return (
        left[(sources + (diagonal & left_first[sources])) % len(left)],
        right[(sources + (diagonal & right_first[sources])) % len(left)],
        sources,
    )
