"""The shadow test: someone else drives, and the model only says what it would have done."""

import numpy as np
from pydantic import BaseModel

from hotlap.arrays import Bools, Floats
from hotlap.setting import STEERING, TICK_RATE, Setting
from hotlap_policies.cloning.dataset import Trajectory
from hotlap_policies.cloning.novelty import Novelty
from hotlap_policies.cloning.reaction import measure_reaction, shifted
from hotlap_policies.network.model import Model

MAX_MEDIAN_GAP = 0.2
MAX_MEAN_SHARE = 0.8  # of the mean gap that never steering would have
STRANGE = 1.5  # times as far from the training set as its own outliers are
MIN_ROWS = 5 * TICK_RATE


class ShadowReport(BaseModel):
    """A gap is |the model's steering - the driver's|."""

    rows: int
    reaction_ms: int
    median_gap: float
    mean_gap: float
    never_steering_gap: float
    throttle_gap: float  # mean
    strange_share: float | None  # of states far from the training set; None if that is unknown
    faults: list[str]
    passed: bool


def shadow(
    model: Model, trajectory: Trajectory, setting: Setting
) -> tuple[ShadowReport, Floats, Bools]:
    """The report, the model's actions, and which states are far from its training set."""
    states, actions = trajectory.states, trajectory.actions
    # The model is shown the road as the driver saw it when deciding, one reaction time earlier.
    reaction = measure_reaction([trajectory], setting)
    views = states[shifted(trajectory, -reaction)]
    views[:, STEERING] = states[:, STEERING]
    predicted = model.act(views)
    gaps, throttle_gaps = np.abs(predicted - actions).T
    median, mean = np.median(gaps), gaps.mean()
    # Smoothing hands any model most of the driver's own previous steering. A network that never
    # steers must be given that too, or it would beat its own baseline.
    idle = model.steer_smoothing * states[:, STEERING]
    never = min(np.abs(idle - actions[:, 0]).mean(), np.abs(actions[:, 0]).mean())
    faults = []
    if len(states) < MIN_ROWS:
        faults.append(f"{len(states) / TICK_RATE:.1f} s of driving is too little to judge by.")
    if median > MAX_MEDIAN_GAP:
        faults.append(f"The median gap is {median:.2f}; the mark is {MAX_MEDIAN_GAP}.")
    if mean >= MAX_MEAN_SHARE * never:
        faults.append(
            f"The mean gap, {mean:.2f}, is not clearly below never steering's {never:.2f}."
        )

    known = model.examples is not None and len(model.examples) > 1
    strange = np.zeros(len(states), bool)
    if known and model.examples is not None:
        strange = Novelty(model.examples, setting, model.mirror).distances(states) > STRANGE
    summary = ShadowReport(
        rows=len(states),
        reaction_ms=round(1000 * reaction / TICK_RATE),
        median_gap=median,
        mean_gap=mean,
        never_steering_gap=never,
        throttle_gap=throttle_gaps.mean(),
        strange_share=strange.mean() if known else None,
        faults=faults,
        passed=not faults,
    )
    return summary, predicted, strange
