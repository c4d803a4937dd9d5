"""The other cars in a learner's heat, and what the critics and the reward are told of them."""

import dataclasses
import functools
import math
from collections.abc import Sequence

import numpy as np

from hotlap.arrays import Doubles, Floats
from hotlap.compiled import compiled
from hotlap.env.options import MAX_TRAFFIC
from hotlap.errors import HotlapError
from hotlap.physics.layout import Records
from hotlap.policy import Driver, Policy
from hotlap.setting import Setting
from hotlap_policies.drivers import load_driver
from hotlap_policies.network.model import Model

SELF = "self"
TRAFFIC_SIGNS = [1, 1, -1, 1, 1]  # of the hints, in a mirror
NEAR_M = 12.0
SLOWEST_PACE = 0.5
PASS_M = 10.0  # a pass is earned bit by bit, most of it within this distance of drawing level


def traffic_size(names: Sequence[str]) -> int:
    size = sum(int(name) if name.isdecimal() else 1 for name in names)
    if size > MAX_TRAFFIC:
        raise HotlapError(f"traffic is at most {MAX_TRAFFIC} cars, not {size}")
    return size


class Field:
    """The drivers that `--traffic` names, from the front of the grid.

    A number stands for cars of `rules`, slower towards the back: a learner finds out how to pass
    only on a car that is too slow to be worth following. Of several `self`, the first drives as
    the latest model that was met, the next as the one before, and so on.
    """

    def __init__(self, names: Sequence[str], setting: Setting) -> None:
        load = functools.cache(functools.partial(load_driver, setting=setting))
        self.drivers: list[Driver] = []
        self._rivals: list[Model] = []
        self._selves = 0
        for name in names:
            if name == SELF:
                self.drivers.append(
                    Driver(SELF, functools.partial(self._start, self._selves), True)
                )
                self._selves += 1
            elif name.isdecimal():
                paces = np.linspace(1, SLOWEST_PACE, int(name))
                self.drivers += [_slowed(load("rules"), pace) for pace in paces]
            else:
                self.drivers.append(load(name))

    def meet(self, rival: Model) -> None:
        self._rivals = [rival, *self._rivals][: self._selves]

    def _start(self, age: int) -> Policy:
        return lambda states, _: self._rivals[min(age, len(self._rivals) - 1)].act(states)


def _slowed(driver: Driver, pace: float) -> Driver:
    def start() -> Policy:
        act, shares = driver.start(), np.array([1, pace], np.float32)
        return lambda states, budget: shares * np.asarray(act(states, budget))

    return dataclasses.replace(driver, start=start)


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
