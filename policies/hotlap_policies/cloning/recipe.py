"""Every hyperparameter of a training run. It imports nothing heavy: `--help` reads its defaults."""

import itertools
import math
from dataclasses import dataclass
from typing import Literal

SMALL_DATASET = 20_000  # rows; with fewer, a smaller batch gives an epoch enough steps
MAX_LAYERS = 8
MAX_UNITS = 1024


@dataclass(frozen=True)
class Recipe:
    hidden: tuple[int, ...] = (32, 32)
    activation: Literal["relu", "leaky_relu"] = "relu"
    log_rays: bool = True
    min_throttle: float | None = None  # what an output of -1 means; by default as the demos need
    smoothing: float = 0.7  # share of the previous steering that is kept each tick

    reaction_ms: float | None = None  # from a state to its answer; by default it is measured
    steer_weight: float = 1.0  # a steering error counts 1 + this x |steer| times
    bucket_edges: tuple[float, ...] = (0.3, 0.7)  # of |steer|; none turns resampling off
    mirror: bool = True
    scramble: float = 0.5  # share of rows that are shown another row's previous steering
    validation_share: float = 0.2
    hold_out: str = "auto"  # the track to keep back whole, or "none"

    learning_rate: float = 1e-3
    batch: int | None = None  # by default 64, or 32 for a small dataset
    clip: float = 1.0  # the gradient's greatest length
    epochs: int = 120
    patience: int = 15  # epochs without a gain, in validation loss or in driving
    drive_every: int = 5  # epochs between test drives
    rounds: int = 3  # with a teacher, if there is one
    seed: int = 0

    def __post_init__(self) -> None:
        edges = (0, *self.bucket_edges, 1)
        rules = {
            f"hidden must be 1 to {MAX_LAYERS} layers of 1 to {MAX_UNITS} units": (
                1 <= len(self.hidden) <= MAX_LAYERS
                and all(1 <= units <= MAX_UNITS for units in self.hidden)
            ),
            "min-throttle must be from 0 to below 1": 0 <= (self.min_throttle or 0) < 1,
            "smoothing must be from 0 to below 1": 0 <= self.smoothing < 1,
            "reaction-ms must be 0 to 1000": 0 <= (self.reaction_ms or 0) <= 1000,
            "steer-weight must be 0 to 1000": 0 <= self.steer_weight <= 1000,
            "bucket-edges must ascend, between 0 and 1": all(
                low < high for low, high in itertools.pairwise(edges)
            ),
            "scramble must be 0 to 1": 0 <= self.scramble <= 1,
            "validation-share must be above 0 and at most 0.5": 0 < self.validation_share <= 0.5,
            "learning-rate must be above 0 and at most 1": 0 < self.learning_rate <= 1,
            "batch must be at least 1": self.batch is None or self.batch >= 1,
            "clip must be above 0": 0 < self.clip <= math.inf,
            "epochs must be at least 1": self.epochs >= 1,
            "patience must be at least 1": self.patience >= 1,
            "drive-every must be at least 1": self.drive_every >= 1,
        }
        for rule, holds in rules.items():
            if not holds:
                from hotlap.errors import HotlapError

                raise HotlapError(f"--{rule}")

    def batch_for(self, rows: int) -> int:
        return self.batch or (32 if rows < SMALL_DATASET else 64)
