"""Seeded tracks with what tidy circuits lack, and surveyed or hand-drawn ones often have.

Their inner walls come to a point, tight corners follow each other at once, the width jumps, and
the line may be a coarse polyline.
"""

import contextlib

import numpy as np
from numpy.random import Generator

from hotlap.arrays import Doubles
from hotlap.errors import HotlapError
from hotlap.tracks.builder import build_track
from hotlap.tracks.generator import generate_track
from hotlap.tracks.geometry import interpolate, lengths, stations_of, steps, turns
from hotlap.tracks.track import Track

WIDTH_M = (10.0, 15.0)  # in less, the default car could not turn round a point
SHARPEST = np.radians(155)  # at one vertex
SHRINK = (0.3, 0.7)
STEP_M = 2.0
WIDTH_JUMP = (0.8, 1.6)
# The outer wall of a U-turn keeps this radius. The default car's edge needs 6.3 m.
OUTER_RADIUS_M = 9.0


def hard_track(seed: int) -> Track:
    """The track `hard:SEED`: a polygon for an even seed, and else a circuit that has shrunk."""
    rng = np.random.default_rng([seed, 1])
    while True:
        width = rng.uniform(*WIDTH_M)
        line = _shrunk(rng) if seed % 2 else _polygon(rng, width)
        if line is None:
            continue
        line = _resampled(line, rng)
        widths = _with_jumps(rng, stations_of(line), width)
        with contextlib.suppress(HotlapError):
            track = build_track(f"hard:{seed}", line * [rng.choice([-1, 1]), 1], *[widths / 2] * 2)
            if _has_room_to_turn(track):
                return track


def _polygon(rng: Generator, width: float) -> Doubles | None:
    """A star of uneven points, whose corners are rounded a little or not at all."""
    count = rng.integers(7, 16)
    angles = 2 * np.pi * (np.arange(count) + rng.uniform(-0.35, 0.35, count)) / count
    reach = rng.uniform(45, 150) * rng.uniform(0.3, 1.3, count)
    reach[0] *= rng.uniform(1, 2.5)  # a spike
    corners = reach[:, None] * np.c_[np.cos(angles), np.sin(angles)] * [rng.uniform(1, 2), 1]
    bends = np.abs(turns(corners))
    # The point of the inner wall lies this far along each side from its corner.
    inset = width / 2 * np.tan(bends / 2)
    if bends.max() > SHARPEST or (lengths(steps(corners)) < inset + np.roll(inset, -1)).any():
        return None
    stations = stations_of(corners)
    at = np.union1d(stations[:-1], np.arange(STEP_M / 2, stations[-1], STEP_M))
    blur = rng.choice([0, 0.5, 1]) * width * np.linspace(-1, 1, 9)
    return np.asarray(np.mean([interpolate(corners, stations, at + by) for by in blur], axis=0))


def _shrunk(rng: Generator) -> Doubles:
    return generate_track(int(rng.integers(2**32, 2**33))).centre * rng.uniform(*SHRINK)


def _resampled(line: Doubles, rng: Generator) -> Doubles:
    stations, step = stations_of(line), rng.choice([1, 1, 2, 5, 10]) * STEP_M
    at = np.linspace(0, stations[-1], round(stations[-1] / step), endpoint=False)
    return interpolate(line, stations, at + rng.uniform(0, stations[-1]))


def _with_jumps(rng: Generator, stations: Doubles, width: float) -> Doubles:
    widths = np.full(len(stations) - 1, width)
    for _ in range(rng.choice([0, 0, 2, 5])):
        within = (stations[:-1] - rng.uniform(0, stations[-1])) % stations[-1] < rng.uniform(20, 90)
        widths[within] = width * rng.uniform(*WIDTH_JUMP)
    return widths


def _has_room_to_turn(track: Track) -> bool:
    """Whether the outer wall is long enough wherever the road turns right round."""
    gates = np.tile(track.right - track.left, (2, 1))
    turned = np.unwrap(np.arctan2(gates[:, 1], gates[:, 0]))
    for wall, way in ((track.right, 1), (track.left, -1)):
        along = stations_of(np.tile(wall, (2, 1)))[:-1]
        ends = np.interp(along + np.pi * OUTER_RADIUS_M, along, turned)
        if (way * (ends - turned) > np.pi).any():
            return False
    return True
