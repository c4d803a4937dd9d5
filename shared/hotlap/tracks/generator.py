"""Seeded circuits: random corners joined by straights whose lengths close the loop."""

import numpy as np
from numpy.random import Generator

from hotlap.arrays import Doubles
from hotlap.errors import HotlapError
from hotlap.tracks.builder import build_track
from hotlap.tracks.corners import CORNERS, Arc, hairpin
from hotlap.tracks.geometry import stations_of
from hotlap.tracks.track import Track

CORNER_COUNT = (7, 11)
WIDTH_M = (7.0, 16.0)
STRAIGHT_M = (8.0, 700.0)
MIN_MAIN_STRAIGHT_M = 160.0
START_SHARE = 0.3  # of the main straight lies behind the start line
INNER_RADIUS_M = 1.5  # the road narrows for a tight corner, to leave its inner wall this radius
WIDTH_SLOPE = 0.05  # metres of width per metre of road, into and out of such a corner
VERGE_M = 2.0  # between neighbouring stretches of road
MAX_CELL_M = 8.0
SAGITTA_M = 0.06  # how far a cell's straight side may cut inside the arc that it stands for


def generate_track(seed: int) -> Track:
    """The circuit `random:SEED`. Its main straight holds the start line and ends in a hairpin."""
    if seed < 0:
        raise HotlapError(f"a track's seed must be 0 or more, not {seed}")
    rng = np.random.default_rng(seed)
    while True:  # about one draw in 17 both closes and keeps clear of itself
        pieces = _draw_pieces(rng)
        if pieces is None:
            continue
        centre, curvatures = _trace(*pieces)
        stations = stations_of(centre)
        widths = _draw_widths(rng, stations, curvatures)
        if _keeps_clear(centre, stations, widths):
            centre[:, 1] *= rng.choice([-1, 1])
            return build_track(f"random:{seed}", centre, widths / 2, widths / 2)


def _draw_corners(rng: Generator) -> list[list[Arc]]:
    """Corners that together turn once to the left."""
    kinds, weights = list(CORNERS), np.array(list(CORNERS.values()))
    while True:
        count = rng.integers(*CORNER_COUNT, endpoint=True)
        drawn = rng.choice(len(kinds), count - 1, p=weights / weights.sum())
        corners = [hairpin(rng), *(kinds[kind](rng) for kind in drawn)]
        totals = np.array([sum(arc.degrees for arc in corner) for corner in corners])
        choices = rng.choice([-1, 1], (32, count), p=[0.35, 0.65])
        signs = choices[np.abs(choices @ totals - 360).argmin()]
        # Left turns grow and right turns shrink by this share, or the reverse.
        stretch = (360 - signs @ totals) / sum(abs(a.degrees) for c in corners for a in c)
        if abs(stretch) < 0.05:
            return [
                [Arc(sign * turn + stretch * abs(turn), radius) for turn, radius in corner]
                for sign, corner in zip(signs, corners, strict=True)
            ]


def _draw_pieces(rng: Generator) -> tuple[Doubles, Doubles] | None:
    """The length and curvature of each piece of a closed lap, or None if it will not close."""
    pieces = []
    for corner in _draw_corners(rng):
        straight = rng.uniform(180, 450) if rng.random() < 0.2 else rng.uniform(15, 140)
        pieces.append((straight, 0.0))
        pieces += [(np.radians(abs(turn)) * r, np.sign(turn) / r) for turn, r in corner]
    spans, curvatures = np.array(pieces).T
    spans[0] = rng.uniform(200, 600)

    # Of all the changes to the straights that close the gap, take the least, in proportion.
    chords = _chords(spans, curvatures)
    straights = curvatures == 0
    directions = chords[straights] / spans[straights, None]
    give = directions * spans[straights, None] ** 2
    spans[straights] -= give @ np.linalg.solve(directions.T @ give, chords.sum(axis=0))
    shortest, longest = spans[straights].min(), spans[straights].max()
    if shortest < STRAIGHT_M[0] or longest > STRAIGHT_M[1] or spans[0] < MIN_MAIN_STRAIGHT_M:
        return None
    behind_start = START_SHARE * spans[0]
    spans[0] -= behind_start
    return np.append(spans, behind_start), np.append(curvatures, 0.0)


def _chords(spans: Doubles, curvatures: Doubles) -> Doubles:
    """From start to end of each piece, when they are laid end to end heading along x."""
    angles = spans * curvatures
    headings = np.cumsum(angles) - angles / 2
    reach = spans * np.sinc(angles / (2 * np.pi))
    return np.column_stack([reach * np.cos(headings), reach * np.sin(headings)])


def _trace(spans: Doubles, curvatures: Doubles) -> tuple[Doubles, Doubles]:
    """Points along the pieces, as few as their shape needs, and the curvature at each."""
    cell = np.minimum(np.sqrt(8 * SAGITTA_M / np.maximum(np.abs(curvatures), 1e-9)), MAX_CELL_M)
    counts = np.ceil(spans / cell).astype(np.int64)
    curvatures = np.repeat(curvatures, counts)
    chords = _chords(np.repeat(spans / counts, counts), curvatures)
    sharpness = np.maximum(np.abs(curvatures), np.roll(np.abs(curvatures), 1))
    return np.cumsum(chords, axis=0) - chords, sharpness


def _draw_widths(rng: Generator, stations: Doubles, curvatures: Doubles) -> Doubles:
    """A width of the circuit's own, with slow waves on it, and narrower where corners need it."""
    at, lap = stations[:-1], stations[-1]
    phases = 2 * np.pi * (np.outer(at / lap, rng.integers(1, 9, size=3)) + rng.random(3))
    widths = rng.uniform(8, 15) + np.sin(phases) @ rng.uniform(0.3, 1.2, size=3)
    widths = np.clip(widths, *WIDTH_M)
    widest = 2 * (1 / np.maximum(curvatures, 1e-9) - INNER_RADIUS_M)
    tight = widest < WIDTH_M[1]
    apart = np.abs(at[:, None] - at[tight])
    funnels = widest[tight] + WIDTH_SLOPE * np.minimum(apart, lap - apart)
    return np.asarray(np.minimum(widths, funnels.min(axis=1, initial=np.inf)))


def _keeps_clear(centre: Doubles, stations: Doubles, widths: Doubles) -> bool:
    """Whether points that are close on the ground are also close along the road."""
    x, y = centre.T
    a, b = np.nonzero(np.abs(x[:, None] - x) < WIDTH_M[1] + VERGE_M)
    needed = (widths[a] + widths[b]) / 2 + VERGE_M
    close = (x[a] - x[b]) ** 2 + (y[a] - y[b]) ** 2 < needed**2
    along = np.abs(stations[a] - stations[b])
    return not (close & (np.minimum(along, stations[-1] - along) > 2 * needed)).any()
