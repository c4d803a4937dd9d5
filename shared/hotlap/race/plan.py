"""All that is settled about a race before it starts."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from hotlap.errors import HotlapError
from hotlap.latency.budget import MAX_BUDGET_MS, MIN_BUDGET_MS, Budget
from hotlap.physics.starts import Start, grid, seeded_start
from hotlap.setting import DEFAULT_SETTING, TICK_RATE, Setting
from hotlap.toml_file import Strict
from hotlap.tracks.track import Track

MAX_CARS = 64
MAX_LAPS = 200
MAX_RACE_S = 2 * 3600
SLOWEST_MPS = 5.0  # with no time limit given, a race waits for cars that average this
SPARE_S = 30.0

BudgetMs = Annotated[float, Field(ge=MIN_BUDGET_MS, le=MAX_BUDGET_MS)]


class Entry(Strict):
    name: str
    budget_ms: BudgetMs | None  # None for a person, who has no budget
    throttle_cap: Annotated[float, Field(gt=0, le=1)] = 1.0
    model_sha256: str | None = None
    corrected: bool = False  # a policy drives, but a person may take the wheel

    @property
    def is_human(self) -> bool:
        return self.budget_ms is None

    @property
    def turn_ticks(self) -> int:
        return 1 if self.budget_ms is None else Budget(self.budget_ms).turn_ticks


@dataclass(frozen=True)
class RacePlan:
    track: Track
    entries: tuple[Entry, ...]
    laps: int = 1
    seed: int = 0
    time_limit_s: float | None = None
    contact: bool = False
    setting: Setting = DEFAULT_SETTING

    def __post_init__(self) -> None:
        if not 1 <= len(self.entries) <= MAX_CARS:
            raise HotlapError(f"a race takes 1 to {MAX_CARS} cars, not {len(self.entries)}")
        if not 1 <= self.laps <= MAX_LAPS:
            raise HotlapError(f"a race has 1 to {MAX_LAPS} laps, not {self.laps}")
        if self.time_limit_s is not None and not 0 < self.time_limit_s <= MAX_RACE_S:
            raise HotlapError(
                f"a time limit must be above 0 and at most {MAX_RACE_S} s, "
                f"not {self.time_limit_s:g}"
            )
        if self.starts()[-1].behind_m > self.track.length_m / 2:
            raise HotlapError(f"{self.track.name} is too short for a grid of {len(self.entries)}")

    @property
    def limit_ticks(self) -> int:
        return max(round((self.time_limit_s or patience_s(self.track, self.laps)) * TICK_RATE), 1)

    def starts(self) -> list[Start]:
        start = seeded_start(self.track, self.seed)
        cars = len(self.entries)
        return grid(start.line_m, cars) if self.contact else [start] * cars


def patience_s(track: Track, laps: int) -> float:
    """The time limit of a race that is given none."""
    return min(SPARE_S + laps * track.length_m / SLOWEST_MPS, MAX_RACE_S)


def distinct(names: Iterable[str]) -> list[str]:
    """The names, with a number added to each repeat."""
    taken: list[str] = []
    for name in names:
        candidate, number = name, 1
        while candidate in taken:
            number += 1
            candidate = f"{name} {number}"
        taken.append(candidate)
    return taken
