"""How a user may vary a track while loading it."""

from dataclasses import dataclass

from hotlap.errors import HotlapError

MODEL_WIDTH_M = 5.0  # a file whose median width is less is a scale model
FULL_WIDTH_M = 12.0  # the median width that a scale model is given
MAX_WIDTH_M = 1000.0
MAX_SCALE = 1e6


@dataclass(frozen=True)
class TrackOptions:
    width: float | None = None  # metres from wall to wall, in place of the track's own widths
    scale: float | None = None  # multiplies every length; by default only scale models grow
    reverse: bool = False
    mirror: bool = False

    def __post_init__(self) -> None:
        for name, most in (("width", MAX_WIDTH_M), ("scale", MAX_SCALE)):
            value = getattr(self, name)
            if value is not None and not 0 < value <= most:
                raise HotlapError(f"--{name} must be over 0 and at most {most:,.0f}, not {value}")


AS_IS = TrackOptions()
