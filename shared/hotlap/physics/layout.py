"""The records that the kernel works on. Lengths are in metres, times in seconds."""

import weakref
from typing import Any, TypeAlias

import numpy as np

from hotlap.setting import Car, Setting
from hotlap.tracks.track import Track

# NumPy's types cannot describe the fields of a record, so these names are for the reader.
Record: TypeAlias = Any
Records: TypeAlias = Any

PARAMETERS = np.dtype([(name, "f8") for name in (*Car.model_fields, "ray_range_m")])

# A track is a run of gates, with its first gate repeated at the end. Cell i is between gates i
# and i + 1. `station` is the distance along the centre line.
GATE = np.dtype([(name, "f8") for name in ("lx", "ly", "rx", "ry", "width", "station")])

CAR = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("hx", "f8"),  # heading, as a unit vector
        ("hy", "f8"),
        ("speed", "f8"),
        ("steering", "f8"),
        ("progress", "f8"),  # signed distance along the track from the race's start line
        ("origin", "f8"),  # progress at gate 0 of the present lap
        ("lateral", "f8"),  # offset from the middle over the width; right is positive
        ("mark", "f8"),  # progress when the car last made headway
        ("from_x", "f8"),  # position before this tick
        ("from_y", "f8"),
        ("push_x", "f8"),  # what contact with other cars does in this tick
        ("push_y", "f8"),
        ("slowing", "f8"),
        ("cell", "i4"),
        ("first", "i4"),  # first and last cell of the car's track
        ("last", "i4"),
        ("behind", "i4"),  # how many further cells the disc reaches
        ("ahead", "i4"),
        ("stuck_ticks", "i4"),
        ("wrong_way_ticks", "i4"),
        ("crashes", "i4"),
        ("contacts", "i4"),
        ("rescues", "i4"),
        ("touching", "?"),  # a wall
        ("bumping", "?"),  # another car
        ("solid", "?"),  # whether others in its heat can see and hit it
    ],
    align=True,
)


def parameters_of(setting: Setting) -> Records:
    """One record."""
    return np.array([(*setting.car.model_dump().values(), setting.sensors.ray_range_m)], PARAMETERS)


_gates: weakref.WeakKeyDictionary[Track, Records] = weakref.WeakKeyDictionary()


def gates_of(track: Track) -> Records:
    """Made once for a track, and shared by all its races."""
    if track not in _gates:
        _gates[track] = _lay_out(track)
    return _gates[track]


def _lay_out(track: Track) -> Records:
    walls = np.column_stack([track.left, track.right, track.widths])
    rows = np.column_stack([np.vstack([walls, walls[:1]]), track.stations])
    return np.ascontiguousarray(rows, dtype=np.float64).view(GATE)[:, 0]
