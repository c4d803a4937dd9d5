"""DAgger (Ross, Gordon and Bagnell, 2011): the clone drives, and a teacher says what it would do.

Demos show only where a good driver goes. A clone strays from there, into states that no demo
covers, and strays further. These rows are of exactly those states.
"""

from collections.abc import Sequence

import numpy as np

from hotlap.arrays import Floats
from hotlap.latency.budget import DEFAULT_BUDGET, Budget
from hotlap.physics.starts import MAX_SEED
from hotlap.policy import Driver, PolicyError
from hotlap.race.local_cars import LocalCars
from hotlap.setting import Setting
from hotlap.tracks.track import Track
from hotlap_policies.evaluation.laps import Laps
from hotlap_policies.evaluation.runs import Trial

STARTS = 6  # on each track
SECONDS = 20
KEEP_EVERY = 3  # ticks; neighbours are near copies


def corrections(
    pupil: Driver,
    teacher: Driver,
    tracks: Sequence[Track],
    budget: Budget,
    setting: Setting,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """The states that the pupil reaches under its budget, and the teacher's actions for them.

    The teacher sees every tick of a run in order, so one with a memory works too.
    """
    count = len(tracks) * STARTS
    trial = Trial(STARTS, budget=budget, setting=setting, time_limit_s=SECONDS)
    laps = Laps(tracks, trial, rng.integers(1, MAX_SEED, count).tolist())
    advisers = LocalCars([teacher] * count, [DEFAULT_BUDGET] * count)
    states, actions = [], []
    for _ in laps.driven_by(pupil):
        for advice in advisers.ask(laps.tick, laps.running, laps.states):
            if advice.plans is None:
                raise PolicyError(f"the teacher {teacher.name} gave an action that is not finite")
            if laps.tick % KEEP_EVERY == 0:
                states.append(laps.states[advice.cars])
                actions.append(advice.plans[:, 0])
    return np.concatenate(states), np.concatenate(actions)
