"""DAgger (Ross, Gordon and Bagnell, 2011): the clone drives, and a teacher says what it would do.

Demos show only where a good driver goes. A clone strays from there, into states that no demo
covers, and strays further. These rows are of exactly those states.
"""

from collections.abc import Sequence

import numpy as np

from hotlap.arrays import Floats
from hotlap.physics.simulator import Simulator
from hotlap.physics.starts import MAX_SEED, seeded_start
from hotlap.policy import Crew, Driver, PolicyError, usable
from hotlap.setting import TICK_RATE, Setting
from hotlap.tracks.track import Track
from hotlap_policies.network.model import Model

STARTS = 6  # on each track
SECONDS = 20
KEEP_EVERY = 3  # ticks; neighbours are near copies


def corrections(
    pupil: Model,
    teacher: Driver,
    tracks: Sequence[Track],
    setting: Setting,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """The states that the pupil reaches, each run up to its first crash, and the teacher's actions.

    The teacher sees every tick of a run in order, so one with a memory works too.
    """
    count = len(tracks) * STARTS
    simulator = Simulator(tracks, count, setting)
    for car, seed in enumerate(rng.integers(1, MAX_SEED, count).tolist()):
        simulator.place(car, seeded_start(tracks[car // STARTS], seed), car // STARTS)
    crew, cars = Crew(teacher, count), np.arange(count)
    states, actions = [], []
    for tick in range(SECONDS * TICK_RATE):
        seen = simulator.states[cars]
        plans, non_finite = usable(crew.plans(cars, seen.copy(), 1))
        if non_finite is not None:
            raise PolicyError(f"the teacher {teacher.name} gave an action that is not finite")
        if tick % KEEP_EVERY == 0:
            states.append(seen)
            actions.append(plans[:, 0])
        simulator.step(pupil.act(simulator.states))
        cars = np.flatnonzero((simulator.cars["crashes"] == 0) & (simulator.cars["rescues"] == 0))
        if not len(cars):
            break
    return np.concatenate(states), np.concatenate(actions)
