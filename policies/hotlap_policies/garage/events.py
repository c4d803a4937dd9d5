"""What a running job tells the garage, besides its product."""

from typing import NamedTuple

from hotlap.wire.garage import CurvePoint


class Progress(NamedTuple):
    share: float
    point: CurvePoint | None = None


class SavedReplay(NamedTuple):
    id: str
    content: bytes
