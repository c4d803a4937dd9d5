"""A built track: the only form of a track that the physics sees."""

from dataclasses import dataclass
from functools import cached_property

from hotlap.arrays import Doubles
from hotlap.tracks.geometry import lengths, stations_of


@dataclass(frozen=True, eq=False)
class Track:
    """A closed corridor, in metres with y up.

    Gate i runs from `left[i]` to `right[i]`, as a driver sees them, and gate 0 is the start line.
    Cell i lies between gates i and i + 1, and the last cell closes the loop. Every cell is convex;
    where a wall point repeats, it is a triangle.
    """

    name: str
    left: Doubles  # (gates, 2)
    right: Doubles  # (gates, 2)
    scale: float = 1.0  # what the source's coordinates were multiplied by
    notes: tuple[str, ...] = ()  # what was assumed about the source, and what was mended

    @cached_property
    def centre(self) -> Doubles:
        return (self.left + self.right) / 2

    @cached_property
    def widths(self) -> Doubles:
        return lengths(self.left - self.right)

    @cached_property
    def stations(self) -> Doubles:
        """Distance along the centre line to each gate, and last to gate 0 again."""
        return stations_of(self.centre)

    @property
    def length_m(self) -> float:
        return float(self.stations[-1])
