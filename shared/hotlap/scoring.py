"""Laps, finishes and positions, from the cars' progress alone."""

import operator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from hotlap.setting import TICK_RATE

Status: TypeAlias = Literal["running", "finished", "retired"]


def crossing_s(tick: int, before_m: float, after_m: float, line_m: float) -> float:
    """When a car crossed a line, which it did in the step from `tick` to the next."""
    return (tick + (line_m - before_m) / (after_m - before_m)) / TICK_RATE


@dataclass(slots=True)
class Score:
    """One car's race. It stands still once the car has finished or retired."""

    distance_m: float = 0.0
    status: Status = "running"
    crossings_s: list[float] = field(default_factory=list)  # race time at the end of each lap
    crashes: int = 0
    contacts: int = 0

    @property
    def laps_s(self) -> list[float]:
        return list(map(operator.sub, self.crossings_s, [0.0, *self.crossings_s]))

    @property
    def time_s(self) -> float | None:
        return self.crossings_s[-1] if self.status == "finished" else None

    def advance(self, tick: int, progress_m: float, lap_m: float, laps: int) -> None:
        """Takes the progress after the step from `tick`.

        Progress is signed and each line is further on than the last, so neither rocking over the
        line nor driving backwards gains a lap.
        """
        line_m = (len(self.crossings_s) + 1) * lap_m
        if progress_m >= line_m:
            self.crossings_s.append(crossing_s(tick, self.distance_m, progress_m, line_m))
            if len(self.crossings_s) == laps:
                self.status, progress_m = "finished", line_m
        self.distance_m = progress_m


def positions(scores: list[Score]) -> list[int]:
    """Finishers by time, then running and then retired cars by distance. A dead heat is shared."""
    order = ("finished", "running", "retired")
    keys = [(order.index(s.status), s.time_s or -s.distance_m) for s in scores]
    ranked = sorted(keys)
    return [ranked.index(key) + 1 for key in keys]
