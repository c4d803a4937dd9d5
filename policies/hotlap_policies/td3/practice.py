"""The episodes of `Hotlap-v0` that TD3 trains on, set up so that it learns them quickly."""

from collections import deque
from typing import NamedTuple

import numpy as np

from hotlap.arrays import Floats
from hotlap.env.episodes import Episodes
from hotlap.env.options import Options
from hotlap.env.reward import Weights
from hotlap.latency.budget import Budget
from hotlap.physics.starts import MAX_OFFSET, MAX_SLANT, Start
from hotlap.setting import SPEED, TICK_S
from hotlap_policies.network.model import Model
from hotlap_policies.td3.critic_hints import CriticHints
from hotlap_policies.td3.job import Job
from hotlap_policies.td3.recipe import RacingRecipe
from hotlap_policies.td3.task import Spec, StepResult
from hotlap_policies.td3.track_sets import training_tracks
from hotlap_policies.td3.traffic import Field, read_traffic

CRASHES_REMEMBERED = 300
FAIR_CRASH_M = 50.0  # one that comes sooner may be the fault of the start
RUN_UP_M = (40.0, 150.0)
START_SPEED = 0.7  # the most, as a share of the reference lap's speed at that spot


class View(NamedTuple):
    states: Floats
    observations: Floats


class Practice:
    """A step's reward is the time that it gains on the reference lap, less the penalties.

    Summed over a lap, that is a constant less the lap time. But unlike distance, it is about the
    same on a straight and in a hairpin, which leaves the critics much less to learn.
    """

    def __init__(self, job: Job, recipe: RacingRecipe, spec: Spec) -> None:
        tracks = training_tracks(job, recipe)
        self._field = Field(job.traffic, job.setting)
        options = Options(
            track=tuple(tracks),
            budget_ms=job.budget_ms,
            action_repeat=spec.step_ticks // Budget(job.budget_ms).turn_ticks,
            time_limit_s=recipe.episode_s,
            reward=Weights(
                progress=0,
                time=-1,
                crash=-recipe.crash_penalty,
                wall=-recipe.wall_penalty,
                steering=-recipe.steering_penalty,
                offset=-recipe.offset_penalty,
                contact=-recipe.contact_penalty,
            ),
            traffic=self._field.drivers,
            setting=job.setting,
        )
        self._spec, self._recipe, self._car = spec, recipe, job.setting.car
        # Asked on every tick, the traffic's networks would cost more than the updates do.
        held = Budget(min(spec.step_ticks, recipe.hold_ticks) * TICK_S * 1000 // 1)
        self.episodes = Episodes(options, recipe.envs, traffic_budget=held)
        self._critic_hints = CriticHints(tracks, job.setting.car)
        self._crashes: deque[tuple[int, float]] = deque(maxlen=CRASHES_REMEMBERED)

    def reset(self, seed: int) -> View:
        self._rng = np.random.default_rng(seed)
        for index in range(self._recipe.envs):
            self._begin(index)
        return self._see()

    def step(self, outputs: Floats) -> tuple[StepResult, View]:
        episodes, before, passed = self.episodes, self._clocks, self._passed
        states = episodes.states
        episodes.advance(self._spec.actions.decode(outputs, states))
        view = self._see()
        laps = self._critic_hints.laps_s[episodes.track_indices]
        gained = (self._clocks - before + laps / 2) % laps - laps / 2
        gained += self._recipe.passing_bonus * (self._passed - passed)
        gained -= self._recipe.impact_penalty * episodes.ends[0] * states[:, SPEED]
        rewards = (episodes.scores[-1] + gained).astype(np.float32)
        crashed, ended = episodes.ends[0].copy(), episodes.ends[0] | episodes.ends[1]
        result = StepResult(rewards, view.observations, crashed, ended)
        for index in np.flatnonzero(ended).tolist():
            if crashed[index] and episodes.distances_m[index] > FAIR_CRASH_M:
                car = episodes.simulator.cars[index * episodes.heat_size]
                station = car["progress"] - car["origin"]
                self._crashes.append((episodes.track_indices[index], station))
            self._begin(index)
        return result, self._see() if ended.any() else view

    def meet(self, rival: Model) -> None:
        self._field.meet(rival)

    def close(self) -> None:
        pass

    def _begin(self, index: int) -> None:
        """A good driver seldom crashes, so it is sent back to the few places where it does."""
        tracks = self.episodes.simulator.tracks
        retry, pick, spot, offset, slant, speed, company = self._rng.random(7).tolist()
        if self._crashes and retry < self._recipe.retry_share:
            track, station = self._crashes[int(pick * len(self._crashes))]
            station -= RUN_UP_M[0] + spot * (RUN_UP_M[1] - RUN_UP_M[0])
        else:
            track = int(pick * len(tracks))
            station = spot * tracks[track].length_m
        station %= tracks[track].length_m
        speed *= START_SPEED * self._critic_hints.speed_mps(track, station)
        # A fast start points along the road, or no action could avoid the wall.
        straightness = 1 - speed / (START_SPEED * self._car.top_speed_mps)
        slant = MAX_SLANT * (2 * slant - 1) * straightness
        start = Start(station, MAX_OFFSET * (2 * offset - 1), slant, speed_mps=speed)
        self.episodes.place(index, track, start, alone=company >= self._recipe.traffic_share)

    def _see(self) -> View:
        episodes = self.episodes
        cars, states = episodes.simulator.cars, episodes.states
        hints, self._clocks = self._critic_hints.look(
            cars[:: episodes.heat_size], episodes.track_indices
        )
        parts = [self._spec.inputs.encode(states), hints]
        others, self._passed = read_traffic(cars, episodes.heat_size)
        if episodes.heat_size > 1:
            parts.append(others)
        return View(states, np.concatenate(parts, axis=1))
