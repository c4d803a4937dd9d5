"""What training minimises, its gradient, and the proof that the two belong together."""

from typing import NamedTuple

import numpy as np

from hotlap_policies.network.backprop import Array, Network

TOLERANCE = 1e-6
_CHECKED_ROWS = 64
_STEP = 1e-5  # of a central difference
_SMALL = 1e-3  # a gradient under this is compared absolutely, since rounding would swamp a ratio


class Batch(NamedTuple):
    inputs: Array
    labels: Array
    weights: Array  # one for each label

    def take(self, rows: slice | np.ndarray) -> "Batch":
        return Batch(self.inputs[rows], self.labels[rows], self.weights[rows])


def label_weights(labels: Array, steer_weight: float) -> Array:
    """A wrong answer in a corner costs more than one on a straight: 1 + w |steer|."""
    weights = np.ones_like(labels)
    weights[:, 0] += steer_weight * np.abs(labels[:, 0])
    return weights


def loss(network: Network, batch: Batch) -> tuple[float, Array]:
    """The mean of weight x error^2 over all outputs, and its derivative to each output.

    Both come from the same lines, so they cannot be of different functions.
    """
    errors = network.forward(batch.inputs) - batch.labels
    weighted = batch.weights * errors / errors.size
    return float(np.vdot(weighted, errors)), 2 * weighted


def random_batch(network: Network, steer_weight: float, rng: np.random.Generator) -> Batch:
    labels = rng.uniform(-1, 1, (_CHECKED_ROWS, network.sizes[-1]))
    inputs = rng.normal(size=(_CHECKED_ROWS, network.sizes[0]))
    return Batch(inputs, labels, label_weights(labels, steer_weight))


def check_gradients(network: Network, batch: Batch) -> dict[str, float]:
    """Each array's worst relative gap between backpropagation and central differences.

    Every weight and bias is nudged up and down in turn, in float64. The slope between the two
    losses needs no calculus, so it is an independent witness.
    """
    network = network.copy(np.float64)
    batch = Batch(*(np.asarray(part, np.float64) for part in batch))
    batch = batch.take(_clear_of_kinks(network, batch.inputs))
    claimed = network.backward(loss(network, batch)[1]).copy()

    measured = np.empty_like(claimed)
    for index, value in enumerate(network.parameters.tolist()):
        network.parameters[index] = value + _STEP
        above = loss(network, batch)[0]
        network.parameters[index] = value - _STEP
        below = loss(network, batch)[0]
        network.parameters[index] = value
        measured[index] = (above - below) / (2 * _STEP)

    gaps = np.abs(claimed - measured) / np.maximum(np.abs(measured), _SMALL)
    return {
        f"{kind} {layer}": float(array.max())
        for layer, pair in enumerate(zip(*network.split(gaps), strict=True), 1)
        for kind, array in zip(("weights", "biases"), pair, strict=True)
    }


def _clear_of_kinks(network: Network, inputs: Array) -> np.ndarray:
    """The half of the rows whose units are farthest from 0, where a ReLU has no one slope."""
    network.forward(inputs)
    layers = zip(network.activations, network.weights[:-1], network.biases[:-1], strict=False)
    nearest = np.min([np.abs(x @ w + b).min(axis=1) for x, w, b in layers], axis=0)
    return np.argsort(nearest)[len(nearest) // 2 :]
