"""Any Gymnasium environment with box spaces, as a task."""

from typing import Any

import gymnasium
import numpy as np

from hotlap.arrays import Floats
from hotlap.errors import HotlapError
from hotlap_policies.network.coding import ActionCoding, InputCoding
from hotlap_policies.network.model import Model
from hotlap_policies.td3.box_envs import Envs, Workers, for_space, make_env
from hotlap_policies.td3.recipe import BoxRecipe
from hotlap_policies.td3.task import Evaluation, Spec, StepResult, Work, idle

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

        self._count, copies = recipe.envs, (env_id, recipe.envs, recipe.action_repeat)
        self._envs = Workers(*copies, recipe.workers) if recipe.workers else Envs(*copies)

    def reset(self, rng: np.random.Generator) -> None:
        self._see(self._envs.reset(rng.integers(EVALUATION_SEED, size=self._count)))

    def step(self, outputs: Floats, rng: np.random.Generator, meanwhile: Work = idle) -> StepResult:
        # Only an episode that began in a non-finite state has a non-finite action to replace.
        actions = self.spec.actions.decode(np.nan_to_num(outputs), np.nan_to_num(self.states))
        if isinstance(self._envs, Workers):
            self._envs.begin_step(actions)
            meanwhile()
            steps = self._envs.finish_step()
        else:
            meanwhile()
            steps = self._envs.step(actions)
        self._see(steps.states)
        reached = self.spec.inputs.encode(steps.reached)
        return StepResult(steps.rewards, reached, steps.terminated, steps.ended)

    def evaluate(self, model: Model) -> Evaluation:
        return play(model, self._env_id, self._eval_episodes, EVALUATION_SEED)

    def close(self) -> None:
        self._envs.close()

    def _see(self, states: Floats) -> None:
        self.states, self.observations = states, self.spec.inputs.encode(states)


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
                state, reward, *ends, _ = env.step(for_space(actions[-1], env.action_space))
                scores[episode] += np.nan_to_num(float(reward), posinf=0, neginf=0)
                if any(ends):
                    break
            lengths[episode] = len(actions)
            change += float(np.nansum(np.abs(np.diff(actions, axis=0)))) / model.action_size
    return Evaluation.of(scores, lengths, change / max(lengths.sum() - episodes, 1))
