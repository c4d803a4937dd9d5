"""Copies of a Gymnasium environment with box spaces."""

from typing import Any, NamedTuple

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from hotlap.arrays import Bools, Floats
from hotlap.errors import HotlapError

MAX_STATE_SIZE = 4096


class Steps(NamedTuple):
    """One row for each environment."""

    rewards: Floats
    reached: Floats
    terminated: Bools
    ended: Bools
    states: Floats  # to act on next: those reached, or the first of a new episode


class Envs:
    """Holds each action for `repeat` steps. A state that holds a NaN ends its episode."""

    def __init__(self, env_id: str, count: int, repeat: int) -> None:
        self._envs, self._repeat = [make_env(env_id) for _ in range(count)], repeat

    def reset(self, seeds: Any) -> Floats:
        return _rows(
            [env.reset(seed=int(seed))[0] for env, seed in zip(self._envs, seeds, strict=True)]
        )

    def step(self, actions: Floats) -> Steps:
        steps = map(self._step, self._envs, actions)
        rewards, reached, terminated, ended, states = zip(*steps, strict=True)
        return Steps(
            np.array(rewards, np.float32),
            _rows(reached),
            np.array(terminated, bool),
            np.array(ended, bool),
            _rows(states),
        )

    def close(self) -> None:
        for env in self._envs:
            env.close()

    def _step(self, env: gymnasium.Env[Any, Any], action: Floats) -> tuple[Any, ...]:
        total, action = 0.0, for_space(action, env.action_space)
        for _ in range(self._repeat):
            state, reward, terminated, truncated, _ = env.step(action)
            total += float(reward)
            if ended := terminated or truncated or np.isnan(state).any():
                break
        reached = np.array(state)  # an environment may use its array again
        return total, reached, terminated, ended, env.reset()[0] if ended else reached


def _rows(states: Any) -> Floats:
    return np.array(states, np.float32).reshape(len(states), -1)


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


def for_space(actions: Floats, space: Any) -> Any:
    # A float64 bound may lie a hair inside its float32 form.
    return actions.reshape(space.shape).clip(space.low, space.high).astype(space.dtype)
