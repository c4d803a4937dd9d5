"""An action log: a race's plan and applied actions, from which the whole race follows bit for bit.

Replays and demos both hold one. Their metadata and the stream call it `tape`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from pydantic import BaseModel

from hotlap.arrays import Doubles, Floats
from hotlap.errors import HotlapError
from hotlap.files.archive import Archive, Arrays
from hotlap.physics.simulator import ray_directions
from hotlap.physics.starts import Start
from hotlap.race.plan import Entry, RacePlan
from hotlap.race.rules import Race
from hotlap.race.world import World
from hotlap.setting import Setting
from hotlap.tracks.track import Track
from hotlap.tracks.validation import validate_track


class LogHeader(BaseModel):
    """All of a log but its walls and actions."""

    track: str
    track_scale: float
    setting: Setting
    entries: tuple[Entry, ...]
    laps: int
    seed: int
    time_limit_s: float | None
    contact: bool
    # These two follow from the seed and the setting, but by way of NumPy's generator and libm.
    starts: list[tuple[float, float, float, float, float]]
    rays: tuple[list[float], list[float]]
    retired_at: dict[int, int]  # car: tick

    @classmethod
    def of(cls, race: Race) -> Self:
        plan, world = race.plan, race.world
        return cls(
            track=plan.track.name,
            track_scale=plan.track.scale,
            setting=plan.setting,
            entries=plan.entries,
            laps=plan.laps,
            seed=plan.seed,
            time_limit_s=plan.time_limit_s,
            contact=plan.contact,
            starts=list(world.starts),
            rays=world.simulator.rays.tolist(),
            retired_at=race.retired_at,
        )


@dataclass(frozen=True)
class ActionLog:
    label: LogHeader
    left: Doubles
    right: Doubles
    actions: Floats  # (ticks, cars, 2)

    @classmethod
    def of(cls, race: Race) -> Self:
        actions = np.frombuffer(bytes(race.applied), np.float32)
        track = race.plan.track
        return cls(
            LogHeader.of(race), track.left, track.right, actions.reshape(-1, *race.actions.shape)
        )

    @classmethod
    def read(cls, archive: Archive, label: LogHeader) -> Self:
        left = archive.array("left", np.float64, None, 2)
        right = archive.array("right", np.float64, len(left), 2)
        log = cls(
            label, left, right, archive.array("actions", np.float32, None, len(label.entries), 2)
        )
        try:
            log._check()
        except HotlapError as error:
            raise HotlapError(f"{archive.path}: damaged: {error}") from error
        return log

    @property
    def arrays(self) -> Arrays:
        return {"left": self.left, "right": self.right, "actions": self.actions}

    @property
    def plan(self) -> RacePlan:
        label = self.label
        track = Track(label.track, self.left, self.right, label.track_scale)
        return RacePlan(
            track,
            label.entries,
            label.laps,
            label.seed,
            label.time_limit_s,
            label.contact,
            label.setting,
        )

    def rewind(self) -> World:
        """The world at tick 0."""
        starts = [Start(*start) for start in self.label.starts]
        world = World(self.plan, starts, np.array(self.label.rays))
        self._retire(world)
        return world

    def advance(self, world: World) -> None:
        world.step(self.actions[world.tick])
        self._retire(world)

    def play(self) -> Iterator[World]:
        """The one world, at tick 0 and after every step."""
        world = self.rewind()
        yield world
        while world.tick < len(self.actions):
            self.advance(world)
            yield world

    def _retire(self, world: World) -> None:
        for car, tick in self.label.retired_at.items():
            if tick == world.tick:
                world.retire(car)

    def _check(self) -> None:
        label = self.label
        validate_track(Track(label.track, self.left, self.right))
        if len(self.actions) > self.plan.limit_ticks:
            raise HotlapError("it goes on past its time limit")
        if len(label.starts) != len(label.entries):
            raise HotlapError("it has not one start for each car")
        expected = ray_directions(label.setting)
        if any(len(part) != expected.shape[1] for part in label.rays) or not np.allclose(
            label.rays, expected, rtol=0, atol=1e-9
        ):
            raise HotlapError("its rays are not those of its setting")
