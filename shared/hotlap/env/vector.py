"""`Hotlap-v0`, many cars in one kernel call."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from hotlap.arrays import Bools, Doubles, Floats
from hotlap.env.copying import Copyable
from hotlap.env.episodes import Episodes, action_space, state_space
from hotlap.env.facts import FACTS, LAPS
from hotlap.env.options import Options
from hotlap.env.reward import TERMS
from hotlap.errors import HotlapError
from hotlap.setting import TICK_RATE


class HotlapVectorEnv(Copyable, VectorEnv[Floats, Floats, Any]):
    """Behaves as a `SyncVectorEnv` of `HotlapEnv`s does, seeds and all three autoreset modes."""

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        **keywords: Any,
    ) -> None:
        if num_envs < 1:
            raise HotlapError(f"num_envs must be 1 or more, not {num_envs}")
        if max_episode_steps is not None and max_episode_steps < 1:
            raise HotlapError(f"max_episode_steps must be 1 or more, not {max_episode_steps}")
        options = Options.of(keywords)
        self.episodes = Episodes(options, num_envs)
        self.num_envs = num_envs
        self.single_observation_space = state_space(options.setting)
        self.single_action_space = action_space()
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.render_mode = options.render_mode
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        self.metadata = {
            "autoreset_mode": self.autoreset_mode,
            "render_modes": ["rgb_array"],
            "render_fps": TICK_RATE / options.step_ticks,
        }
        self._rngs: dict[int, np.random.Generator] = {}
        self._ended = np.zeros(num_envs, np.bool_)
        self._steps, self._most_steps = np.zeros(num_envs, np.int64), max_episode_steps
        self._names = np.array([track.name for track in self.episodes.simulator.tracks], object)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Floats, dict[str, Any]]:
        """Environment i gets `seed + i`. `options["reset_mask"]` picks the ones to reset."""
        mask = np.asarray((options or {}).get("reset_mask", [True] * self.num_envs))
        if mask.shape != (self.num_envs,) or (
            isinstance(seed, Sequence) and len(seed) != self.num_envs
        ):
            raise HotlapError(f"seeds and reset masks need {self.num_envs} entries")
        choices = {key: value for key, value in (options or {}).items() if key != "reset_mask"}
        for index in np.flatnonzero(mask).tolist():
            own = seed[index] if isinstance(seed, Sequence) else seed
            if own is not None or index not in self._rngs:
                shift = 0 if isinstance(seed, Sequence) else index
                self._rngs[index] = np_random(None if own is None else int(own) + shift)[0]
            self.episodes.begin(index, self._rngs[index], choices)
            self._ended[index], self._steps[index] = False, 0
        return self.episodes.states, self._tracks(mask.astype(bool)) | self._facts(
            mask.astype(bool)
        )

    def step(self, actions: Floats) -> tuple[Floats, Doubles, Bools, Bools, dict[str, Any]]:
        if len(self._rngs) < self.num_envs:
            raise ResetNeeded("call reset() before step()")
        actions = np.asarray(actions)
        if actions.shape != (self.num_envs, 2) or not np.isfinite(actions).all():
            raise HotlapError(f"actions must be finite, and of shape ({self.num_envs}, 2)")
        episodes = self.episodes
        episodes.advance(actions)
        scores, ends = episodes.scores.copy(), episodes.ends.copy()
        self._steps += 1
        if self._most_steps:
            ends[1] |= self._steps >= self._most_steps
        everywhere = np.ones(self.num_envs, np.bool_)
        restarted, finals = ~everywhere, {}
        if self.autoreset_mode is AutoresetMode.NEXT_STEP and self._ended.any():
            restarted = self._restart()
            scores[:, restarted] = ends[:, restarted] = 0
        self._ended = ends[0] | ends[1]
        terms = dict(zip(TERMS, scores, strict=False))
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._ended.any():
            finals = self._finals(terms)
            restarted = self._restart()
        info = _masked(terms, ~restarted) | self._facts(everywhere) | finals
        if restarted.any():
            info |= self._tracks(restarted)
        return episodes.states, scores[-1], ends[0], ends[1], info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        from hotlap.env.picture import draw_episode  # noqa: PLC0415 - it loads pygame

        return tuple(draw_episode(self.episodes, index) for index in range(self.num_envs))

    def _restart(self) -> Bools:
        for index in np.flatnonzero(self._ended).tolist():
            self.episodes.begin(index, self._rngs[index], None)
            self._steps[index] = 0
        return self._ended.copy()

    def _tracks(self, mask: Bools) -> dict[str, Any]:
        names = np.where(mask, self._names[self.episodes.track_indices], np.array(None))
        return _masked({"track": names}, mask)

    def _facts(self, mask: Bools) -> dict[str, Any]:
        rows = list(self.episodes.facts.copy())
        rows[LAPS] = rows[LAPS].astype(np.int64)
        return _masked(dict(zip(FACTS, rows, strict=True)), mask)

    def _finals(self, terms: dict[str, Any]) -> dict[str, Any]:
        ended, states = self._ended.copy(), np.full(self.num_envs, None)
        for index, state in zip(np.flatnonzero(ended), self.episodes.states[ended], strict=True):
            states[index] = state
        info = _masked(terms, ended) | self._facts(ended)
        return _masked({"final_obs": states, "final_info": info}, ended)


def _masked(values: dict[str, Any], mask: Bools) -> dict[str, Any]:
    """Gymnasium's form of a vector's info: `_key` says which environments have `key`."""
    return values | {f"_{key}": mask for key in values}
