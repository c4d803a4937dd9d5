"""What TD3 needs from an environment, and how an actor's evaluation is summed up."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np
from pydantic import BaseModel

from hotlap.arrays import Bools, Doubles, Floats
from hotlap.setting import Setting
from hotlap_policies.network.coding import ActionCoding, InputCoding, Mirror
from hotlap_policies.network.model import Model

Work = Callable[[], None]


def idle() -> None:
    pass


class OutOfTime(Exception):
    """An evaluation has passed its deadline."""


def require_time(deadline: float) -> None:
    if time.perf_counter() > deadline:
        raise OutOfTime


@dataclass(frozen=True)
class Spec:
    """The meaning of a task's numbers.

    An observation is the coded state, followed by any hints: facts that only the critics see.
    """

    inputs: InputCoding
    actions: ActionCoding
    hints: int = 0
    mirror: Mirror | None = None  # of whole observations
    setting: Setting | None = None
    step_ticks: int = 1  # of a car, in one step of the task
    action_repeat: int = 1  # steps of any other environment, in one step of the task

    @property
    def state_size(self) -> int:
        return len(self.inputs.scale)

    @property
    def action_size(self) -> int:
        return len(self.actions.span)

    @property
    def state_mirror(self) -> Mirror | None:
        whole, size = self.mirror, self.state_size
        return whole and Mirror(whole.order[:size], whole.state_signs[:size], whole.output_signs)


class StepResult(NamedTuple):
    rewards: Floats
    observations: Floats  # where the step led, even if the episode then began again
    terminated: Bools
    ended: Bools  # terminated or truncated


class Evaluation(BaseModel):
    """Of the actor without noise, on episodes that it does not train on."""

    mean: float  # of the episodes' scores; the actor with the highest is kept
    best: float
    spread: float  # standard deviation
    median_length: float  # in steps, or for a car in ticks
    smoothness: float  # mean absolute change of the action from one step to the next
    finished: float | None = None  # share of the laps
    lap_ratio: float | None = None  # median, against the reference lap

    @classmethod
    def of(cls, scores: Doubles, lengths: Doubles, smoothness: float, **more: float | None) -> Self:
        return cls(
            mean=float(scores.mean()),
            best=float(scores.max()),
            spread=float(scores.std()),
            median_length=float(np.median(lengths)),
            smoothness=smoothness,
            **more,
        )

    def __str__(self) -> str:
        if self.finished is None:
            return (
                f"return {self.mean:.1f} +/- {self.spread:.1f} (best {self.best:.1f}), "
                f"median length {self.median_length:g}"
            )
        pace = f" in {self.lap_ratio:.3f} x the reference time" if self.lap_ratio else ""
        return f"finishes {self.finished:.0%} of test laps{pace}"


class Task(Protocol):
    """Environments side by side, each of which begins a new episode as soon as one ends."""

    spec: Spec
    states: Floats  # to act on next
    observations: Floats  # of those states

    def reset(self, rng: np.random.Generator) -> None: ...

    def step(self, outputs: Floats, meanwhile: Work = idle) -> StepResult:
        """Calls `meanwhile` once: while worker processes take the step, or else after it."""

    def meet(self, rival: Model) -> None:
        """Shows it the learner as it is now, in case that is to race against itself."""

    def evaluate(self, model: Model, deadline: float = math.inf) -> Evaluation:
        """Raises OutOfTime once `time.perf_counter` passes the deadline."""

    def close(self) -> None: ...
