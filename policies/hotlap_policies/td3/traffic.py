"""What the critics and the reward are told of the other cars in a learner's heat."""

import math

import numpy as np

from hotlap.arrays import Doubles, Floats
from hotlap.compiled import compiled
from hotlap.physics.layout import Records

TRAFFIC_SIGNS = [1, 1, -1, 1, 1]  # of the hints, in a mirror
NEAR_M = 12.0
PASS_M = 6.0  # a pass is earned bit by bit, most of it within this distance of drawing level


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
