"""Replay files: all that is needed to run a race again, bit for bit, on any machine."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from hotlap.archive import pack_archive, read_archive, write_atomically
from hotlap.arrays import Doubles, Floats
from hotlap.errors import HotlapError
from hotlap.physics.simulator import ray_directions
from hotlap.physics.starts import Start
from hotlap.race import Race
from hotlap.race_plan import MAX_RACE_S, Entry, RacePlan
from hotlap.result import RaceResult
from hotlap.scoring import positions
from hotlap.setting import TICK_RATE, Setting
from hotlap.tracks.builder import validate_track
from hotlap.tracks.track import Track
from hotlap.verdict import Outcome
from hotlap.world import World

KIND, VERSION = "replay", 1


class _Meta(BaseModel):
    setting: Setting
    entries: tuple[Entry, ...]
    track_scale: float
    time_limit_s: float | None
    retired_at: dict[int, int]
    result: RaceResult


@dataclass(frozen=True)
class Replay:
    plan: RacePlan
    starts: list[Start]
    rays: Doubles
    actions: Floats  # (ticks, cars, 2), as applied
    checks: NDArray[np.uint32]  # (ticks,), see World.check
    outcomes: NDArray[np.uint8]  # (ticks, cars), see Outcome
    latencies_ms: Floats  # (ticks, cars), NaN where there is none
    retired_at: dict[int, int]
    result: RaceResult

    @classmethod
    def of(cls, race: Race, result: RaceResult) -> Self:
        scores = race.world.scores
        return cls(
            race.plan,
            race.world.starts,
            race.world.simulator.rays,
            np.frombuffer(bytes(race.applied), np.float32).reshape(-1, len(scores), 2),
            np.array(race.checks, np.uint32),
            race.turns.outcomes[: race.tick],
            race.turns.latencies_ms[: race.tick],
            {car: tick for car, tick in race.left_at.items() if scores[car].status == "retired"},
            result,
        )

    def pack(self) -> bytes:
        plan = self.plan
        meta = _Meta(
            setting=plan.setting,
            entries=plan.entries,
            track_scale=plan.track.scale,
            time_limit_s=plan.time_limit_s,
            retired_at=self.retired_at,
            result=self.result,
        )
        arrays = {
            "left": plan.track.left,
            "right": plan.track.right,
            "starts": np.array(self.starts, np.float64),
            "rays": self.rays,
            "actions": self.actions,
            "checks": self.checks,
            "outcomes": self.outcomes,
            "latencies_ms": self.latencies_ms,
        }
        return pack_archive(KIND, VERSION, meta, arrays)  # type: ignore[arg-type]

    def save(self, path: Path) -> None:
        write_atomically(path, self.pack())

    def simulate(self) -> Iterator[World]:
        """The one world, at tick 0 and after every step."""
        world = World(self.plan, self.starts, self.rays)
        for tick in range(len(self.actions) + 1):
            for car, retired_at in self.retired_at.items():
                if retired_at == tick:
                    world.retire(car)
            yield world
            if tick < len(self.actions):
                world.step(self.actions[tick])

    def verify(self) -> str:
        """Runs the race again and returns its hash, or raises at the first difference."""
        for world in self.simulate():
            if world.tick and world.check != self.checks[world.tick - 1]:
                raise HotlapError(f"the replay does not verify: tick {world.tick} differs first")
        if world.state_hash != self.result.state_hash:
            raise HotlapError("the replay does not verify: its state_hash differs")
        for car, score, position in zip(
            self.result.cars, world.scores, positions(world.scores), strict=True
        ):
            for figure in ("status", "time_s", "laps_s", "distance_m", "crashes", "contacts"):
                if getattr(car, figure) != getattr(score, figure):
                    raise HotlapError(f"the replay does not verify: {figure} of {car.name} differs")
            if car.position != position:
                raise HotlapError(f"the replay does not verify: position of {car.name} differs")
        return world.state_hash


def load_replay(path: Path) -> Replay:
    archive = read_archive(path)
    meta = archive.meta(KIND, VERSION, _Meta)
    result, cars = meta.result, len(meta.entries)
    left = archive.array("left", np.float64, None, 2)
    right = archive.array("right", np.float64, len(left), 2)
    rays = archive.array("rays", np.float64, 2, meta.setting.state_size - 2)
    starts = archive.array("starts", np.float64, cars, len(Start._fields))
    outcomes = archive.array("outcomes", np.uint8, result.ticks, cars)
    try:
        track = Track(result.track, left, right, meta.track_scale)
        validate_track(track)
        plan = RacePlan(
            track,
            meta.entries,
            result.laps,
            result.seed,
            meta.time_limit_s,
            result.contact,
            meta.setting,
        )
        # The stored bits are used, but they must be the ones that the setting stands for.
        if not np.allclose(rays, ray_directions(meta.setting), rtol=0, atol=1e-9):
            raise HotlapError("its rays are not those of its setting")
        if [car.name for car in result.cars] != [entry.name for entry in meta.entries]:
            raise HotlapError("its result is not of its entries")
        if result.ticks > MAX_RACE_S * TICK_RATE or (outcomes >= len(Outcome)).any():
            raise HotlapError("its turns are not those of a race")
    except HotlapError as error:
        raise HotlapError(f"{path}: damaged replay: {error}") from error
    return Replay(
        plan,
        [Start(*start) for start in starts.tolist()],
        rays,
        archive.array("actions", np.float32, result.ticks, cars, 2),
        archive.array("checks", np.uint32, result.ticks),
        outcomes,
        archive.array("latencies_ms", np.float32, result.ticks, cars),
        meta.retired_at,
        result,
    )
