"""What can be set about `Hotlap-v0`, single or vectorised."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, InstanceOf, ValidationError, field_validator, model_validator

from hotlap.callables import callable_driver
from hotlap.env.reward import RewardFunction, Weights
from hotlap.errors import HotlapError, first_problem
from hotlap.latency.budget import DEFAULT_BUDGET, Budget
from hotlap.policy import Driver
from hotlap.setting import DEFAULT_SETTING, TICK_RATE, Setting
from hotlap.toml_file import Strict
from hotlap.tracks.catalog import load_tracks
from hotlap.tracks.track import Track

MAX_TRAFFIC = 15


class Options(Strict):
    """The keywords of `gymnasium.make` and `make_vec`."""

    track: tuple[InstanceOf[Track] | str | Path, ...] = Field(default=("meadow",), min_length=1)
    budget_ms: float = DEFAULT_BUDGET.ms
    action_repeat: int = Field(default=1, ge=1, le=TICK_RATE)  # turns that one action lasts
    time_limit_s: float = Field(default=60.0, gt=0)
    start_speed: Annotated[float, Field(ge=0, le=1)] = 0.0  # the most, as a share of top speed
    reward: Weights | RewardFunction = Weights()
    traffic: Sequence[InstanceOf[Driver]] = Field(default=(), max_length=MAX_TRAFFIC)
    setting: Setting = DEFAULT_SETTING
    render_mode: Literal["rgb_array"] | None = None

    @classmethod
    def of(cls, keywords: dict[str, Any]) -> Self:
        try:
            return cls(**keywords)
        except ValidationError as error:
            raise HotlapError(f"Hotlap-v0: {first_problem(error)}") from error

    @field_validator("track", mode="before")
    @classmethod
    def _one_or_many(cls, track: Any) -> Any:
        return [track] if isinstance(track, str | os.PathLike | Track) else track

    @field_validator("reward", mode="plain")
    @classmethod
    def _weights_or_function(cls, reward: Any) -> Any:
        return reward if callable(reward) else Weights.model_validate(reward)

    @field_validator("traffic", mode="before")
    @classmethod
    def _as_drivers(cls, traffic: Any) -> Any:
        drivers = list(traffic) if isinstance(traffic, list | tuple) else [traffic]
        for seat, one in enumerate(drivers):
            if isinstance(one, str | os.PathLike):
                raise ValueError(
                    f"load it first: hotlap_policies.drivers.load_driver({str(one)!r})"
                )
            if callable(one):
                drivers[seat] = callable_driver(one, getattr(one, "__name__", type(one).__name__))
        return drivers

    @model_validator(mode="after")
    def _traffic_fits(self) -> Self:
        for driver in self.traffic:
            driver.require(self.setting)
        return self

    @property
    def turn_ticks(self) -> int:
        return Budget(self.budget_ms).turn_ticks

    @property
    def step_ticks(self) -> int:
        return self.turn_ticks * self.action_repeat

    def load_tracks(self) -> list[Track]:
        return [
            track
            for entry in self.track
            for track in ([entry] if isinstance(entry, Track) else load_tracks([str(entry)]))
        ]
