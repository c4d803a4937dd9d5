"""The kinds of corner that circuits are made of, each drawn at random as a run of arcs."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

MIN_RADIUS_M = 7.0  # of the centre line; the default car turns in 5.3 m


class Arc(NamedTuple):
    degrees: float  # positive turns left
    radius_m: float


def _radius(rng: Generator, least: float, most: float) -> float:
    """Even on a log scale: speed changes more between 10 and 20 m than between 50 and 60."""
    return least * math.pow(most / least, rng.random())


def hairpin(rng: Generator) -> list[Arc]:
    return [Arc(rng.uniform(135, 180), _radius(rng, MIN_RADIUS_M, 20))]


def right_angle(rng: Generator) -> list[Arc]:
    return [Arc(rng.uniform(70, 115), _radius(rng, 8, 35))]


def chicane(rng: Generator) -> list[Arc]:
    degrees = rng.uniform(35, 95)
    if rng.random() < 0.3:
        turns = [0.7 * degrees, -1.4 * degrees, 0.7 * degrees]  # out and back onto the same line
    else:
        turns = [degrees, -degrees * rng.uniform(0.7, 1.3)]
    return [Arc(turn, _radius(rng, 9, 25)) for turn in turns]


def esses(rng: Generator) -> list[Arc]:
    bends = range(rng.integers(3, 6))
    return [Arc((-1) ** bend * rng.uniform(45, 100), _radius(rng, 22, 70)) for bend in bends]


def tightening(rng: Generator) -> list[Arc]:
    degrees = rng.uniform(90, 180)
    radii = np.geomspace(_radius(rng, 50, 130), _radius(rng, 9, 25), 4)
    shares = (0.15, 0.2, 0.25, 0.4)
    return [Arc(share * degrees, radius) for share, radius in zip(shares, radii, strict=True)]


def opening(rng: Generator) -> list[Arc]:
    return tightening(rng)[::-1]


def double_apex(rng: Generator) -> list[Arc]:
    first, second = (Arc(rng.uniform(50, 85), _radius(rng, 12, 40)) for _ in range(2))
    return [first, Arc(rng.uniform(5, 15), 150), second]


def blind_hairpin(rng: Generator) -> list[Arc]:
    """A fast bend that hides a slow corner, which may turn either way."""
    [slow] = hairpin(rng)
    return [Arc(rng.choice([-1, 1]) * rng.uniform(20, 50), _radius(rng, 50, 150)), slow]


def sweeper(rng: Generator) -> list[Arc]:
    return [Arc(rng.uniform(50, 150), _radius(rng, 40, 150))]


def kink(rng: Generator) -> list[Arc]:
    return [Arc(rng.uniform(12, 45), _radius(rng, 25, 250))]


Corner = Callable[[Generator], list[Arc]]

# How often each is drawn, relative to the others.
CORNERS: dict[Corner, float] = {
    hairpin: 2,
    right_angle: 4,
    chicane: 2.5,
    esses: 1.5,
    tightening: 2,
    opening: 1,
    double_apex: 1,
    blind_hairpin: 1,
    sweeper: 2.5,
    kink: 2,
}
