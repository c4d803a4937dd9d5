"""The reward: a weighted sum of named terms, or the user's function of them."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from hotlap.arrays import Bools, Doubles, Floats, Ints
from hotlap.compiled import in_place
from hotlap.physics.layout import Records
from hotlap.setting import TICK_S
from hotlap.toml_file import Strict

WALL_MARGIN_M = 1.0  # between the car's edge and a wall; any closer counts towards `wall`


class Weights(Strict):
    """What one unit of each term is worth."""

    progress: float = 0.1  # metres gained along the centre line
    crash: float = -10.0  # 1 in the step that touches a wall
    time: float = 0.0  # seconds
    steering: float = 0.0  # square of the change in applied steering
    offset: float = 0.0  # seconds x square of the offset from the middle over the width
    wall: float = 0.0  # seconds x square of the share of the margin that the car has used
    contact: float = 0.0  # bumps with other cars


TERMS = tuple(Weights.model_fields)


class Step(NamedTuple):
    """What a reward function sees. Each array has a row per environment, even if there is one."""

    state: Floats
    action: Floats
    next_state: Floats
    progress: Doubles
    crash: Doubles
    time: Doubles
    steering: Doubles
    offset: Doubles
    wall: Doubles
    contact: Doubles
    distance_m: Doubles
    x_m: Doubles
    y_m: Doubles
    heading_rad: Doubles
    station_m: Doubles
    lateral: Doubles
    laps: Doubles
    lap_s: Doubles
    last_lap_s: Doubles


RewardFunction: TypeAlias = Callable[[Step], ArrayLike]

# What is remembered of each learner from one step to the next.
MEMORY = np.dtype([(name, "f8") for name in ("progress", "steering", "contacts", "ticks")])
# What is the same for all episodes.
RULES = np.dtype(
    [(name, "f8") for name in ("step_ticks", "limit_ticks", "ray_range_m", "radius_m")]
)


@in_place
def score(
    cars: Records,
    states: Floats,
    learners: Ints,
    rules: Records,
    weights: Doubles,
    memory: Records,
    scores: Doubles,
    ends: Bools,
) -> None:
    """Judges a step of each of the cars that `learners` names.

    Fills `scores` with a row per weighted term and then their sum, and `ends` with a row each for
    terminated and truncated.
    """
    rule = rules[0]
    seconds, ray_range, radius = rule.step_ticks * TICK_S, rule.ray_range_m, rule.radius_m
    for index in range(len(memory)):
        car, before = cars[learners[index]], memory[index]
        nearest = np.float32(1)
        for ray in range(states.shape[1] - 2):
            nearest = min(nearest, states[learners[index], ray])
        intrusion = min(max(1 - (nearest * ray_range - radius) / WALL_MARGIN_M, 0.0), 1.0)
        crashed = car.crashes > 0
        terms = (
            car.progress - before.progress,
            1.0 if crashed else 0.0,
            seconds,
            (car.steering - before.steering) ** 2,
            seconds * car.lateral**2,
            seconds * intrusion**2,
            car.contacts - before.contacts,
        )
        total = 0.0
        for term in range(len(terms)):
            scores[term, index] = weights[term] * terms[term]
            total += scores[term, index]
        scores[len(terms), index] = total
        before.progress, before.steering = car.progress, car.steering
        before.contacts = car.contacts
        before.ticks += rule.step_ticks
        ends[0, index] = crashed
        ends[1, index] = before.ticks >= rule.limit_ticks and not crashed
