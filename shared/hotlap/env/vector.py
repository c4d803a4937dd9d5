"""`Hotlap-v0`, many cars in one kernel call."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from hotlap.arrays import Bools, Doubles, Floats
from hotlap.env.episodes import Episodes, action_space, state_space
from hotlap.env.options import Options
from hotlap.env.reward import TERMS
from hotlap.errors import HotlapError
from hotlap.setting import TICK_RATE


class HotlapVectorEnv(VectorEnv[Floats, Floats, Any]):
    """Behaves as a `SyncVectorEnv` of `HotlapEnv`s does, seeds and all three autoreset modes."""

    def __init__(
        self,
        num_envs: int = 1,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **keywords: Any,
    ) -> None:
        if num_envs < 1:
            raise HotlapError(f"num_envs must be 1 or more, not {num_envs}")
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
            self._ended[index] = False
        return self.episodes.states.copy(), {}

    def step(self, actions: Floats) -> tuple[Floats, Doubles, Bools, Bools, dict[str, Any]]:
        if len(self._rngs) < self.num_envs:
            raise ResetNeeded("call reset() before step()")
        actions = np.asarray(actions)
        if actions.shape != (self.num_envs, 2) or not np.isfinite(actions).all():
            raise HotlapError(f"actions must be finite, and of shape ({self.num_envs}, 2)")
        episodes = self.episodes
        episodes.advance(actions)
        scores, ends = episodes.scores.copy(), episodes.ends.copy()
        stepped = np.ones(self.num_envs, np.bool_)
        if self.autoreset_mode is AutoresetMode.NEXT_STEP:
            stepped, restarted = ~self._ended, self._restart(self._ended)
            scores[:, restarted] = ends[:, restarted] = 0
        self._ended = ends[0] | ends[1]
        info = _masked(dict(zip(TERMS, scores, strict=False)), stepped)
        info |= _masked({"distance_m": episodes.distances_m.copy()}, stepped)
        if self.autoreset_mode is AutoresetMode.SAME_STEP and self._ended.any():
            info = self._with_finals(info)
            self._restart(self._ended)
        return episodes.states.copy(), scores[-1], ends[0], ends[1], info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        from hotlap.env.picture import draw_episode  # noqa: PLC0415 - it loads pygame

        return tuple(draw_episode(self.episodes, index) for index in range(self.num_envs))

    def _restart(self, mask: Bools) -> list[int]:
        indices: list[int] = np.flatnonzero(mask).tolist()
        for index in indices:
            self.episodes.begin(index, self._rngs[index], None)
        return indices

    def _with_finals(self, info: dict[str, Any]) -> dict[str, Any]:
        values = {key: value for key, value in info.items() if not key.startswith("_")}
        states = np.full(self.num_envs, None)
        for index in np.flatnonzero(self._ended):
            states[index] = self.episodes.states[index].copy()
        finals = {"final_obs": states, "final_info": _masked(values, self._ended)}
        return _masked(values, ~self._ended) | _masked(finals, self._ended)


def _masked(values: dict[str, Any], mask: Bools) -> dict[str, Any]:
    """Gymnasium's form of a vector's info: `_key` says which environments have `key`."""
    return values | {f"_{key}": mask for key in values}
