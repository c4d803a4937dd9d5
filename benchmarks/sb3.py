"""Our TD3 beside Stable-Baselines3's, each as it is shipped: updates a second, and time to drive.

For updates, both run the paper's update on networks of the same sizes. For time to drive, Stable-
Baselines3 gets each of our settings that it can express: tracks, log-scaled rays, rolling starts,
held actions, penalties and hyperparameters. It has no retries, critic hints or mirror. The clock
runs only while each trains; then it stops, and the actor drives the circuits.
"""

import contextlib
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
from hotlap_cli.terminal.output import print_table
from hotlap_policies.network.coding import InputCoding
from hotlap_policies.td3.agent import Agent
from hotlap_policies.td3.buffer import ReplayBuffer
from hotlap_policies.td3.job import Job
from hotlap_policies.td3.networks import Actor, new_network
from hotlap_policies.td3.recipe import RacingRecipe, Recipe
from hotlap_policies.td3.track_sets import training_tracks
from hotlap_policies.td3.training import Trainer, make_task

ROUNDS, ROUND_S = 5, 1.0
SEEDS = (1, 2, 3)
FINISHED, RATIO, STARTS = 0.99, 1.15, 8
FIRST_LOOK_S, LOOK_GROWTH, MOST_S = 4.0, 1.3, 60
MULTIPLE = 3.5  # of our slowest seed's time, after which theirs is given up
CODING, OURS = InputCoding.log_rays(DEFAULT_SETTING), RacingRecipe()
THEIR_CARS = OURS.envs // OURS.updates  # for each update, as many steps as ours
SETTINGS = {
    "policy_kwargs": {"net_arch": list(OURS.actor)},
    "learning_starts": OURS.warm_up,
    "learning_rate": OURS.learning_rate,
    "batch_size": OURS.batch,
    "gamma": OURS.discount,
    "n_steps": OURS.n_step,
    "tau": OURS.tau,
}


def theirs(seed: int, envs: int, tracks: int, **settings: object) -> TD3:
    job = Job.of({}, {"generated_tracks": tracks})
    courses = training_tracks(job, job.recipe)
    # Our rewards are in seconds, and a second is worth about 30 m.
    reward = {"progress": 1 / 30, "crash": -OURS.crash_penalty, "wall": -OURS.wall_penalty}
    options = {"action_repeat": OURS.hold_ticks, "time_limit_s": OURS.episode_s, "start_speed": 0.5}

    def make() -> gymnasium.Env:
        env = gymnasium.make("hotlap:Hotlap-v0", track=courses, reward=reward, **options)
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
    job = Job.of({"steps": 6_000_000, "seed": seed}, {"evaluations": 1, "eval_episodes": 1})
    with contextlib.closing(make_task(job)) as task:
        trainer = Trainer(job, task)
        yield lambda: trainer.model().driver("").start()
        for _ in trainer.run():
            yield lambda: trainer.model().driver("").start()


def their_steps(seed: int) -> Iterator[Callable[[], Policy]]:
    model = theirs(seed, THEIR_CARS, OURS.generated_tracks, **SETTINGS)
    while True:
        yield lambda: lambda states, _: model.predict(CODING.encode(states), deterministic=True)[0]
        model.learn(25 * THEIR_CARS, reset_num_timesteps=False)


def to_goal(
    steps: Iterator[Callable[[], Policy]], inputs: Inputs, most_s: float
) -> tuple[float, str]:
    """The seconds that it took, and how it drove then, or else at the end."""
    start = next(steps)  # building the tracks is not timed
    spent_s, look_s = 0.0, FIRST_LOOK_S
    while True:
        began = perf_counter()
        latest = next(steps, None)
        start, spent_s = latest or start, spent_s + perf_counter() - began
        is_over = latest is None or spent_s >= most_s
        if is_over or spent_s >= look_s:
            laps = laps_of(Driver("", start, batch=True), inputs, starts=STARTS)
            told = f"{spent_s:.0f} s: {laps.finished:.0%}, {laps.ratio:.3f}"
            if laps.finished >= FINISHED and laps.ratio <= RATIO:
                return spent_s, told
            if is_over:
                return math.inf, f"not by {told}"
            look_s = spent_s * LOOK_GROWTH


def run(inputs: Inputs) -> None:
    torch.set_num_threads(1)
    rates = {size: updates_per_s(size) for size in (64, 256)}
    print_table(
        "Updates a second on one core, in batches of 256",
        ["<networks", "ours", "Stable-Baselines3", "ratio"],
        ([f"{n}x{n}", f"{a:.0f}", f"{b:.0f}", f"{a / b:.1f}"] for n, (a, b) in rates.items()),
    )
    ours = [to_goal(our_steps(seed), inputs, MOST_S) for seed in SEEDS]
    most_s = MULTIPLE * min(max(seconds for seconds, _ in ours), MOST_S)
    others = [to_goal(their_steps(seed), inputs, most_s) for seed in SEEDS]
    print_table(
        f"Training until {FINISHED:.0%} of starts finish, at a lap ratio of {RATIO} or less",
        ["<who", *(f"seed {seed}" for seed in SEEDS)],
        (
            [name, *(told for _, told in own)]
            for name, own in (("ours", ours), ("Stable-Baselines3", others))
        ),
    )
