"""A model's answer, one row at a time and in a fixed order.

BLAS adds a product up in an order that depends on the batch, so its last bits do too. A race must
not depend on which other cars shared a request, so driving uses these loops instead.
"""

from typing import NamedTuple

import numpy as np

from hotlap.arrays import Floats, Ints
from hotlap.compiled import compiled, inlined
from hotlap.physics.layout import Record, Records

INPUT = np.dtype([(name, "f4") for name in ("bound", "knee", "centre", "scale")])
ACTION = np.dtype([(name, "f4") for name in ("centre", "span", "low", "high")])


class Program(NamedTuple):
    """A model as the few plain arrays that compiled code takes quickly."""

    sizes: Ints
    parameters: Floats
    leak: np.float32
    tanh: bool
    inputs: Records  # of INPUT
    actions: Records  # of ACTION
    direct: Floats
    orders: Ints  # a row per view of the state: as it is, then mirrored if the model is symmetric
    signs: Floats  # a row per view: the signs of the state, then those of the outputs


def as_records(coding: object, dtype: np.dtype[np.void]) -> Records:
    """From an array for each field to a record for each column."""
    return np.array(
        [*zip(*(getattr(coding, name) for name in dtype.names or ()), strict=True)], dtype
    )


@compiled
def run_rows(
    states: Floats,
    smoothing: float,
    sizes: Ints,
    parameters: Floats,
    leak: np.float32,
    tanh: bool,
    inputs: Records,
    actions: Records,
    direct: Floats,
    orders: Ints,
    signs: Floats,
) -> Floats:
    state_size, action_size = sizes[0], sizes[-1]
    result = np.zeros((len(states), action_size), np.float32)
    x = np.empty(sizes.max(), np.float32)
    z = np.empty_like(x)
    for row in range(len(states)):
        state, action = states[row], result[row]
        for view in range(len(orders)):
            for i in range(state_size):
                x[i] = _encode(state[orders[view, i]] * signs[view, i], inputs[i])
            _forward(x, z, sizes, parameters, leak)
            for j in range(action_size):
                action[j] += (np.tanh(z[j]) if tanh else z[j]) * signs[view, state_size + j]
        for j in range(action_size):
            value = actions[j].centre + actions[j].span * action[j] / np.float32(len(orders))
            for i in range(state_size):
                value += state[i] * direct[i, j]
            action[j] = _clip(value, actions[j].low, actions[j].high)
        if smoothing > 0:
            steer = smoothing * state[state_size - 1] + (1 - smoothing) * action[0]
            action[0] = _clip(np.float32(steer), actions[0].low, actions[0].high)
    return result


@inlined
def _clip(value: np.float32, low: np.float32, high: np.float32) -> np.float32:
    # Unlike min and max, this lets a NaN through, to be seen as the fault that it is.
    return low if value < low else high if value > high else value


@inlined
def _encode(value: np.float32, coding: Record) -> np.float32:
    value = _clip(value, -coding.bound, coding.bound)
    if coding.knee > 0:
        value = np.copysign(np.log(np.float32(1) + abs(value) / coding.knee), value)
    return np.float32((value - coding.centre) * coding.scale)


@inlined
def _forward(x: Floats, z: Floats, sizes: Ints, parameters: Floats, leak: np.float32) -> None:
    """Takes the inputs in `x` and leaves the last layer, before its activation, in `z`."""
    start = 0
    for layer in range(len(sizes) - 1):
        inputs, outputs = sizes[layer], sizes[layer + 1]
        biases = parameters[start + inputs * outputs :]
        for j in range(outputs):
            z[j] = biases[j]
        for i in range(inputs):
            value = x[i]
            if value != 0:
                weights = parameters[start + i * outputs :]
                for j in range(outputs):
                    z[j] += value * weights[j]
        for j in range(outputs):
            x[j] = z[j] if z[j] > 0 else leak * z[j]
        start += (inputs + 1) * outputs
