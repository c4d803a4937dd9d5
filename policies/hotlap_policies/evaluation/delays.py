"""Latencies to put on a driver's answers: made up, or as a load test measured them."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import BaseModel, Field, NonNegativeFloat, PositiveInt, ValidationError

from hotlap.arrays import Doubles
from hotlap.errors import HotlapError, first_problem

MAX_MS = 60_000


class _LoadTest(BaseModel, allow_inf_nan=False):
    name: str
    requests: PositiveInt
    miss_causes: dict[str, int]
    latency_quantiles_ms: list[NonNegativeFloat] = Field(min_length=1)
    valid: bool
    targets: list[object] = []


@dataclass(frozen=True)
class Delays:
    quantiles_ms: tuple[float, ...]  # evenly spaced
    about: str
    lost: float = 0.0  # share of the turns that get no answer at all

    @classmethod
    def even(cls, delay_ms: float, jitter_ms: float) -> Self:
        if not (0 <= delay_ms <= MAX_MS and 0 <= jitter_ms <= MAX_MS):
            raise HotlapError(f"a delay and a jitter must be 0 to {MAX_MS} ms")
        most = f" to {delay_ms + jitter_ms:g}" * (jitter_ms > 0)
        quantiles = np.linspace(delay_ms, delay_ms + jitter_ms, 1000)
        return cls(tuple(quantiles), f"answering in {delay_ms:g}{most} ms")

    @classmethod
    def of_load_test(cls, path: Path) -> Self:
        try:
            run = _LoadTest.model_validate(json.loads(path.read_bytes()))
        except OSError as error:
            raise HotlapError(f"{path}: {error.strerror}") from error
        except ValueError as error:
            why = first_problem(error) if isinstance(error, ValidationError) else error
            raise HotlapError(f"{path}: not the output of `loadtest --json`: {why}") from error
        if not run.valid or len(run.targets) > 1:
            why = "has several targets" if run.valid else "was not valid"
            raise HotlapError(f"{path}: that load test {why}; run another")
        lost = sum(n for cause, n in run.miss_causes.items() if cause not in ("late", "owed"))
        about = f"with the latencies of {run.name}"
        return cls(tuple(run.latency_quantiles_ms), about, lost / run.requests)

    def draw(self, rng: np.random.Generator, count: int) -> Doubles:
        return np.array(
            [self.quantiles_ms[at] for at in rng.integers(len(self.quantiles_ms), size=count)]
        )
