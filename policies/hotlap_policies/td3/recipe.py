"""Every figure of a training run."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from hotlap.budget import DEFAULT_BUDGET
from hotlap.errors import HotlapError, first_problem
from hotlap.setting import DEFAULT_SETTING, Setting
from hotlap.toml_file import Strict

HOTLAP_ID = "Hotlap-v0"

Share = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(gt=0, le=1)]
Amount = Annotated[float, Field(ge=0, le=1000)]
Count = Annotated[int, Field(ge=1, le=65_536)]
Layers = Annotated[
    tuple[Annotated[int, Field(ge=1, le=2048)], ...],
    BeforeValidator(lambda layers: layers.split(",") if isinstance(layers, str) else layers),
    Field(min_length=1, max_length=8),
]


class Recipe(Strict):
    """For any environment. Noise is in units of half an action's range."""

    actor: Layers = (256, 256)
    critic: Layers = (256, 256)
    batch: Count = 256
    learning_rate: Rate = 1e-3
    final_rate_share: Share = 1.0  # the learning rate falls to this share of itself by the end
    discount: Annotated[float, Field(ge=0, lt=1)] = 0.99
    n_step: Annotated[int, Field(ge=1, le=100)] = 1
    tau: Rate = 0.005  # how far the targets move towards the networks at each of their updates
    policy_delay: Count = 2
    target_noise: Amount = 0.2
    target_noise_clip: Amount = 0.5
    saturation_penalty: Amount = 0.0  # on the square of what enters the actor's tanh

    noise: Amount = 0.1  # for exploration
    final_noise_share: Share = 1.0
    warm_up: Annotated[int, Field(ge=1)] = 1000  # steps of random actions
    buffer: Annotated[int, Field(ge=1, le=10**8)] = 1_000_000
    envs: Count = 1
    updates: Count = 1  # after each step of all the environments

    evaluations: Count = 10
    eval_episodes: Annotated[int, Field(ge=1, le=10_000)] = 10

    def changed(self, changes: Mapping[str, Any]) -> Self:
        fields = self.model_dump()
        changes = {key.replace("-", "_"): value for key, value in changes.items()}
        if unknown := changes.keys() - fields.keys():
            raise HotlapError(f"no figure is called {min(unknown)!r}; use {', '.join(fields)}")
        try:
            return self.model_validate(fields | changes)
        except ValidationError as error:
            raise HotlapError(first_problem(error)) from error


class RacingRecipe(Recipe):
    """For Hotlap, where steps are cheap and updates are not. Rewards are in seconds."""

    actor: Layers = (64, 64)
    critic: Layers = (64, 64)
    final_rate_share: Share = 0.05
    discount: Annotated[float, Field(ge=0, lt=1)] = 0.98
    n_step: Annotated[int, Field(ge=1, le=100)] = 3
    tau: Rate = 0.02
    saturation_penalty: Amount = 1e-4
    noise: Amount = 0.3
    final_noise_share: Share = 0.33
    warm_up: Annotated[int, Field(ge=1)] = 2500
    buffer: Annotated[int, Field(ge=1, le=10**8)] = 500_000
    envs: Count = 128
    updates: Count = 2
    evaluations: Count = 5
    eval_episodes: Annotated[int, Field(ge=1, le=10_000)] = 100

    hold_ticks: Annotated[int, Field(ge=1, le=60)] = 6  # that an action lasts, in whole turns
    episode_s: Annotated[float, Field(ge=1, le=3600)] = 15.0
    generated_tracks: Annotated[int, Field(ge=1, le=5000)] = 200
    retry_share: Share = 0.5  # of episodes, which start shortly before a recent crash
    crash_penalty: Amount = 2.5
    wall_penalty: Amount = 2.0
    steering_penalty: Amount = 0.02
    contact_penalty: Amount = 0.2


class Job(Strict):
    """What to train, and for how long: until the first of `seconds` and `steps` runs out."""

    env: str = HOTLAP_ID
    recipe: Recipe | RacingRecipe = RacingRecipe()
    seed: int = Field(default=0, ge=0)
    seconds: float | None = Field(default=None, gt=0)
    steps: int | None = Field(default=None, ge=1)

    tracks: tuple[str, ...] = ()  # to train on, in place of generated ones
    budget_ms: float = DEFAULT_BUDGET.ms
    traffic: int = Field(default=0, ge=0, le=15)  # `rules` cars ahead of each learner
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
        """With `changes` made to the recipe among the fields, or to the environment's default."""
        default = RacingRecipe() if is_hotlap(fields.get("env", HOTLAP_ID)) else Recipe()
        recipe = fields.get("recipe", default).changed(changes)
        try:
            return cls(**{**fields, "recipe": recipe})
        except ValidationError as error:
            raise HotlapError(first_problem(error)) from error

    def continued(self, fields: Mapping[str, Any], changes: Mapping[str, Any]) -> Self:
        """For a resumed run, which may get a new limit. Anything else given must be as it was."""
        limits = {"seconds": None, "steps": None} if {"seconds", "steps"} & fields.keys() else {}
        job = self.of({**dict(self), **limits, **fields}, changes)
        was, now = ({**dict(one.recipe), **dict(one)} for one in (self, job))
        for name in was:
            if name not in ("recipe", "seconds", "steps") and was[name] != now[name]:
                raise HotlapError(f"this run began with {name} = {was[name]}, not {now[name]}")
        return job


def is_hotlap(env: str) -> bool:
    return env.removeprefix("hotlap:") == HOTLAP_ID
