"""How a driver does on the circuits: twenty standing starts on each, against the reference lap."""

from typing import NamedTuple

import numpy as np

from benchmarks.inputs import Inputs
from hotlap.latency.budget import Budget
from hotlap.policy import Driver
from hotlap_policies.evaluation.laps import evaluate
from hotlap_policies.evaluation.runs import Trial

STARTS = 20


class Laps(NamedTuple):
    ratios: np.ndarray  # (circuits, starts); NaN for a start that crashed or stalled

    @property
    def finished(self) -> float:
        return float(np.isfinite(self.ratios).mean())

    @property
    def medians(self) -> np.ndarray:
        return np.ma.median(np.ma.masked_invalid(self.ratios), axis=1).filled(np.nan)

    @property
    def ratio(self) -> float:
        """The mean over the circuits of each one's median."""
        return float(np.ma.masked_invalid(self.medians).mean()) if self.finished else np.nan


def laps_of(driver: Driver, inputs: Inputs, budget_ms: float = 10, starts: int = STARTS) -> Laps:
    trial = Trial(starts, budget=Budget(budget_ms), time_limit_s=3 * inputs.references_s.max())
    laps_s = np.array([runs.laps_s for runs in evaluate(driver, inputs.tracks, trial)])
    return Laps(laps_s / inputs.references_s[:, None])
