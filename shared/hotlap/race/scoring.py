"""Laps, finishes and positions, from the cars' progress alone."""

from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from hotlap.setting import TICK_RATE

Status: TypeAlias = Literal["running", "finished", "retired"]
_RANK = {"running": 1, "retired": 2}


def crossing_s(tick: int, before_m: float, after_m: float, line_m: float) -> float:
    """When a car crossed a line, which it did in the step from `tick` to the next."""
    return (tick + (line_m - before_m) / (after_m - before_m)) / TICK_RATE


@dataclass(slots=True)
class Score:
    """One car's race. It stands still once the car has finished or retired."""

    distance_m: float = 0.0
    status: Status = "running"
    laps_s: list[float] = field(default_factory=list)
    lap_began_s: float = 0.0  # race time at the end of the latest lap
    crashes: int = 0
    contacts: int = 0

    @property
    def time_s(self) -> float | None:
        return self.lap_began_s if self.status == "finished" else None

    def advance(self, tick: int, progress_m: float, lap_m: float, laps: int) -> None:
        """Takes the progress after the step from `tick`.

        Progress is signed and each line is further on than the last, so neither rocking over the
        line nor driving backwards gains a lap.
        """
        line_m = (len(self.laps_s) + 1) * lap_m
        if progress_m >= line_m:
            crossed_s = crossing_s(tick, self.distance_m, progress_m, line_m)
            self.laps_s.append(crossed_s - self.lap_began_s)
            self.lap_began_s = crossed_s
            if len(self.laps_s) == laps:
                self.status, progress_m = "finished", line_m
        self.distance_m = progress_m


def positions(scores: list[Score]) -> list[int]:
    """Finishers by time, then running and then retired cars by distance. A dead heat is shared."""
    keys = [
        (0, s.lap_began_s) if s.status == "finished" else (_RANK[s.status], -s.distance_m)
        for s in scores
    ]
    ranked = sorted(keys)
    return [ranked.index(key) + 1 for key in keys]
