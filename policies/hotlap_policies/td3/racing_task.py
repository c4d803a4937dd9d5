"""Hotlap as a task: the episodes of `Hotlap-v0`, set up so that TD3 learns them quickly."""

from collections import deque

import numpy as np

from hotlap.arrays import Floats
from hotlap.env.episodes import Episodes
from hotlap.env.options import Options
from hotlap.env.reward import Weights
from hotlap.latency.budget import Budget
from hotlap.physics.starts import MAX_OFFSET, MAX_SLANT, Start
from hotlap.setting import SPEED, TICK_S, Setting
from hotlap.tracks.catalog import load_tracks
from hotlap.tracks.generator import generate_track
from hotlap_policies.evaluation.ideal import reference_lap_s
from hotlap_policies.evaluation.laps import evaluate
from hotlap_policies.evaluation.runs import Trial
from hotlap_policies.network.coding import ActionCoding, InputCoding, Mirror
from hotlap_policies.network.model import Model
from hotlap_policies.td3.critic_hints import HINT_SIGNS, CriticHints
from hotlap_policies.td3.job import Job
from hotlap_policies.td3.recipe import RacingRecipe
from hotlap_policies.td3.task import Evaluation, Spec, StepResult, Work, idle
from hotlap_policies.td3.traffic import TRAFFIC_SIGNS, read_traffic, traffic

# Seeds of generated tracks. Both runs lie far from the `random:SEED` that people type.
FIRST_TRAINING_TRACK = 1_000_000
FIRST_HELD_OUT_TRACK = 2_000_000
STARTS_PER_HELD_OUT_TRACK = 2
PATIENCE = 3  # an evaluation waits for this many reference laps

CRASHES_REMEMBERED = 300
FAIR_CRASH_M = 50.0  # one that comes sooner may be the fault of the start
RUN_UP_M = (80.0, 200.0)
START_SPEED = 0.7  # the most, as a share of the reference lap's speed at that spot
THROTTLE_SLACK = 0.015  # full brake and full power lie this far inside tanh's reach


class RacingTask:
    """A step's reward is the time that it gains on the reference lap, less the penalties.

    Summed over a lap, that is a constant less the lap time. But unlike distance, it is about the
    same on a straight and in a hairpin, which leaves the critics much less to learn.
    """

    def __init__(self, job: Job, recipe: RacingRecipe) -> None:
        setting, self._budget = job.setting, Budget(job.budget_ms)
        tracks = load_tracks(job.tracks) or [
            generate_track(FIRST_TRAINING_TRACK + number)
            for number in range(recipe.generated_tracks)
        ]
        options = Options(
            track=tuple(tracks),
            budget_ms=job.budget_ms,
            action_repeat=max(round(recipe.hold_ticks / self._budget.turn_ticks), 1),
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
            traffic=traffic(setting, job.traffic),
            setting=setting,
        )
        self.spec = _spec(
            setting, options.step_ticks, HINT_SIGNS + TRAFFIC_SIGNS * bool(job.traffic)
        )
        self._setting, self._recipe = setting, recipe
        self._episodes = Episodes(options, recipe.envs)
        self._cars = self._episodes.simulator.cars[:: self._episodes.heat_size]
        self._critic_hints = CriticHints(tracks, setting.car)
        self._crashes: deque[tuple[int, float]] = deque(maxlen=CRASHES_REMEMBERED)
        held_out = -(-recipe.eval_episodes // STARTS_PER_HELD_OUT_TRACK)
        self._held_out = [generate_track(FIRST_HELD_OUT_TRACK + n) for n in range(held_out)]
        self._references_s = np.array([reference_lap_s(one, setting.car) for one in self._held_out])

    def reset(self, rng: np.random.Generator) -> None:
        for index in range(len(self._cars)):
            self._begin(index, rng)
        self._see()

    def step(self, outputs: Floats, rng: np.random.Generator, meanwhile: Work = idle) -> StepResult:
        meanwhile()
        episodes, before, passed = self._episodes, self._clocks, self._passed
        episodes.advance(self.spec.actions.decode(outputs, self.states))
        self._see()
        laps = self._critic_hints.laps_s[episodes.track_indices]
        gained = (self._clocks - before + laps / 2) % laps - laps / 2
        gained += self._recipe.passing_bonus * (self._passed - passed)
        rewards = (episodes.scores[-1] + gained).astype(np.float32)
        crashed, ended = episodes.ends[0].copy(), episodes.ends[0] | episodes.ends[1]
        result = StepResult(rewards, self.observations, crashed, ended)
        for index in np.flatnonzero(ended).tolist():
            if crashed[index] and episodes.distances_m[index] > FAIR_CRASH_M:
                car = self._cars[index]
                station = car["progress"] - car["origin"]
                self._crashes.append((episodes.track_indices[index], station))
            self._begin(index, rng)
        if ended.any():
            self._see()
        return result

    def evaluate(self, model: Model) -> Evaluation:
        """A lap scores reference time over lap time. A failed one scores minus its share left."""
        trial = Trial(
            STARTS_PER_HELD_OUT_TRACK,
            budget=self._budget,
            setting=self._setting,
            time_limit_s=PATIENCE * self._references_s.max(),
        )
        runs = evaluate(model.driver("td3"), self._held_out, trial)
        ratios = np.array([one.laps_s for one in runs]) / self._references_s[:, None]
        shares = np.array([one.distances_m / one.track.length_m for one in runs])
        finished = np.isfinite(ratios)
        return Evaluation.of(
            np.where(finished, 1 / ratios, shares - 1),
            np.array([one.ticks for one in runs]),
            float(np.mean([one.steer_change_mean for one in runs])),
            finished=float(finished.mean()),
            lap_ratio=float(np.median(ratios[finished])) if finished.any() else None,
        )

    def close(self) -> None:
        pass

    def _begin(self, index: int, rng: np.random.Generator) -> None:
        """A good driver seldom crashes, so it is sent back to the few places where it does."""
        tracks = self._episodes.simulator.tracks
        retry, pick, spot, offset, slant, speed, company = rng.random(7).tolist()
        if self._crashes and retry < self._recipe.retry_share:
            track, station = self._crashes[int(pick * len(self._crashes))]
            station -= RUN_UP_M[0] + spot * (RUN_UP_M[1] - RUN_UP_M[0])
        else:
            track = int(pick * len(tracks))
            station = spot * tracks[track].length_m
        station %= tracks[track].length_m
        speed *= START_SPEED * self._critic_hints.speed_mps(track, station)
        # A fast start points along the road, or no action could avoid the wall.
        straightness = 1 - speed / (START_SPEED * self._setting.car.top_speed_mps)
        slant = MAX_SLANT * (2 * slant - 1) * straightness
        start = Start(station, MAX_OFFSET * (2 * offset - 1), slant, speed_mps=speed)
        self._episodes.place(index, track, start, alone=company >= self._recipe.traffic_share)

    def _see(self) -> None:
        self.states = self._episodes.states.copy()
        hints, self._clocks = self._critic_hints.look(self._cars, self._episodes.track_indices)
        parts = [self.spec.inputs.encode(self.states), hints]
        others, self._passed = read_traffic(self._episodes.simulator.cars, self._episodes.heat_size)
        if self._episodes.heat_size > 1:
            parts.append(others)
        self.observations = np.concatenate(parts, axis=1)


def _spec(setting: Setting, step_ticks: int, hint_signs: list[int]) -> Spec:
    # A throttle a tenth below the present speed already brakes fully, and one a twentieth above it
    # gives full power. So the output is the change of speed to ask for, where all of it matters.
    car, size = setting.car, setting.state_size
    share = (1 / car.throttle_gain_per_s + step_ticks * TICK_S) / car.top_speed_mps
    low = -car.max_brake_mps2 * share - THROTTLE_SLACK
    high = car.max_accel_mps2 * share + THROTTLE_SLACK
    actions = ActionCoding.between([-1, 0], [1, 1], size)
    actions.centre[1], actions.span[1] = (high + low) / 2, (high - low) / 2
    actions.direct[SPEED, 1] = 1

    if mirror := Mirror.of_car(setting):
        mirror = Mirror(
            np.append(mirror.order, size + np.arange(len(hint_signs))),
            np.append(mirror.state_signs, np.array(hint_signs, np.float32)),
            mirror.output_signs,
        )
    return Spec(
        InputCoding.log_rays(setting), actions, len(hint_signs), mirror, setting, step_ticks
    )
