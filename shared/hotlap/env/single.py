"""`Hotlap-v0`, one car at a time."""

from typing import Any

import gymnasium

from hotlap.arrays import Floats
from hotlap.env.copying import Copyable
from hotlap.env.episodes import Episodes, action_space, as_action, state_space
from hotlap.env.options import Options
from hotlap.setting import TICK_RATE


class HotlapEnv(Copyable, gymnasium.Env[Floats, Floats]):
    """Takes the fields of `Options` as keywords. A crash terminates; the time limit truncates."""

    metadata = {"render_modes": ["rgb_array"], "render_fps": TICK_RATE}  # noqa: RUF012

    def __init__(self, **keywords: Any) -> None:
        options = Options.of(keywords)
        self.episodes = Episodes(options, 1)
        self.observation_space = state_space(options.setting)
        self.action_space = action_space()
        self.render_mode = options.render_mode
        self.metadata = self.metadata | {"render_fps": TICK_RATE / options.step_ticks}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """`options` may fix the `track`, by name, and the `start`."""
        super().reset(seed=seed)
        episodes = self.episodes
        episodes.begin(0, self.np_random, options)
        return episodes.states[0], episodes.reset_info(0)

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        episodes = self.episodes
        episodes.advance(as_action(action))
        state, reward, ends = episodes.simulator.states[0], episodes.scores.item(-1), episodes.ends
        return state.copy(), reward, ends.item(0), ends.item(1), episodes.step_info(0)

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        from hotlap.env.picture import draw_episode  # noqa: PLC0415 - it loads pygame

        return draw_episode(self.episodes, 0)
