"""Hotlap as a task: what the networks' numbers mean, episodes to practise on, and a judge."""

import functools
import math

import numpy as np

from hotlap.arrays import Floats
from hotlap.latency.budget import Budget
from hotlap.setting import SPEED, TICK_S, Setting
from hotlap_policies.network.coding import ActionCoding, InputCoding, Mirror
from hotlap_policies.network.model import Model
from hotlap_policies.td3.critic_hints import HINT_SIGNS
from hotlap_policies.td3.job import Job
from hotlap_policies.td3.judge import Judge
from hotlap_policies.td3.practice import Practice, View
from hotlap_policies.td3.recipe import RacingRecipe
from hotlap_policies.td3.task import Evaluation, Spec, StepResult, Work, idle
from hotlap_policies.td3.traffic import SELF, TRAFFIC_SIGNS, traffic_size
from hotlap_policies.td3.worker import InProcess, Worker

THROTTLE_SLACK = 0.015  # full brake and full power lie this far inside tanh's reach


class RacingTask:
    def __init__(self, job: Job, recipe: RacingRecipe) -> None:
        turn_ticks = Budget(job.budget_ms).turn_ticks
        step_ticks = turn_ticks * max(round(recipe.hold_ticks / turn_ticks), 1)
        signs = HINT_SIGNS + TRAFFIC_SIGNS * bool(traffic_size(job.traffic))
        self.spec = _spec(job.setting, step_ticks, signs, recipe.crawl_mps)
        self._races_itself = SELF in job.traffic
        make = functools.partial(Practice, job, recipe, self.spec)
        self.practice = Worker(make) if recipe.workers else InProcess(make)
        try:
            self._judge = Judge(job, recipe)
        except BaseException:
            self.close()
            raise

    def reset(self, rng: np.random.Generator) -> None:
        self.practice.begin("reset", rng.integers(2**63))
        self.states, self.observations = self.practice.finish()

    def step(self, outputs: Floats, meanwhile: Work = idle) -> StepResult:
        self.practice.begin("step", outputs)
        meanwhile()
        stepped: tuple[StepResult, View] = self.practice.finish()
        self.states, self.observations = stepped[1]
        return stepped[0]

    def meet(self, rival: Model) -> None:
        if self._races_itself:
            self.practice.begin("meet", rival)
            self.practice.finish()

    def evaluate(self, model: Model, deadline: float = math.inf) -> Evaluation:
        return self._judge.evaluate(model, deadline)

    def close(self) -> None:
        self.practice.close()


def _spec(setting: Setting, step_ticks: int, hint_signs: list[int], crawl_mps: float) -> Spec:
    # A throttle a tenth below the present speed already brakes fully, and one a twentieth above it
    # gives full power. So the output is the change of speed to ask for, where all of it matters.
    car, size = setting.car, setting.state_size
    share = (1 / car.throttle_gain_per_s + step_ticks * TICK_S) / car.top_speed_mps
    low = -car.max_brake_mps2 * share - THROTTLE_SLACK
    high = car.max_accel_mps2 * share + THROTTLE_SLACK
    actions = ActionCoding.between([-1, min(crawl_mps / car.top_speed_mps, 1)], [1, 1], size)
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
