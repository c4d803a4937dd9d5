"""Plane geometry on arrays of points, whose last axis is x, y."""

import numpy as np

from hotlap.arrays import Doubles


def following(values: Doubles) -> Doubles:
    """The next of each value round the loop."""
    return np.concatenate([values[1:], values[:1]])


def steps(loop: Doubles) -> Doubles:
    return following(loop) - loop


def cross(a: Doubles, b: Doubles) -> Doubles:
    """Positive where `b` points to the left of `a`."""
    return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]


def dot(a: Doubles, b: Doubles) -> Doubles:
    return a[..., 0] * b[..., 0] + a[..., 1] * b[..., 1]


def lengths(vectors: Doubles) -> Doubles:
    # Not hypot: its last bit differs between maths libraries, and replays must not.
    return np.sqrt(dot(vectors, vectors))


def stations_of(loop: Doubles) -> Doubles:
    """Distance along the loop to each point, and last to the first again."""
    return np.concatenate([[0.0], np.cumsum(lengths(steps(loop)))])


def interpolate(values: Doubles, stations: Doubles, at: Doubles) -> Doubles:
    """The (n, columns) `values` of a loop with these `stations`, at any distances along it."""
    return np.column_stack(
        [np.interp(at, stations[:-1], column, period=stations[-1]) for column in values.T]
    )


def turns(loop: Doubles) -> Doubles:
    """The angle by which a loop turns left at each point."""
    after = steps(loop)
    before = np.roll(after, 1, axis=0)
    return np.arctan2(cross(before, after), dot(before, after))


def distance_to_segments(points: Doubles, starts: Doubles, ends: Doubles) -> Doubles:
    along = ends - starts
    share = dot(points - starts, along) / np.maximum(dot(along, along), 1e-30)
    return lengths(starts + np.clip(share, 0, 1)[..., None] * along - points)


def crossing_shares(a: Doubles, a_step: Doubles, b: Doubles, b_step: Doubles) -> Doubles:
    """How far along the step from `a` the step from `b` crosses it, 0 to 1; NaN if it does not."""
    with np.errstate(all="ignore"):
        on_a = cross(b - a, b_step) / cross(a_step, b_step)
        on_b = cross(b - a, a_step) / cross(a_step, b_step)
    return np.where((on_a >= 0) & (on_a <= 1) & (on_b >= 0) & (on_b <= 1), on_a, np.nan)
