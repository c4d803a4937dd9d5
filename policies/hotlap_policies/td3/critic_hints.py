"""What the map says about where a car is: hints for the critics, and the reference lap's clock.

Two corners that look alike to seven rays can end very differently. A critic that saw only the rays
would take that difference for noise, and it would drown the small effect of one action.
"""

from collections.abc import Sequence

import numpy as np

from hotlap.arrays import Doubles, Floats, Ints
from hotlap.compiled import compiled, inlined
from hotlap.physics.layout import Records
from hotlap.setting import Car
from hotlap.tracks.geometry import following, lengths, steps, turns
from hotlap.tracks.track import Track
from hotlap_policies.evaluation.ideal import SPACING_M, even_gates, racing_line
from hotlap_policies.racing_line import segment_times

# In rows of the table ahead of the car. The hints give the road's turn between each two of these,
# then the car's offset and heading, the width, and the reference speed here and at two more spots.
TURN_EDGES = (0.0, 1.5, 3.0, 5.0, 7.5, 11.0, 15.0, 20.0, 26.0)
SPEED_SPOTS = (5.0, 12.0)
HINT_SIGNS = [-1] * (len(TURN_EDGES) - 1) + [-1, -1, 1, 1] + [1] * len(SPEED_SPOTS)  # in a mirror
HINTS = len(HINT_SIGNS)

_ROW = np.dtype([(name, "f8") for name in ("clock", "turned", "dx", "dy", "width", "speed")])
_OVERLAP = int(TURN_EDGES[-1]) + 2  # rows repeated after a lap, so that looking ahead never wraps


class CriticHints:
    def __init__(self, tracks: Sequence[Track], car: Car) -> None:
        tables = [_table(track, car) for track in tracks]
        self._table = np.concatenate(tables)
        self._firsts = np.cumsum([0, *map(len, tables)])
        self._lengths_m = np.array([track.length_m for track in tracks])
        self.laps_s: Doubles = np.array([table["clock"][-_OVERLAP] for table in tables])
        self._top_speed_mps = car.top_speed_mps

    def look(self, cars: Records, tracks: Ints) -> tuple[Floats, Doubles]:
        """Each car's hints, and the time at which the reference lap passes the car's station."""
        return _look(cars, tracks, self._table, self._firsts, self._lengths_m, self._top_speed_mps)

    def speed_mps(self, track: int, station_m: float) -> float:
        rows = self._firsts[track + 1] - self._firsts[track] - _OVERLAP
        row = self._firsts[track] + int(station_m / self._lengths_m[track] * rows)
        return float(self._table["speed"][row]) * self._top_speed_mps


def _table(track: Track, car: Car) -> Records:
    """A row for about every `SPACING_M` of the centre line."""
    left, right = even_gates(track)
    centre, line = (left + right) / 2, racing_line(track, car)
    times = segment_times(line, car)
    course = following(centre) - np.roll(centre, 1, axis=0)
    rightward = -(turns(centre) + following(turns(centre))) / 2
    rows = np.arange(len(centre) + _OVERLAP) % len(centre)
    table = np.column_stack(
        [
            np.cumsum(times[rows]) - times[rows],
            np.cumsum(rightward[rows]) - rightward[rows],
            (course / lengths(course)[:, None])[rows],
            lengths(right - left)[rows] / SPACING_M,
            (lengths(steps(line)) / times)[rows] / car.top_speed_mps,
        ]
    )
    return np.ascontiguousarray(table).view(_ROW)[:, 0]


@inlined
def _read(column: Doubles, at: float) -> float:
    row = int(at)
    return float(column[row] + (at - row) * (column[row + 1] - column[row]))


@compiled
def _look(
    cars: Records, tracks: Ints, table: Records, firsts: Ints, lengths_m: Doubles, top_speed: float
) -> tuple[Floats, Doubles]:
    hints, clocks = np.empty((len(cars), HINTS), np.float32), np.empty(len(cars))
    count = len(TURN_EDGES) - 1
    clock, turned, width, speed = table.clock, table.turned, table.width, table.speed
    dx, dy = table.dx, table.dy
    for index in range(len(cars)):
        car, track, hint = cars[index], tracks[index], hints[index]
        share = min(max((car.progress - car.origin) / lengths_m[track], 0.0), 1.0)
        at = firsts[track] + share * (firsts[track + 1] - firsts[track] - _OVERLAP)
        clocks[index] = _read(clock, at)
        # The factors bring each hint to a spread of about 1.
        for edge in range(count):
            near, far = at + TURN_EDGES[edge], at + TURN_EDGES[edge + 1]
            hint[edge] = 1.5 * (_read(turned, far) - _read(turned, near))
        hint[count] = 3 * car.lateral
        hint[count + 1] = 3 * (car.hx * _read(dy, at) - car.hy * _read(dx, at))
        hint[count + 2] = 1.3 * (_read(width, at) - 2.75)
        hint[count + 3] = 6.5 * (_read(speed, at) - car.speed / top_speed)
        for spot in range(len(SPEED_SPOTS)):
            hint[count + 4 + spot] = 4 * (_read(speed, at + SPEED_SPOTS[spot]) - 0.7)
    return hints, clocks
