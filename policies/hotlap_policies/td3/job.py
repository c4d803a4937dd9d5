"""What a training run is asked to do."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import Field, ValidationError, model_validator

from hotlap.errors import HotlapError, first_problem
from hotlap.latency.budget import DEFAULT_BUDGET
from hotlap.setting import DEFAULT_SETTING, Setting
from hotlap.toml_file import Strict
from hotlap_policies.td3.presets import PRESETS, Preset
from hotlap_policies.td3.recipe import BoxRecipe, RacingRecipe

HOTLAP_ID = "Hotlap-v0"
DEFAULT_SECONDS = 60.0
RESUME_MAY_CHANGE = (
    *("seconds", "steps", "workers", "evaluations", "eval_episodes"),
    *("reward_clip", "final_reward_clip", "effort_penalty"),
)


class Job(Strict):
    """What to train, and for how long: until the first of `seconds` and `steps` runs out."""

    env: str = HOTLAP_ID
    recipe: BoxRecipe | RacingRecipe = RacingRecipe()
    seed: int = Field(default=0, ge=0)
    seconds: float | None = Field(default=None, gt=0)
    steps: int | None = Field(default=None, ge=1)

    tracks: tuple[str, ...] = ()  # to train on, in place of generated ones
    budget_ms: float = DEFAULT_BUDGET.ms
    traffic: tuple[str, ...] = ()  # see `traffic.Field`
    setting: Setting = DEFAULT_SETTING

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.seconds is None and self.steps is None:
            raise ValueError("a run needs a limit in seconds or in steps")
        if is_hotlap(self.env) != isinstance(self.recipe, RacingRecipe):
            raise ValueError(f"the racing recipe is the one for {HOTLAP_ID}, and for no other")
        for name in ("tracks", "budget_ms", "traffic", "setting"):
            if not is_hotlap(self.env) and getattr(self, name) != Job.model_fields[name].default:
                raise ValueError(f"{name} is for {HOTLAP_ID}, and means nothing to {self.env}")
        return self

    @classmethod
    def of(cls, fields: Mapping[str, Any], changes: Mapping[str, Any]) -> Self:
        """With `changes` made to the recipe among the fields, or to the environment's preset."""
        env = fields.get("env", HOTLAP_ID)
        preset = Preset(RacingRecipe()) if is_hotlap(env) else PRESETS.get(env, Preset(BoxRecipe()))
        recipe = fields.get("recipe", preset.recipe).changed(changes)
        if recipe.final_reward_clip and not recipe.reward_clip:
            if any(name.startswith("final") and name.endswith("clip") for name in changes):
                raise HotlapError("final_reward_clip is where reward_clip moves to: set both")
            recipe = recipe.changed({"final_reward_clip": "none"})  # the clip was turned off
        if fields.get("seconds") is None and fields.get("steps") is None:
            limit = {"steps": preset.steps} if preset.steps else {"seconds": DEFAULT_SECONDS}
            fields = {**fields, **limit}
        try:
            return cls(**{**fields, "recipe": recipe})
        except ValidationError as error:
            raise HotlapError(first_problem(error)) from error

    def continued(self, fields: Mapping[str, Any], changes: Mapping[str, Any]) -> Self:
        """For a resumed run, in which little may differ from what it began with."""
        limits = {"seconds": None, "steps": None} if {"seconds", "steps"} & fields.keys() else {}
        job = self.of({**dict(self), **limits, **fields}, changes)
        was, now = ({**dict(one.recipe), **dict(one)} for one in (self, job))
        for name in was:
            if name not in ("recipe", *RESUME_MAY_CHANGE) and was[name] != now[name]:
                raise HotlapError(f"this run began with {name} = {was[name]}, not {now[name]}")
        return job


def is_hotlap(env: str) -> bool:
    return env.removeprefix("hotlap:") == HOTLAP_ID
