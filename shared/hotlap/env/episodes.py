"""Episodes side by side on one simulator: the part that both forms of `Hotlap-v0` share."""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Space
from numpy.typing import ArrayLike

from hotlap.arrays import Bools, Doubles, Floats
from hotlap.env.options import Options
from hotlap.env.reward import MEMORY, RULES, TERMS, Step, Weights, score
from hotlap.errors import HotlapError
from hotlap.latency.budget import DEFAULT_BUDGET
from hotlap.physics.simulator import Simulator
from hotlap.physics.starts import MAX_OFFSET, MAX_SLANT, Start, grid
from hotlap.setting import TICK_RATE, Setting


def state_space(setting: Setting) -> Space[Any]:
    return Box(np.array([0] * (setting.state_size - 1) + [-1], np.float32), np.float32(1))


def action_space() -> Space[Any]:
    return Box(np.array([-1, 0], np.float32), np.float32(1))


class Episodes:
    """Each episode is a heat: the learner's car, and then its traffic.

    `states`, `scores` and `ends` change in place.
    """

    def __init__(self, options: Options, count: int) -> None:
        self.options = options
        self.heat_size = 1 + len(options.traffic)
        self.simulator = Simulator(
            options.load_tracks(), count * self.heat_size, options.setting, heat_size=self.heat_size
        )
        self.track_indices = np.zeros(count, np.int64)
        self.states: Floats = self.simulator.states[:: self.heat_size]
        self.scores: Doubles = np.zeros((len(TERMS) + 1, count))  # weighted terms, then the reward
        self.ends: Bools = np.zeros((2, count), np.bool_)  # terminated, truncated
        self._memory = np.zeros(count, MEMORY)
        self.distances_m: Doubles = self._memory["progress"]

        self._controls = np.zeros((count * self.heat_size, 2), np.float32)
        self._held = self._controls[:: self.heat_size]
        self._traffic = [driver.start() for driver in options.traffic]
        self._delay_ticks, self._step_ticks = options.turn_ticks - 1, options.step_ticks
        reward, setting = options.reward, options.setting
        self._function = None if isinstance(reward, Weights) else reward
        self._weights = np.array([getattr(reward, term, 1.0) for term in TERMS], np.float64)
        limit_ticks = math.ceil(round(options.time_limit_s * TICK_RATE, 6))
        rules = options.step_ticks, limit_ticks, setting.sensors.ray_range_m, setting.car.radius_m
        self._rules = np.array([rules], RULES)

    def begin(self, index: int, rng: np.random.Generator, choices: dict[str, Any] | None) -> None:
        """Starts an episode. Nothing of the one before remains, so only `rng` decides it."""
        pick, spot, offset, slant, speed = rng.random(5).tolist()
        tracks = self.simulator.tracks
        track, start = int(pick * len(tracks)), None
        if choices:
            track, start = self._chosen(choices, track)
        if start is None:
            start = Start(
                spot * tracks[track].length_m,
                MAX_OFFSET * (2 * offset - 1),
                MAX_SLANT * (2 * slant - 1),
                0.0,
                speed * self.options.start_speed * self.options.setting.car.top_speed_mps,
            )
        self.place(index, track, start)

    def place(self, index: int, track: int, start: Start, *, alone: bool = False) -> None:
        """If the learner is to be `alone`, its traffic are ghosts for this episode."""
        first = index * self.heat_size
        if self._traffic:
            self._place_traffic(first, start, track)
            self.simulator.cars["solid"][first : first + self.heat_size] = not alone
        self.simulator.place(first, start, track)
        self.track_indices[index] = track
        self._memory[index] = self._held[index] = 0
        if start.behind_m:
            self.distances_m[index] = -start.behind_m

    def advance(self, actions: ArrayLike) -> None:
        """One step of every episode. As in a race, an action takes hold in its turn's last tick."""
        before = self.states.copy() if self._function else self.states
        for tick in range(self._step_ticks):
            if tick == self._delay_ticks:
                self._held[:] = actions
            if self._traffic:
                self._drive_traffic()
            self.simulator.step(self._controls)
        cars, states = self.simulator.cars, self.simulator.states
        score(cars, states, self._rules, self._weights, self._memory, self.scores, self.ends)
        if self._function:
            terms = self.scores[:-1].copy()
            step = Step(before, self._held.copy(), self.states.copy(), *terms)
            self.scores[-1] = self._function(step)

    def _chosen(self, choices: dict[str, Any], track: int) -> tuple[int, Start | None]:
        names = [track.name for track in self.simulator.tracks]
        if "track" in choices:
            if choices["track"] not in names:
                raise HotlapError(f"track {choices['track']!r} is not one of this environment's")
            track = names.index(choices["track"])
        start = choices.get("start")
        if not isinstance(start, Start | None):
            raise HotlapError(f"a start must be a hotlap.physics.starts.Start, not {start!r}")
        return track, start

    def _place_traffic(self, first: int, start: Start, track: int) -> None:
        """Fills the grid ahead of the learner, who has its last slot."""
        *ahead, last = grid(0.0, self.heat_size)
        for seat, slot in enumerate(ahead, 1):
            # All measure their progress from the learner's line.
            behind_m = start.behind_m + slot.behind_m - last.behind_m
            slot = Start(start.line_m, slot.offset, 0.0, behind_m, start.speed_mps)
            self.simulator.place(first + seat, slot, track)

    def _drive_traffic(self) -> None:
        for seat, policy in enumerate(self._traffic, 1):
            seats = slice(seat, None, self.heat_size)
            plans = np.asarray(policy(self.simulator.states[seats].copy(), DEFAULT_BUDGET))
            self._controls[seats] = plans[:, 0] if plans.ndim == 3 else plans
