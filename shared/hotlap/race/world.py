"""A race as a pure function of its applied actions: physics, scores and the running hash."""

import copy
import hashlib
import struct
import weakref
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from hotlap.arrays import Doubles, Floats
from hotlap.physics.layout import Records
from hotlap.physics.simulator import Simulator
from hotlap.physics.starts import Start
from hotlap.race.plan import RacePlan
from hotlap.race.scoring import Score
from hotlap.tracks.track import Track

_WATCHED = ("x", "y", "hx", "hy", "progress", "crashes", "contacts", "touching", "rescues")
_course_hashes: "weakref.WeakKeyDictionary[Track, dict[bytes, hashlib._Hash]]" = (
    weakref.WeakKeyDictionary()
)


class Snapshot(NamedTuple):
    tick: int
    cars: Records
    states: Floats
    scores: list[Score]


class World:
    """`starts` and `rays` come from the plan, unless a replay gives the ones that it stored."""

    def __init__(
        self, plan: RacePlan, starts: Sequence[Start] | None = None, rays: Doubles | None = None
    ) -> None:
        count = len(plan.entries)
        self.plan, self.tick = plan, 0
        self.starts = list(starts or plan.starts())
        self.simulator = Simulator(
            [plan.track], count, plan.setting, heat_size=count if plan.contact else 1, rays=rays
        )
        for car, start in enumerate(self.starts):
            self.simulator.place(car, start)
        self.states = self.simulator.states
        self.scores = [Score(distance_m=0.0 - start.behind_m) for start in self.starts]
        self.running = list(range(count))
        self._lap_m = plan.track.length_m
        # The cars' fields as memoryviews, from which single numbers are quickest to read.
        self.columns = {name: self.simulator.cars[name].data for name in _WATCHED}
        self._state_bytes = self.states.data

        self._hash = _hash_of_course(plan, self.simulator.rays).copy()
        self._hash.update(np.asarray(self.starts, "<f8").tobytes())
        self._hash.update(self.states.data)

    @property
    def state_hash(self) -> str:
        return self._hash.hexdigest()

    @property
    def check(self) -> int:
        """The start of the hash so far. One per tick tells where two races part."""
        return int.from_bytes(self._hash.digest()[:4], "little")

    def snapshot(self) -> Snapshot:
        cars, states = self.simulator.cars.copy(), self.states.copy()
        return Snapshot(self.tick, cars, states, copy.deepcopy(self.scores))

    def so_far(self) -> Self:
        """A copy of the scores and the hash. It shares the simulator."""
        frozen = copy.copy(self)
        frozen.scores, frozen._hash = copy.deepcopy(self.scores), self._hash.copy()
        return frozen

    def restore(self, snapshot: Snapshot) -> None:
        """For showing a race. The hash does not go back, and means nothing afterwards."""
        self.tick = snapshot.tick
        self.simulator.cars[:], self.states[:] = snapshot.cars, snapshot.states
        self.scores = copy.deepcopy(snapshot.scores)
        self.running = [car for car, score in enumerate(self.scores) if score.status == "running"]

    def retire(self, car: int) -> None:
        if car in self.running:
            self.scores[car].status = "retired"
            self._withdraw(car)

    def step(self, actions: Floats) -> None:
        self.simulator.step(actions)
        self._hash.update(actions.tobytes())
        self._hash.update(self._state_bytes)
        columns = self.columns
        progress, crashes, contacts = columns["progress"], columns["crashes"], columns["contacts"]
        for car in self.running:
            score = self.scores[car]
            score.crashes, score.contacts = crashes[car], contacts[car]
            score.advance(self.tick, progress[car], self._lap_m, self.plan.laps)
            if score.status == "finished":
                self._withdraw(car)
        self.tick += 1

    def _withdraw(self, car: int) -> None:
        self.running = [other for other in self.running if other != car]
        self.simulator.cars["solid"][car] = False


def _hash_of_course(plan: RacePlan, rays: Doubles) -> "hashlib._Hash":
    """Kept, since a long track's walls take milliseconds."""
    parameters = [plan.setting.sensors.ray_range_m, *plan.setting.car.model_dump().values()]
    rules = struct.pack("<?", plan.contact) + np.append(parameters, rays).astype("<f8").tobytes()
    kept = _course_hashes.setdefault(plan.track, {})
    if rules not in kept:
        walls = np.append(plan.track.left, plan.track.right).astype("<f8")
        kept[rules] = hashlib.sha256(rules + walls.tobytes())
    return kept[rules]
