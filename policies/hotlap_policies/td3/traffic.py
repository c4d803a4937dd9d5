"""The other cars in a learner's heat, and what the critics and the reward are told of them."""

import dataclasses
import math

import numpy as np

from hotlap.arrays import Doubles, Floats
from hotlap.compiled import compiled
from hotlap.physics.layout import Records
from hotlap.policy import Driver
from hotlap.setting import Setting
from hotlap_policies.drivers.rules import rules_driver

TRAFFIC_SIGNS = [1, 1, -1, 1, 1]  # of the hints, in a mirror
NEAR_M = 12.0
SLOWEST_PACE = 0.5
PASS_M = 10.0  # a pass is earned bit by bit, most of it within this distance of drawing level


def traffic(setting: Setting, count: int) -> list[Driver]:
    """Cars of `rules`, slower towards the back of the grid.

    A learner finds out how to pass only on a car that is too slow to be worth following.
    """
    rules = rules_driver(setting)

    def at(pace: float) -> Driver:
        act, shares = rules.start(), np.array([1, pace], np.float32)
        return dataclasses.replace(
            rules, start=lambda: lambda *seen: shares * np.asarray(act(*seen))
        )

    return [at(pace) for pace in np.linspace(1, SLOWEST_PACE, count)]


@compiled
def read_traffic(cars: Records, heat_size: int) -> tuple[Floats, Doubles]:
    """For the first car of each heat: hints, and minus the number of cars still ahead of it.

    The hints are how near the nearest car is, where, how much faster, and that number.
    """
    hints = np.zeros((len(cars) // heat_size, 5), np.float32)
    passed = np.zeros(len(hints))
    for index, hint in enumerate(hints):
        car = cars[index * heat_size]
        for other in cars[index * heat_size + 1 : (index + 1) * heat_size]:
            if not other.solid:
                continue
            passed[index] -= (1 + math.tanh((other.progress - car.progress) / PASS_M)) / 2
            dx, dy = (other.x - car.x) / NEAR_M, (other.y - car.y) / NEAR_M
            near = 3 / (1 + dx * dx + dy * dy)
            if near > hint[0]:
                hint[0], hint[3] = near, near * (other.speed - car.speed) / 5
                hint[1] = 2 * near * (dx * car.hx + dy * car.hy)
                hint[2] = 4 * near * (dx * car.hy - dy * car.hx)
        hint[4] = passed[index]
    return hints, passed
