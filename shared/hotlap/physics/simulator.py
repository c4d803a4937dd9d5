"""Many cars on one or more tracks, stepped by one kernel call."""

import itertools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import ArrayLike

from hotlap.arrays import Doubles, Floats
from hotlap.errors import HotlapError
from hotlap.physics import kernel
from hotlap.physics.layout import CAR, Records, gates_of, parameters_of
from hotlap.physics.simd import WIDTH
from hotlap.physics.starts import Start
from hotlap.setting import DEFAULT_SETTING, Setting
from hotlap.tracks.track import Track

_BLANK_CAR = np.zeros((), CAR)


def ray_directions(setting: Setting) -> Doubles:
    """Each ray's forward and rightward part, as (2, rays)."""
    angles = np.radians(setting.sensors.ray_angles_deg)
    # Rounding hides the last bits of sin and cos, and makes right angles exact.
    return np.asarray(np.round([np.cos(angles), np.sin(angles)], 12) + 0.0)


class Simulator:
    """Owns the arrays. `cars` (see `layout.CAR`) and `states` change in place: copy what you keep.

    Each run of `heat_size` cars shares a track and can see and hit each other. With the default
    of 1, all are ghosts. Cars begin on the first track's start line. `threads` pays from a few
    thousand cars, and changes no bit of the result.
    """

    def __init__(
        self,
        tracks: Sequence[Track],
        cars: int,
        setting: Setting = DEFAULT_SETTING,
        *,
        heat_size: int = 1,
        rays: Doubles | None = None,
        threads: int = 1,
    ) -> None:
        if heat_size < 1 or cars % heat_size:
            raise HotlapError(f"{cars} cars do not make whole heats of {heat_size}")
        self.tracks, self.setting, self.heat_size = tuple(tracks), setting, heat_size
        self.rays = ray_directions(setting) if rays is None else rays
        self.cars: Records = np.zeros(cars, CAR)
        self.states: Floats = np.zeros((cars, setting.state_size), np.float32)

        gates = [gates_of(track) for track in tracks]
        self._gates = np.concatenate(gates) if len(gates) > 1 else gates[0]
        self._firsts: list[int] = np.cumsum([0, *map(len, gates)]).tolist()
        lanes = np.pad(self.rays, ((0, 0), (0, -self.rays.shape[1] % WIDTH)), mode="edge")
        self._world = (self._gates, parameters_of(setting), lanes, heat_size)
        cuts = (np.linspace(0, cars // heat_size, threads + 1).astype(int) * heat_size).tolist()
        self._shares = [slice(*cut) for cut in itertools.pairwise(cuts)]
        self._pool = ThreadPoolExecutor(threads - 1) if threads > 1 else None
        self._put(0, Start(), 0)
        self.cars[1:] = self.cars[0]
        kernel.sense(self.cars, *self._world, self.states)

    def place(self, car: int, start: Start, track: int = 0) -> None:
        """Starts a car afresh, and brings the states of its heat up to date."""
        self._put(car, start, track)
        first = car - car % self.heat_size
        heat = slice(first, first + self.heat_size)
        kernel.sense(self.cars[heat], *self._world, self.states[heat])

    def step(self, actions: ArrayLike) -> Floats:
        """Advances one tick, given each car's `[steer, throttle]`. Returns `states`."""
        actions = np.ascontiguousarray(actions, np.float32)
        if actions.shape != (len(self.cars), 2):
            raise HotlapError(f"actions have shape {actions.shape}, not ({len(self.cars)}, 2)")
        if self._pool is None:
            kernel.step(self.cars, *self._world, actions, self.states)
        else:
            others = [self._pool.submit(self._step, actions, share) for share in self._shares[1:]]
            self._step(actions, self._shares[0])
            for other in others:
                other.result()
        return self.states

    def _step(self, actions: Floats, share: slice) -> None:
        kernel.step(self.cars[share], *self._world, actions[share], self.states[share])

    def _put(self, car: int, start: Start, track: int) -> None:
        line, offset, slant, behind, speed = map(float, start)
        parameters = self.setting.car
        if not (abs(offset) <= 1 and 0 <= speed <= parameters.top_speed_mps) or not (
            abs(line) + abs(slant) + abs(behind) < 1e9
        ):
            raise HotlapError(f"not a possible start: {start}")
        self.cars[car] = _BLANK_CAR
        first, last = self._firsts[track], self._firsts[track + 1] - 2
        pose = (line, offset, slant, behind, speed)
        if not kernel.place(self.cars, car, self._gates, first, last, parameters.radius_m, pose):
            raise HotlapError(
                f"{self.tracks[track].name} is too narrow for a car of radius "
                f"{parameters.radius_m:g} m"
            )
