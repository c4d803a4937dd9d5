"""Where cars start."""

from typing import NamedTuple

import numpy as np

from hotlap.errors import HotlapError
from hotlap.tracks.track import Track

MAX_SEED = 2**32 - 1
MAX_OFFSET = 0.5
MAX_SLANT = 0.2  # about 11 degrees
GRID_GAP_M = 6.0
GRID_OFFSET = 0.5


class Start(NamedTuple):
    line_m: float = 0.0  # where along the track the laps begin and end
    offset: float = 0.0  # from -1 (at the left wall) to 1 (at the right wall)
    slant: float = 0.0  # tangent of the angle to the centre line; right is positive
    behind_m: float = 0.0  # distance short of the line
    speed_mps: float = 0.0


def seeded_start(track: Track, seed: int) -> Start:
    """A standing start anywhere on the lap. Seed 0 is the middle of the start line."""
    if not 0 <= seed <= MAX_SEED:
        raise HotlapError(f"a seed must be 0 to {MAX_SEED}, not {seed}")
    if seed == 0:
        return Start()
    spot, offset, slant = np.random.default_rng(seed).random(3).tolist()
    return Start(spot * track.length_m, MAX_OFFSET * (2 * offset - 1), MAX_SLANT * (2 * slant - 1))


def grid(line_m: float, cars: int) -> list[Start]:
    """Two staggered columns behind a line, for cars that can touch. The first slot leads."""
    return [
        Start(line_m, GRID_OFFSET if slot % 2 else -GRID_OFFSET, 0.0, slot * GRID_GAP_M)
        for slot in range(cars)
    ]
