"""Pairs each state with the action that answered it, which for a person comes some ticks later.

A person who sees a corner presses the key about 200 ms afterwards. Paired tick by tick, a network
must guess from the present state what the driver saw back then. Its guesses hold only where the
demos went, so the closer it fits them, the worse it drives. Paired with the later action, it
learns the driver's plain rule, and then follows it without the delay.
"""

from collections.abc import Sequence

import numpy as np

from hotlap.arrays import Floats, Ints
from hotlap.setting import STEERING, TICK_RATE, Setting
from hotlap_policies.cloning.dataset import Dataset, Trajectory
from hotlap_policies.network.coding import InputCoding

MAX_TICKS = 24
CLEARLY_BETTER = 0.9  # a delay must cut the fit's error to this share, or there is taken to be none
MIN_ROWS = 10 * TICK_RATE
MAX_ROWS = 20_000


def measure_reaction(trajectories: Sequence[Trajectory], setting: Setting) -> int:
    """The delay, in ticks, at which a straight-line fit to the rays best explains the steering."""
    states = np.concatenate([trajectory.states for trajectory in trajectories])
    if len(states) < MIN_ROWS:
        return 0
    rows = slice(None, None, -(-len(states) // MAX_ROWS))
    inputs = InputCoding.log_rays(setting).encode(states[rows])[:, :STEERING].astype(np.float64)
    # The same bend calls for more steering at more speed.
    terms = np.column_stack([inputs, inputs * inputs[:, -1:], np.ones(len(inputs))])
    steering = np.column_stack(
        [
            np.concatenate([one.actions[shifted(one, ticks), 0] for one in trajectories])[rows]
            for ticks in range(MAX_TICKS + 1)
        ]
    )
    errors = ((terms @ np.linalg.lstsq(terms, steering)[0] - steering) ** 2).mean(axis=0)
    return int(errors.argmin()) if errors.min() < CLEARLY_BETTER * errors[0] else 0


def reactions(data: Dataset, fixed_ms: float | None = None) -> dict[str, int]:
    """Ticks by driver, measured over all that driver's files unless `fixed_ms` is given."""
    drivers: dict[str, list[Trajectory]] = {}
    for trajectory in data.trajectories:
        drivers.setdefault(trajectory.driver, []).append(trajectory)
    if fixed_ms is not None:
        return dict.fromkeys(drivers, round(fixed_ms * TICK_RATE / 1000))
    return {name: measure_reaction(own, data.setting) for name, own in drivers.items()}


def answers(data: Dataset, ticks: dict[str, int]) -> Floats:
    """For each state of the dataset, the action that answered it."""
    return np.concatenate(
        [one.actions[shifted(one, ticks[one.driver])] for one in data.trajectories]
    )


def shifted(trajectory: Trajectory, ticks: int) -> Ints:
    """For each row, the row that many ticks later, but never across a gap in the recording."""
    rows = np.arange(len(trajectory.states))
    gaps = np.flatnonzero(np.diff(trajectory.demo.tick) != 1) + 1 if trajectory.demo else rows[:0]
    bounds = np.concatenate([[0], gaps, [len(rows)]])
    stretch = np.searchsorted(bounds, rows, side="right")
    return np.asarray(np.clip(rows + ticks, bounds[stretch - 1], bounds[stretch] - 1))
