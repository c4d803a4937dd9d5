"""A track dressed as a circuit: coloured shapes in the world, grouped into short stretches."""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from scipy.spatial import KDTree

from hotlap.arrays import Bools, Doubles
from hotlap.tracks.geometry import lengths
from hotlap.tracks.track import Track
from hotlap.wire.stream import Hello
from hotlap_client.view.canvas import Colour

CELL_M = 1.25
STRETCH_CELLS = 16
HALF = STRETCH_CELLS // 2
TRUE_TO_M = 0.06
KERB_RADIUS_M = 90.0  # tighter bends than this get kerbs
KERB_M, WALL_M, WALL_HEIGHT_M, VERGE_M = 0.9, 0.5, 0.9, 3.2
TREE_SPACING_M = 9.0
TREE_CLEARANCE_M = 9.0

ASPHALT = (58, 61, 69)
LINE = (226, 229, 234)
DASH = (118, 122, 131)
KERB_RED = (214, 54, 50)
VERGE = (188, 172, 128)
SHADOW = (36, 44, 44)
WALL_FACE = (106, 115, 131)
WALL_TOPS = ((208, 214, 224), (58, 108, 186))
CHEQUER = (22, 24, 29)


class Layer(IntEnum):
    VERGE = 0
    ROAD = 1
    PAINT = 2
    START_LINE = 3
    WALL_FACE = 4
    WALL_TOP = 5


class Shape(NamedTuple):
    layer: Layer
    colour: Colour
    corners: int  # how many of its stretch's points, which come in the order of the shapes


@dataclass(frozen=True)
class Stretch:
    points: Doubles  # (n, 3)
    shapes: list[Shape]
    raised: bool  # it is part of a bridge


Outline = tuple[Layer, Colour, Doubles]


class Circuit:
    def __init__(self, hello: Hello) -> None:
        track = Track("", np.array(hello.left), np.array(hello.right))
        count = STRETCH_CELLS * max(round(track.length_m / CELL_M / STRETCH_CELLS), 2)
        self._cell_m = track.length_m / count
        stations = np.arange(count) * self._cell_m
        self._left, self._right = (
            np.column_stack(
                [np.interp(stations, track.stations, np.append(a, a[0])) for a in wall.T]
            )
            for wall in (track.left, track.right)
        )
        self.centre = (self._left + self._right) / 2
        self.walls = np.vstack([self._left, self._right])
        self.start_line = np.array(hello.start_line)
        self._widths = lengths(self._right - self._left)
        self._across = (self._right - self._left) / self._widths[:, None]
        self.width_m = float(np.median(self._widths))
        self._start = int(
            np.argmin(
                lengths(self._left - self.start_line[0]) + lengths(self._right - self.start_line[1])
            )
        )
        self._kerbed = self._bends()

        nearby = KDTree(self.centre)
        over = self._bridges(nearby).reshape(-1, STRETCH_CELLS)
        self.stretches = [self._stretch(index, bool(up.any())) for index, up in enumerate(over)]
        self.has_bridge = bool(over.any())
        self.middles = np.array([stretch.points[:, :2].mean(axis=0) for stretch in self.stretches])
        self.radii = np.array(
            [
                lengths(stretch.points[:, :2] - middle).max() + WALL_HEIGHT_M
                for stretch, middle in zip(self.stretches, self.middles, strict=True)
            ]
        )
        self.trees = self._plant(nearby)  # x, y and radius

    def is_on_bridge(self, distance_m: float) -> bool:
        """For a car that has come this far from the start, or is about to be on one."""
        cell = self._start + round(distance_m / self._cell_m)
        return any(
            self.stretches[(cell + step) % len(self.centre) // STRETCH_CELLS].raised
            for step in (-4, 4)
        )

    def _bends(self) -> Bools:
        along = np.roll(self.centre, -1, axis=0) - self.centre
        heading = along[:, 0] + 1j * along[:, 1]
        turn = np.angle(heading * np.roll(heading, 1).conj())
        curvature = np.abs(uniform_filter1d(turn, 9, mode="wrap")) / self._cell_m
        return np.asarray(maximum_filter1d(curvature > 1 / KERB_RADIUS_M, 9, mode="wrap"))

    def _bridges(self, nearby: KDTree) -> Bools:
        """Where the road crosses itself, the later part goes over."""
        count, widths = len(self.centre), self._widths
        first, second = nearby.query_pairs(widths.max(), output_type="ndarray").T
        reach = (widths[first] + widths[second]) / 2
        apart_m = np.minimum(second - first, count - second + first) * self._cell_m
        overlap = lengths(self.centre[first] - self.centre[second]) < 0.8 * reach
        over = np.zeros(count, bool)
        over[second[overlap & (apart_m > 4 * reach)]] = True
        return np.asarray(maximum_filter1d(over, 13, mode="wrap"))

    def _plant(self, nearby: KDTree) -> Doubles:
        random = np.random.default_rng(0)
        count = round(2 * len(self.centre) * self._cell_m / TREE_SPACING_M)
        cells = random.integers(len(self.centre), size=count)
        clear_m = self._widths.max() / 2 + TREE_CLEARANCE_M
        out_m = (clear_m + random.exponential(16, count)) * random.choice([-1, 1], count)
        spots = self.centre[cells] + self._across[cells] * out_m[:, None]
        trees = np.column_stack([spots, random.uniform(1.8, 3.3, count)])
        return np.asarray(trees[nearby.query(spots)[0] > clear_m])

    def _stretch(self, index: int, raised: bool) -> Stretch:
        outlines = list(self._outlines(index, raised))
        if self._start // STRETCH_CELLS == index:
            outlines += self._chequer()
        shapes = [Shape(layer, colour, len(points)) for layer, colour, points in outlines]
        return Stretch(np.vstack([points for *_, points in outlines]), shapes, raised)

    def _outlines(self, index: int, raised: bool) -> Iterator[Outline]:
        gates = (index * STRETCH_CELLS + np.arange(STRETCH_CELLS + 1)) % len(self.centre)
        across = np.pad(self._across[gates], ((0, 0), (0, 1)))
        left, right = (np.pad(wall[gates], ((0, 0), (0, 1))) for wall in (self._left, self._right))
        up = np.array([0, 0, WALL_HEIGHT_M])

        step = _longest_step(np.stack([left, right], axis=1))
        colour, verge_m = (SHADOW, 1.4) if raised else (VERGE, VERGE_M)
        yield Layer.ROAD, ASPHALT, _strip(left, right, step)
        middle = (left + right) / 2
        for cell in (0, HALF):
            yield (
                Layer.PAINT,
                DASH,
                _strip(middle - 0.1 * across, middle + 0.1 * across, 3, cell, 3),
            )
        for wall, out in ((left, -across), (right, across)):
            kerb, back, kerbed = wall - KERB_M * out, wall + WALL_M * out, self._kerbed[gates]
            yield Layer.VERGE, colour, _strip(wall - 0.3 * out, wall + verge_m * out, step)
            yield Layer.PAINT, LINE, _strip(wall if kerbed.all() else kerb + 0.16 * out, kerb, step)
            for cell in range(0, STRETCH_CELLS, 2):
                red = cell % 4 > 0
                if kerbed[cell] and (red or not kerbed.all()):
                    block = _strip(wall, kerb, min(step, 2), cell, 2)
                    yield Layer.PAINT, KERB_RED if red else LINE, block
            yield Layer.WALL_FACE, WALL_FACE, _strip(wall, wall + up, step)
            yield Layer.WALL_FACE, WALL_FACE, _strip(back, back + up, step)
            for cell, top in zip((0, HALF), WALL_TOPS, strict=True):
                yield Layer.WALL_TOP, top, _strip(wall + up, back + up, step, cell, HALF)

    def _chequer(self) -> Iterator[Outline]:
        left, right = self.start_line
        squares = max(round(float(np.hypot(*(right - left))) / 0.9), 2)
        across = np.append(right - left, 0) / squares
        along = np.array([-across[1], across[0], 0])
        for row in range(3):
            for column in range(squares):
                corner = np.append(left, 0) + column * across + row * along
                square = np.array(
                    [corner, corner + across, corner + across + along, corner + along]
                )
                yield Layer.START_LINE, CHEQUER if (row + column) % 2 else LINE, square


def _longest_step(gates: Doubles) -> int:
    """How many cells one straight edge can span here. Drawing costs by the corner."""
    for step in (HALF, HALF // 2, HALF // 4):
        chords = (gates[:-step:step] + gates[step::step]) / 2
        if np.abs(chords - gates[step // 2 :: step]).max() < TRUE_TO_M:
            return step
    return 1


def _strip(
    one: Doubles, other: Doubles, step: int, first: int = 0, cells: int = STRETCH_CELLS
) -> Doubles:
    part = slice(first, first + cells + 1, step)
    return np.concatenate([one[part], other[part][::-1]])
