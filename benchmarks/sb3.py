"""Our TD3 beside Stable-Baselines3's, each on one core: updates a second, and time to drive.

For updates, both run the paper's update on networks of the same sizes. For time to drive, Stable-
Baselines3 gets what our recipe found useful and it can express: the same generated tracks, log-
scaled rays, rolling starts and an action that lasts six ticks, under several settings. The clock
runs only while each trains; then it stops, and the actor drives the circuits.
"""

import math
from collections.abc import Callable, Iterator
from time import perf_counter

import gymnasium
import numpy as np
import torch
from stable_baselines3 import TD3
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.noise import NormalActionNoise

from benchmarks.inputs import Inputs
from benchmarks.laps import laps_of
from hotlap.policy import Driver, Policy
from hotlap.setting import DEFAULT_SETTING
from hotlap.tracks.generator import generate_track
from hotlap_cli.terminal.output import fixed, print_table, say
from hotlap_policies.network.coding import InputCoding
from hotlap_policies.td3.agent import Agent
from hotlap_policies.td3.buffer import ReplayBuffer
from hotlap_policies.td3.job import Job
from hotlap_policies.td3.networks import Actor, new_network
from hotlap_policies.td3.racing_task import FIRST_TRAINING_TRACK
from hotlap_policies.td3.recipe import Recipe
from hotlap_policies.td3.training import Trainer, make_task

ROUNDS, ROUND_S = 5, 1.0
SEEDS = (1, 2, 3)
GOAL, STARTS = 0.9, 4
FIRST_LOOK_S, LOOK_GROWTH, MOST_S = 1.0, 1.3, 100
CODING = InputCoding.log_rays(DEFAULT_SETTING)
SMALL = {"policy_kwargs": {"net_arch": [64, 64]}, "learning_starts": 2500, "gamma": 0.98}
SETTINGS = {
    "64x64, 8 cars": (8, SMALL),
    "64x64, 8 cars, 3-step, tau 0.02": (8, SMALL | {"n_steps": 3, "tau": 0.02}),
}


def theirs(seed: int, envs: int, tracks: int, **settings: object) -> TD3:
    courses = [generate_track(FIRST_TRAINING_TRACK + number) for number in range(tracks)]

    def make() -> gymnasium.Env:
        options = {"action_repeat": 6, "time_limit_s": 15, "start_speed": 0.5}
        env = gymnasium.make("hotlap:Hotlap-v0", track=courses, **options)
        space = gymnasium.spaces.Box(-5, 5, env.observation_space.shape)
        return gymnasium.wrappers.TransformObservation(env, CODING.encode, space)

    noise = NormalActionNoise(np.zeros(2), np.full(2, 0.2))
    return TD3("MlpPolicy", make_vec_env(make, envs), action_noise=noise, seed=seed, **settings)


def updates_per_s(size: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    critics = [new_network((11, size, size, 1), rng) for _ in range(2)]
    agent = Agent(Actor(new_network((9, size, size, 2), rng)), critics, Recipe())
    buffer = ReplayBuffer(5000, 9, 2)
    buffer.extend(rng.random(buffer.rows.shape, np.float32))
    model = theirs(0, 8, 5, policy_kwargs={"net_arch": [size, size]}, learning_starts=5000)
    model.learn(5100)

    def rate(ten_updates: Callable[[], object]) -> float:
        began, count = perf_counter(), 0
        while perf_counter() - began < ROUND_S:
            ten_updates()
            count += 10
        return count / (perf_counter() - began)

    rivals = (
        (lambda: [agent.update(buffer.sample(rng, 256), rng) for _ in range(10)]),
        (lambda: model.train(10, 256)),
    )
    return np.median([[rate(one) for one in rivals] for _ in range(ROUNDS)], axis=0)


def our_steps(seed: int) -> Iterator[Callable[[], Policy]]:
    job = Job.of({"steps": 3_000_000, "seed": seed}, {"evaluations": 1})
    trainer = Trainer(job, make_task(job))
    yield lambda: trainer.model().driver("").start()
    for _ in trainer.run():
        yield lambda: trainer.model().driver("").start()


def their_steps(seed: int, envs: int, settings: dict) -> Iterator[Callable[[], Policy]]:
    model = theirs(seed, envs, 200, **settings)
    while True:
        yield lambda: lambda states, _: model.predict(CODING.encode(states), deterministic=True)[0]
        model.learn(25 * envs, reset_num_timesteps=False)


def seconds_to_goal(steps: Iterator[Callable[[], Policy]], inputs: Inputs, most_s: float) -> float:
    next(steps)  # building the tracks is not timed
    spent_s, look_s = 0.0, FIRST_LOOK_S
    while spent_s < most_s:
        began = perf_counter()
        start = next(steps)
        spent_s += perf_counter() - began
        if spent_s >= min(look_s, most_s):
            if laps_of(Driver("", start, batch=True), inputs, starts=STARTS).finished >= GOAL:
                return spent_s
            look_s = spent_s * LOOK_GROWTH
    return math.inf


def run(inputs: Inputs) -> None:
    torch.set_num_threads(1)
    rates = {size: updates_per_s(size) for size in (64, 256)}
    print_table(
        "Updates a second, in batches of 256",
        ["<networks", "ours", "Stable-Baselines3", "ratio"],
        ([f"{n}x{n}", f"{a:.0f}", f"{b:.0f}", f"{a / b:.1f}"] for n, (a, b) in rates.items()),
    )
    times = {"ours": [seconds_to_goal(our_steps(seed), inputs, MOST_S) for seed in SEEDS]}
    for name, (envs, settings) in SETTINGS.items():
        say(f"Stable-Baselines3: {name}")
        times[f"Stable-Baselines3: {name}"] = [
            seconds_to_goal(their_steps(seed, envs, settings), inputs, MOST_S) for seed in SEEDS
        ]
    print_table(
        f"Seconds of training until {GOAL:.0%} of starts finish; inf is not within {MOST_S} s",
        ["<who", *(f"seed {seed}" for seed in SEEDS), "median"],
        ([name, *(fixed(s, 1) for s in (*own, np.median(own)))] for name, own in times.items()),
    )
