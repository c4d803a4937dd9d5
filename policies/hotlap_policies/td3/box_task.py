"""Any Gymnasium environment with box spaces, as a task."""

import functools
import math
from typing import Any

import gymnasium
import numpy as np

from hotlap.arrays import Floats
from hotlap.errors import HotlapError
from hotlap_policies.network.coding import ActionCoding, InputCoding
from hotlap_policies.network.model import Model
from hotlap_policies.td3.box_envs import Envs, Steps, for_space, make_env
from hotlap_policies.td3.recipe import BoxRecipe
from hotlap_policies.td3.task import Evaluation, Spec, StepResult, Work, idle, require_time
from hotlap_policies.td3.worker import InProcess, Worker

MAX_EPISODE_STEPS = 10_000  # of an evaluation, in an environment that has no limit of its own
EVALUATION_SEED = 2**31  # training's seeds are all below it


class BoxTask:
    def __init__(self, env_id: str, recipe: BoxRecipe) -> None:
        self._env_id, self._eval_episodes = env_id, recipe.eval_episodes
        with make_env(env_id) as env:
            actions: Any = env.action_space
            size = gymnasium.spaces.flatdim(env.observation_space)
        coding = ActionCoding.between(actions.low.ravel(), actions.high.ravel(), size)
        self.spec = Spec(_input_coding(recipe, size), coding, action_repeat=recipe.action_repeat)

        # Gymnasium's AsyncVectorEnv takes a process for every environment, and on a few cores the
        # switching between them costs all that they gain.
        self._count, kind = recipe.envs, Worker if recipe.workers else InProcess
        self._workers: list[Worker | InProcess] = [
            kind(functools.partial(Envs, env_id, len(share), recipe.action_repeat))
            for share in np.array_split(range(recipe.envs), min(recipe.workers or 1, recipe.envs))
        ]

    def reset(self, rng: np.random.Generator) -> None:
        seeds = rng.integers(EVALUATION_SEED, size=self._count)
        self._see(np.concatenate(self._call("reset", seeds, idle)))

    def step(self, outputs: Floats, meanwhile: Work = idle) -> StepResult:
        # Only an episode that began in a non-finite state has a non-finite action to replace.
        actions = self.spec.actions.decode(np.nan_to_num(outputs), np.nan_to_num(self.states))
        parts = self._call("step", actions, meanwhile)
        steps = Steps(*map(np.concatenate, zip(*parts, strict=True)))
        self._see(steps.states)
        reached = self.spec.inputs.encode(steps.reached)
        return StepResult(steps.rewards, reached, steps.terminated, steps.ended)

    def meet(self, rival: Model) -> None:
        pass

    def evaluate(self, model: Model, deadline: float = math.inf) -> Evaluation:
        return play(model, self._env_id, self._eval_episodes, EVALUATION_SEED, deadline)

    def close(self) -> None:
        for worker in self._workers:
            worker.close()

    def _call(self, method: str, rows: Any, meanwhile: Work) -> list[Any]:
        shares = np.array_split(rows, len(self._workers))
        for worker, share in zip(self._workers, shares, strict=True):
            worker.begin(method, share)
        meanwhile()
        return [worker.finish() for worker in self._workers]

    def _see(self, states: Floats) -> None:
        self.states, self.observations = states, self.spec.inputs.encode(states)


def _input_coding(recipe: BoxRecipe, size: int) -> InputCoding:
    for name in ("input_centre", "input_scale"):
        if (given := len(getattr(recipe, name))) not in (1, size):
            raise HotlapError(f"{name} takes 1 number or {size}, one per input, not {given}")
    bound = recipe.state_bound or np.inf
    return InputCoding.of(size, bound=bound, centre=recipe.input_centre, scale=recipe.input_scale)


def play(
    model: Model, env_id: str, episodes: int, seed: int, deadline: float = math.inf
) -> Evaluation:
    """Plays episodes with the seeds from `seed` up. A score is an episode's total reward."""
    scores, lengths, change = np.zeros(episodes), np.zeros(episodes), 0.0
    with make_env(env_id) as env:
        sizes = tuple(map(gymnasium.spaces.flatdim, (env.observation_space, env.action_space)))
        if sizes != (model.state_size, model.action_size):
            raise HotlapError(
                f"the model maps {model.state_size} numbers to {model.action_size}, "
                f"but {env_id} needs {sizes[0]} to {sizes[1]}"
            )
        limit = (env.spec and env.spec.max_episode_steps) or MAX_EPISODE_STEPS
        for episode in range(episodes):
            state, _ = env.reset(seed=seed + episode)
            actions: list[Floats] = []
            while len(actions) < limit and not np.isnan(state).any():
                require_time(deadline)
                held = len(actions) % model.action_repeat
                actions.append(actions[-1] if held else model.act(np.reshape(state, (1, -1))))
                if not np.isfinite(actions[-1]).all():
                    break
                state, reward, *ends, _ = env.step(for_space(actions[-1], env.action_space))
                scores[episode] += np.nan_to_num(float(reward), posinf=0, neginf=0)
                if any(ends):
                    break
            lengths[episode] = len(actions)
            change += float(np.nansum(np.abs(np.diff(actions, axis=0)))) / model.action_size
    return Evaluation.of(scores, lengths, change / max(lengths.sum() - episodes, 1))
