"""Replay files: an action log, the record of its turns, and the result that it must lead to."""

from dataclasses import dataclass
from pathlib import Path
from typing import IO, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from hotlap.arrays import Floats
from hotlap.errors import HotlapError
from hotlap.files.action_log import ActionLog, LogHeader
from hotlap.files.archive import pack_archive, read_archive, write_atomically
from hotlap.latency.verdict import Outcome
from hotlap.race.result import RaceResult
from hotlap.race.rules import Race
from hotlap.race.scoring import positions

KIND, VERSION = "replay", 1


class _Meta(BaseModel):
    tape: LogHeader  # by this name in format 1
    result: RaceResult


class ReplayMismatch(HotlapError):
    def __init__(self, what: str) -> None:
        super().__init__(f"the replay does not verify: {what}")


@dataclass(frozen=True)
class Replay:
    log: ActionLog
    checks: NDArray[np.uint32]  # (ticks,), see World.check
    outcomes: NDArray[np.uint8]  # (ticks, cars), see Outcome
    latencies_ms: Floats  # (ticks, cars), NaN where there is none
    result: RaceResult

    @classmethod
    def of(cls, race: Race, result: RaceResult) -> Self:
        turns, ticks = race.turns, race.tick
        checks = np.array(race.checks, np.uint32)
        return cls(
            ActionLog.of(race), checks, turns.outcomes[:ticks], turns.latencies_ms[:ticks], result
        )

    def pack(self) -> bytes:
        arrays = {
            **self.log.arrays,
            "checks": self.checks,
            "outcomes": self.outcomes,
            "latencies_ms": self.latencies_ms,
        }
        return pack_archive(KIND, VERSION, _Meta(tape=self.log.label, result=self.result), arrays)

    def save(self, path: Path) -> None:
        write_atomically(path, self.pack())

    def verify(self) -> str:
        """Runs the race again and returns its hash, or raises at the first difference."""
        for world in self.log.play():
            if world.tick and world.check != self.checks[world.tick - 1]:
                raise ReplayMismatch(f"tick {world.tick} is the first that differs")
        if world.state_hash != self.result.state_hash:
            raise ReplayMismatch("its state_hash differs")
        placed = zip(self.result.cars, world.scores, positions(world.scores), strict=True)
        for car, score, position in placed:
            for name in ("status", "time_s", "laps_s", "distance_m", "crashes", "contacts"):
                if getattr(car, name) != getattr(score, name):
                    raise ReplayMismatch(f"{name} of {car.name} differs")
            if car.position != position:
                raise ReplayMismatch(f"position of {car.name} differs")
        return world.state_hash


def load_replay(path: Path, content: IO[bytes] | None = None) -> Replay:
    archive = read_archive(path, content)
    meta = archive.meta(KIND, VERSION, _Meta)
    log, result = ActionLog.read(archive, meta.tape), meta.result
    ticks, cars = log.actions.shape[:2]
    outcomes = archive.array("outcomes", np.uint8, ticks, cars)
    label = log.label
    told = (result.track, result.laps, result.ticks, [car.name for car in result.cars])
    if told != (label.track, label.laps, ticks, [entry.name for entry in label.entries]):
        raise HotlapError(f"{path}: damaged: its result is of another race")
    if (outcomes >= len(Outcome)).any():
        raise HotlapError(f"{path}: damaged: a turn has an unknown outcome")
    checks = archive.array("checks", np.uint32, ticks)
    return Replay(
        log, checks, outcomes, archive.array("latencies_ms", np.float32, ticks, cars), result
    )
