"""The lap of an ideal driver who knows the whole map: a yardstick that a car's rays cannot give."""

import numpy as np

from hotlap.arrays import Doubles
from hotlap.setting import Car
from hotlap.tracks.geometry import interpolate, lengths
from hotlap.tracks.track import Track
from hotlap_policies.racing_line import LeastBending, segment_times

SPACING_M = 4.0


def even_gates(track: Track) -> tuple[Doubles, Doubles]:
    """The left and right wall at equal steps of about `SPACING_M` along the centre line."""
    count = max(round(track.length_m / SPACING_M), 8)
    at = np.linspace(0, track.length_m, count, endpoint=False)
    return interpolate(track.left, track.stations, at), interpolate(track.right, track.stations, at)


def racing_line(track: Track, car: Car) -> Doubles:
    """The line that bends least while the car stays clear of the walls, at `even_gates`."""
    left, right = even_gates(track)
    centre, widths = (left + right) / 2, lengths(right - left)
    across = (right - left) / widths[:, None]
    room = np.maximum(widths / 2 - car.radius_m, 0)
    bending = LeastBending(centre, across, -room, room)
    bending.relax()
    return bending.line


def reference_lap_s(track: Track, car: Car) -> float:
    return float(segment_times(racing_line(track, car), car).sum())
