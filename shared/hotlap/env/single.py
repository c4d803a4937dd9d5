"""`Hotlap-v0`, one car at a time."""

import math
from typing import Any

import gymnasium
import numpy as np

from hotlap.arrays import Floats
from hotlap.env.episodes import Episodes, action_space, state_space
from hotlap.env.options import Options
from hotlap.env.reward import TERMS
from hotlap.errors import HotlapError
from hotlap.setting import TICK_RATE


class HotlapEnv(gymnasium.Env[Floats, Floats]):
    """Takes the fields of `Options` as keywords. A crash terminates; the time limit truncates."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": TICK_RATE}  # noqa: RUF012

    def __init__(self, **keywords: Any) -> None:
        options = Options.of(keywords)
        self.episodes = Episodes(options, 1)
        self.observation_space = state_space(options.setting)
        self.action_space = action_space()
        self.render_mode = options.render_mode
        self.metadata = self.metadata | {"render_fps": TICK_RATE / options.step_ticks}
        self._state, self._scores = self.episodes.states[0], self.episodes.scores[:, 0]

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """`options` may fix the `track`, by name, and the `start`."""
        super().reset(seed=seed)
        episodes = self.episodes
        episodes.begin(0, self.np_random, options)
        track = episodes.simulator.tracks[episodes.track_indices[0]]
        return self._state.copy(), {"track": track.name}

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        action = np.asarray(action)
        if action.shape != (2,) or not math.isfinite(action.item(0) + action.item(1)):
            raise HotlapError(f"an action is two finite numbers, not {action}")
        episodes = self.episodes
        episodes.advance(action)
        scores, ends = self._scores.tolist(), episodes.ends
        info = dict(zip(TERMS, scores, strict=False))
        info["distance_m"] = episodes.distances_m.item()
        return self._state.copy(), scores[-1], ends.item(0), ends.item(1), info

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        from hotlap.env.picture import draw_episode  # noqa: PLC0415 - it loads pygame

        return draw_episode(self.episodes, 0)
