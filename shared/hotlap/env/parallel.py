"""A race with contact in which every car is an agent, as a PettingZoo parallel environment."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from gymnasium.error import ResetNeeded
from gymnasium.spaces import Box, Space
from gymnasium.utils.seeding import np_random

from hotlap.arrays import Floats
from hotlap.env.copying import Copyable
from hotlap.env.episodes import Episodes, action_space, as_action, state_space
from hotlap.env.options import MAX_TRAFFIC, Options
from hotlap.errors import HotlapError
from hotlap.setting import TICK_RATE

try:
    from pettingzoo import ParallelEnv
except ImportError as error:
    raise HotlapError("this needs PettingZoo: pip install 'hotlap[pettingzoo]'") from error

Infos: TypeAlias = dict[str, dict[str, Any]]
Flags: TypeAlias = dict[str, bool]


class HotlapParallelEnv(Copyable, ParallelEnv):  # type: ignore[misc]
    """`car_0` starts in front. A crash ends that agent's episode, and its car leaves the track."""

    metadata: dict[str, Any] = {"name": "hotlap_v0", "render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, cars: int = 4, **keywords: Any) -> None:
        options = Options.of(keywords)
        most = MAX_TRAFFIC + 1 - len(options.traffic)
        if not isinstance(cars, int) or not 1 <= cars <= most:
            raise HotlapError(f"cars must be 1 to {most}, not {cars!r}")
        self.episodes = Episodes(options, 1, learners=cars)
        self._seats = {f"car_{seat}": seat for seat in range(cars)}
        self.possible_agents = list(self._seats)
        self.agents: list[str] = []
        self.observation_spaces = {name: state_space(options.setting) for name in self._seats}
        self.action_spaces = {name: action_space() for name in self._seats}
        self.state_space = Box(-1, 1, (cars * options.setting.state_size,))
        self.render_mode = options.render_mode
        self.metadata = {**self.metadata, "render_fps": TICK_RATE / options.step_ticks}
        self._rng = np_random()[0]

    def observation_space(self, agent: str) -> Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Floats], Infos]:
        """`options` may fix the `track`, by name, and the `start` of the first car."""
        if seed is not None:
            self._rng = np_random(seed)[0]
        self.episodes.begin(0, self._rng, options)
        self.agents = list(self._seats)
        infos = {name: self.episodes.reset_info(seat) for name, seat in self._seats.items()}
        return dict(zip(self.agents, self.episodes.states, strict=True)), infos

    def step(
        self, actions: Mapping[str, Floats]
    ) -> tuple[dict[str, Floats], dict[str, float], Flags, Flags, Infos]:
        if not self.agents:
            raise ResetNeeded("no car is racing; call reset()")
        if missing := set(self.agents) - actions.keys():
            raise HotlapError(f"{min(missing)} has no action")
        episodes, seats = self.episodes, {name: self._seats[name] for name in self.agents}
        rows = np.zeros((len(self._seats), 2), np.float32)
        for name, seat in seats.items():
            rows[seat] = as_action(actions[name])
        episodes.advance(rows)
        episodes.simulator.cars["solid"][: len(rows)] &= ~episodes.ends[0]
        self.agents = [name for name, seat in seats.items() if not episodes.ends[:, seat].any()]
        states, rewards, (terminated, truncated) = (
            episodes.states,
            episodes.scores[-1].tolist(),
            episodes.ends.tolist(),
        )
        return (
            {name: states[seat] for name, seat in seats.items()},
            {name: rewards[seat] for name, seat in seats.items()},
            {name: terminated[seat] for name, seat in seats.items()},
            {name: truncated[seat] for name, seat in seats.items()},
            {name: episodes.step_info(seat) for name, seat in seats.items()},
        )

    def state(self) -> Floats:
        """The states of all cars, in a row."""
        return self.episodes.states.ravel()

    def render(self) -> Any:
        """Follows the first car that is still racing."""
        if self.render_mode is None:
            return None
        from hotlap.env.picture import draw_episode  # noqa: PLC0415 - it loads pygame

        return draw_episode(self.episodes, 0, self._seats[(self.agents or ["car_0"])[0]])


parallel_env = HotlapParallelEnv  # as PettingZoo's users expect to call it
