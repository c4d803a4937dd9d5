"""Episodes side by side on one simulator: the part that all forms of `Hotlap-v0` share."""

import math
from typing import Any

import numpy as np
from gymnasium.spaces import Box, Space
from numpy.typing import ArrayLike

from hotlap.arrays import Bools, Doubles, Floats
from hotlap.env.facts import DISTANCE, FACTS, LAP_CLOCK, LAPS, note_facts
from hotlap.env.options import Options
from hotlap.env.reward import MEMORY, RULES, TERMS, Step, Weights, score
from hotlap.env.traffic import Traffic
from hotlap.errors import HotlapError
from hotlap.latency.budget import DEFAULT_BUDGET, Budget
from hotlap.physics.layout import Records
from hotlap.physics.simulator import Simulator
from hotlap.physics.starts import MAX_OFFSET, MAX_SLANT, Start, grid
from hotlap.setting import TICK_RATE, Setting


def state_space(setting: Setting) -> Space[Any]:
    return Box(np.array([0] * (setting.state_size - 1) + [-1], np.float32), np.float32(1))


def action_space() -> Space[Any]:
    return Box(np.array([-1, 0], np.float32), np.float32(1))


def as_action(given: ArrayLike) -> Floats:
    action = np.asarray(given)
    if action.shape != (2,) or not math.isfinite(action.item(0) + action.item(1)):
        raise HotlapError(f"an action is two finite numbers, not {action}")
    return action


class Episodes:
    """Each episode is a heat: the cars of its learners, and then its traffic.

    `scores`, `facts` and `ends` have a column for each learner, and change in place. No attribute
    is a view of another, because a copy would part the two.
    """

    def __init__(
        self,
        options: Options,
        count: int,
        *,
        learners: int = 1,
        traffic_budget: Budget = DEFAULT_BUDGET,
    ) -> None:
        self.options, self.learners = options, learners
        self.heat_size = learners + len(options.traffic)
        self.simulator = Simulator(
            options.load_tracks(), count * self.heat_size, options.setting, heat_size=self.heat_size
        )
        heats = np.arange(count * self.heat_size).reshape(count, -1)
        self._own = heats[:, :learners].flatten()
        self._traffic = Traffic(options.traffic, heats[:, learners:].copy(), traffic_budget)
        self._controls = np.zeros((heats.size, 2), np.float32)

        self.track_indices = np.zeros(count, np.int64)
        size = len(self._own)
        self.scores: Doubles = np.zeros((len(TERMS) + 1, size))  # weighted terms, then the reward
        self.facts: Doubles = np.zeros((len(FACTS), size))
        self.ends: Bools = np.zeros((2, size), np.bool_)  # terminated, truncated
        self._memory, self._clocks = np.zeros(size, MEMORY), np.zeros(size, LAP_CLOCK)

        self._delay_ticks, self._step_ticks = options.turn_ticks - 1, options.step_ticks
        reward, setting = options.reward, options.setting
        self._function = None if isinstance(reward, Weights) else reward
        self._weights = np.array([getattr(reward, term, 1.0) for term in TERMS], np.float64)
        limit_ticks = math.ceil(round(options.time_limit_s * TICK_RATE, 6))
        rules = options.step_ticks, limit_ticks, setting.sensors.ray_range_m, setting.car.radius_m
        self._rules = np.array([rules], RULES)

    @property
    def states(self) -> Floats:
        """The learners', as a new array."""
        return self.simulator.states.take(self._own, axis=0)

    @property
    def cars(self) -> Records:
        """The learners', as a new array."""
        return self.simulator.cars.take(self._own)

    @property
    def distances_m(self) -> Doubles:
        return np.asarray(self.facts[DISTANCE])

    def reset_info(self, learner: int) -> dict[str, Any]:
        track = self.simulator.tracks[self.track_indices[learner // self.learners]]
        return self._with_facts({"track": track.name}, learner)

    def step_info(self, learner: int) -> dict[str, Any]:
        terms = self.scores[:, learner].tolist()
        return self._with_facts(dict(zip(TERMS, terms, strict=False)), learner)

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
        """The first learner takes `start`, on a grid with the traffic ahead and the others behind.

        If it is to be `alone`, the traffic are ghosts for this episode.
        """
        simulator, first = self.simulator, index * self.heat_size
        if self.heat_size > 1:
            self._place_others(first, start, track)
            simulator.cars["solid"][first : first + self.heat_size] = not alone
            self._traffic.restart(index, not alone)
        simulator.place(first, start, track)
        self.track_indices[index] = track
        self._controls[first : first + self.heat_size] = 0
        own = slice(index * self.learners, (index + 1) * self.learners)
        self._memory[own] = self._clocks[own] = 0
        self._memory["progress"][own] = simulator.cars["progress"][self._own[own]]
        self._clocks["lap_m"][own] = simulator.tracks[track].length_m
        note_facts(simulator.cars, self._own, 0, self._clocks, self.facts, own.start, own.stop)

    def advance(self, actions: ArrayLike) -> None:
        """One step of every episode. As in a race, an action takes hold in its turn's last tick."""
        simulator, controls, own = self.simulator, self._controls, self._own
        before = self.states if self._function else None
        for tick in range(self._step_ticks):
            if tick == self._delay_ticks:
                controls[own if self.heat_size > 1 else ...] = actions
            if self.heat_size > self.learners:
                self._traffic.drive(tick, simulator.states, controls)
            simulator.step(controls)
        cars, states = simulator.cars, simulator.states
        score(cars, states, own, self._rules, self._weights, self._memory, self.scores, self.ends)
        note_facts(cars, own, self._step_ticks, self._clocks, self.facts, 0, len(own))
        if self._function and before is not None:
            told = (*self.scores[:-1].copy(), *self.facts.copy())
            self.scores[-1] = self._function(Step(before, controls[own], self.states, *told))

    def _with_facts(self, info: dict[str, Any], learner: int) -> dict[str, Any]:
        facts = self.facts[:, learner].tolist()
        facts[LAPS] = int(facts[LAPS])
        info.update(zip(FACTS, facts, strict=False))
        return info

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

    def _place_others(self, first: int, start: Start, track: int) -> None:
        slots, ahead = grid(0.0, self.heat_size), self.heat_size - self.learners
        for seat, slot in enumerate([*slots[ahead + 1 :], *slots[:ahead]], 1):
            # All measure their progress from the first learner's line.
            behind_m = start.behind_m + slot.behind_m - slots[ahead].behind_m
            slot = Start(start.line_m, slot.offset, 0.0, behind_m, start.speed_mps)
            self.simulator.place(first + seat, slot, track)
