"""Mends walls that run backwards, until every cell between them is convex."""

import numpy as np

from hotlap.arrays import Bools, Doubles, Ints
from hotlap.tracks.geometry import crossing_shares, following, lengths, steps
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
    cell_lengths = lengths(steps((left + right) / 2))
    widths = lengths(right - left)
    for wall in (left, right):
        _cut_loops(wall, runs_backwards(wall, right - left), cell_lengths, widths)
    for _ in range(MAX_ROUNDS):
        left_first, right_first = _diagonals(left, right)
        stuck = ~(left_first | right_first)
        backwards = [stuck & runs_backwards(wall, right - left) for wall in (left, right)]
        if not np.any(backwards):
            break
        left, right = _pool(left, backwards[0]), _pool(right, backwards[1])
    return _into_convex_cells(left, right)


def _cut_loops(wall: Doubles, backwards: Bools, cell_lengths: Doubles, widths: Doubles) -> None:
    """Collapses each loop that a fold ties in the wall to the point where the wall crosses."""
    count = len(wall)
    nearby = np.arange(min(MAX_REACH_CELLS, count // 2))
    for cell in np.flatnonzero(backwards):
        if (wall[cell] == wall[(cell + 1) % count]).all():
            continue  # inside a loop that is already cut
        reach = FOLD_REACH_WIDTHS * widths[cell]
        behind, ahead = (
            _within(reach, (cell + way * nearby) % count, cell_lengths) for way in (-1, 1)
        )
        step_in = wall[(behind + 1) % count] - wall[behind]
        step_out = wall[(ahead + 1) % count] - wall[ahead]
        shares = crossing_shares(wall[behind, None], step_in[:, None], wall[ahead], step_out)
        shares[:2, :1] = shares[:1, :2] = np.nan  # neighbouring steps always touch
        firsts, lasts = np.nonzero(~np.isnan(shares))
        if len(firsts):
            points = wall[behind[firsts]] + shares[firsts, lasts, None] * step_in[firsts]
            # Loops may nest. Cut the outermost of those that belong to this bend.
            spans = firsts + lasts
            near = lengths(points - points[spans.argmin()]) <= widths[cell]
            cut = np.where(near, spans, -1).argmax()
            wall[(cell + np.arange(-firsts[cut], lasts[cut]) + 1) % count] = points[cut]


def _within(reach: float, cells: Ints, cell_lengths: Doubles) -> Ints:
    """Those of a run of cells that begin within `reach` of the end of the first."""
    return cells[: 2 + np.searchsorted(np.cumsum(cell_lengths[cells[1:]]), reach)]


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
