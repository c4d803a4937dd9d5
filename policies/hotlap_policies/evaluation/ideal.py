"""The lap of an ideal driver who knows the whole map: a yardstick that a car's rays cannot give."""

import numpy as np

from hotlap.arrays import Doubles
from hotlap.compiled import compiled
from hotlap.setting import Car
from hotlap.tracks.geometry import cross, following, interpolate, lengths, steps
from hotlap.tracks.track import Track

SPACING_M = 4.0
RELAXATIONS = 600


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
    offsets = _least_bending(centre, across, np.maximum(widths / 2 - car.radius_m, 0))
    return np.asarray(centre + offsets[:, None] * across)


def segment_times(line: Doubles, car: Car) -> Doubles:
    """Seconds from each point of a closed line to the next, on a flying lap at the grip's limit."""
    ahead = steps(line)
    behind = np.roll(ahead, 1, axis=0)
    spans = lengths(ahead)
    # Of the circle through each point and its two neighbours.
    bends = 2 * np.abs(cross(behind, ahead)) / (spans * lengths(behind) * lengths(ahead + behind))
    speeds = np.minimum(np.sqrt(car.grip_mps2 / np.maximum(bends, 1e-9)), car.top_speed_mps)
    _limit_change(speeds, bends, spans, car.grip_mps2, car.max_accel_mps2, 1)
    _limit_change(speeds, bends, spans, car.grip_mps2, car.max_brake_mps2, -1)
    return np.asarray(2 * spans / (speeds + following(speeds)))


def reference_lap_s(track: Track, car: Car) -> float:
    return float(segment_times(racing_line(track, car), car).sum())


@compiled
def _limit_change(
    speeds: Doubles, bends: Doubles, spans: Doubles, grip: float, most: float, way: int
) -> None:
    """Lowers speeds to what the grip left from cornering can reach. Braking is this backwards."""
    count, here = len(speeds), int(np.argmin(speeds))
    for _ in range(count):
        there = (here + way) % count
        sideways = speeds[here] ** 2 * bends[here]
        spare = min(np.sqrt(max(grip**2 - sideways**2, 0.0)), most)
        length = spans[here if way > 0 else there]
        speeds[there] = min(speeds[there], np.sqrt(speeds[here] ** 2 + 2 * spare * length))
        here = there


@compiled
def _least_bending(centre: Doubles, across: Doubles, room: Doubles) -> Doubles:
    """Offsets within ±room that minimise the squared second differences (Nesterov's descent)."""
    count = len(room)
    offsets, probe = np.zeros(count), np.zeros(count)
    points = np.empty_like(centre)
    for step in range(RELAXATIONS):
        for i in range(count):
            for axis in range(2):
                points[i, axis] = centre[i, axis] + probe[i] * across[i, axis]
        for i in range(count):
            slope = 0.0
            for axis in range(2):
                near = points[i - 1, axis] + points[i + 1 - count, axis]
                far = points[i - 2, axis] + points[i + 2 - count, axis]
                slope += (6 * points[i, axis] - 4 * near + far) * across[i, axis]
            # 16 is the largest gain of that stencil, so its inverse is the largest stable step.
            moved = min(max(probe[i] - slope / 16, -room[i]), room[i])
            probe[i] = moved + step / (step + 3) * (moved - offsets[i])
            offsets[i] = moved
    return offsets
