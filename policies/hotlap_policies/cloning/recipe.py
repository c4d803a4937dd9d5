"""Every hyperparameter of cloning."""

import itertools
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, field_validator

from hotlap_policies.hyperparameters import (
    LAYER_COUNT,
    LISTED,
    Amount,
    BelowOne,
    Hyperparameters,
    Rate,
    Share,
)

SMALL_DATASET = 20_000  # rows; with fewer, a smaller batch gives an epoch enough steps

Units = Annotated[int, Field(ge=1, le=1024)]


class Recipe(Hyperparameters):
    hidden: Annotated[tuple[Units, ...], LISTED, LAYER_COUNT] = (32, 32)
    activation: Literal["relu", "leaky_relu"] = "relu"
    log_rays: bool = True
    min_throttle: BelowOne | None = None  # what an output of -1 means; by default as the demos need
    smoothing: BelowOne = 0.7  # share of the previous steering that is kept each tick

    reaction_ms: Amount | None = None  # from a state to its answer; by default it is measured
    steer_weight: Amount = 1.0  # a steering error counts 1 + this x |steer| times
    # Of |steer|. With no edges there is no resampling.
    bucket_edges: Annotated[tuple[float, ...], LISTED] = (0.3, 0.7)
    mirror: bool = True
    scramble: Share = 0.5  # of rows, which are shown another row's previous steering
    recovery: BelowOne = 0.5  # share of the rows that show the way back to the demonstrator's line
    match_pace: bool = True  # each test drive brings its speed nearer to the demonstrator's
    validation_share: Annotated[float, Field(gt=0, le=0.5)] = 0.2
    hold_out: str = "auto"  # the track to keep back whole, or "none"

    learning_rate: Rate = 1e-3
    batch: PositiveInt | None = None  # by default 64, or 32 for a small dataset
    clip: Annotated[float, Field(gt=0, allow_inf_nan=True)] = 1.0  # the gradient's greatest length
    epochs: PositiveInt = 60
    patience: PositiveInt = 15  # epochs without a gain, in validation loss or in driving
    drive_every: PositiveInt = 5  # epochs between test drives
    rounds: PositiveInt = 3  # with a teacher, if there is one
    seed: NonNegativeInt = 0

    @field_validator("bucket_edges")
    @classmethod
    def _ascend(cls, edges: tuple[float, ...]) -> tuple[float, ...]:
        if any(low >= high for low, high in itertools.pairwise((0, *edges, 1))):
            raise ValueError("they must ascend, between 0 and 1")
        return edges

    def batch_for(self, rows: int) -> int:
        return self.batch or (32 if rows < SMALL_DATASET else 64)
