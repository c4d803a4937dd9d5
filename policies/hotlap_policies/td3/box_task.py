"""Any Gymnasium environment with box spaces, as a task."""

import functools
import multiprocessing
import signal
from typing import Any, SupportsFloat

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AsyncVectorEnv, AutoresetMode, SyncVectorEnv

from hotlap.arrays import Floats
from hotlap.errors import HotlapError
from hotlap_policies.network.coding import ActionCoding, InputCoding
from hotlap_policies.network.model import Model
from hotlap_policies.td3.recipe import BoxRecipe
from hotlap_policies.td3.task import Evaluation, Outcome, Spec, Work, idle

MAX_STATE_SIZE = 4096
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

        makers = [functools.partial(_repeating, env_id, recipe.action_repeat)] * recipe.envs
        mode = AutoresetMode.DISABLED
        self._envs: AsyncVectorEnv[Any, Any] | SyncVectorEnv[Any, Any] = (
            AsyncVectorEnv(makers, context="spawn", autoreset_mode=mode)
            if recipe.workers
            else SyncVectorEnv(makers, autoreset_mode=mode)
        )

    def reset(self, rng: np.random.Generator) -> None:
        seeds: list[int | None] = rng.integers(EVALUATION_SEED, size=self._envs.num_envs).tolist()
        self._see(self._envs.reset(seed=seeds)[0])

    def step(self, outputs: Floats, rng: np.random.Generator, meanwhile: Work = idle) -> Outcome:
        # Only an episode that began in a non-finite state has a non-finite action to replace.
        actions = self.spec.actions.decode(np.nan_to_num(outputs), np.nan_to_num(self.states))
        envs, actions = self._envs, _for_space(actions, self._envs.action_space)
        if isinstance(envs, AsyncVectorEnv):
            envs.step_async(actions)
            try:
                meanwhile()
            finally:
                stepped = envs.step_wait()
        else:
            meanwhile()
            stepped = envs.step(actions)
        states, rewards, terminated, truncated, _ = stepped
        self._see(states)
        ended = terminated | truncated | ~np.isfinite(self.observations).all(axis=1)
        outcome = Outcome(rewards.astype(np.float32), self.observations, terminated, ended)
        if ended.any():
            self._see(self._envs.reset(options={"reset_mask": ended})[0])
        return outcome

    def evaluate(self, model: Model) -> Evaluation:
        return play(model, self._env_id, self._eval_episodes, EVALUATION_SEED)

    def close(self) -> None:
        self._envs.close()

    def _see(self, states: Any) -> None:
        self.states = np.array(states, np.float32).reshape(self._envs.num_envs, -1)
        self.observations = self.spec.inputs.encode(self.states)


class _Repeat(gymnasium.Wrapper[Any, Any, Any, Any]):
    def __init__(self, env: gymnasium.Env[Any, Any], steps: int) -> None:
        super().__init__(env)
        self._steps = steps

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, dict[str, Any]]:
        total = 0.0
        for _ in range(self._steps):
            state, reward, terminated, truncated, _ = self.env.step(action)
            total += float(reward)
            if terminated or truncated:
                break
        return state, total, terminated, truncated, {}


def _repeating(env_id: str, steps: int) -> gymnasium.Env[Any, Any]:
    if multiprocessing.parent_process():
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the trainer, who ends workers
    return _Repeat(make_env(env_id), steps)


def _input_coding(recipe: BoxRecipe, size: int) -> InputCoding:
    for name in ("input_centre", "input_scale"):
        if (given := len(getattr(recipe, name))) not in (1, size):
            raise HotlapError(f"{name} takes 1 number or {size}, one per input, not {given}")
    bound = recipe.state_bound or np.inf
    return InputCoding.of(size, bound=bound, centre=recipe.input_centre, scale=recipe.input_scale)


def play(model: Model, env_id: str, episodes: int, seed: int) -> Evaluation:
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
                held = len(actions) % model.action_repeat
                actions.append(actions[-1] if held else model.act(np.reshape(state, (1, -1))))
                if not np.isfinite(actions[-1]).all():
                    break
                state, reward, *ends, _ = env.step(_for_space(actions[-1], env.action_space))
                scores[episode] += np.nan_to_num(float(reward), posinf=0, neginf=0)
                if any(ends):
                    break
            lengths[episode] = len(actions)
            change += float(np.nansum(np.abs(np.diff(actions, axis=0)))) / model.action_size
    return Evaluation.of(scores, lengths, change / max(lengths.sum() - episodes, 1))


def make_env(env_id: str) -> gymnasium.Env[Any, Any]:
    try:
        env = gymnasium.make(env_id, disable_env_checker=True)
    except (gymnasium.error.Error, ImportError, ValueError) as error:
        raise HotlapError(f"cannot make {env_id}: {' '.join(str(error).split())}") from error
    states, actions = env.observation_space, env.action_space
    if not isinstance(states, Box) or not isinstance(actions, Box):
        kinds = f"{type(states).__name__} states and {type(actions).__name__} actions"
        raise HotlapError(f"TD3 needs Box spaces, but {env_id} has {kinds}")
    if not actions.is_bounded():
        raise HotlapError(f"TD3 needs bounds on every action, but {env_id} has {actions}")
    if states.low.size > MAX_STATE_SIZE:
        raise HotlapError(
            f"{env_id} has states of {states.low.size:,} numbers; the limit is {MAX_STATE_SIZE:,}"
        )
    return env


def _for_space(actions: Floats, space: Any) -> Any:
    # A float64 bound may lie a hair inside its float32 form.
    return actions.reshape(space.shape).clip(space.low, space.high).astype(space.dtype)
