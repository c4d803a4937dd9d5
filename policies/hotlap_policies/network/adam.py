"""The Adam optimiser (Kingma and Ba, 2015), with gradient clipping."""

import math

import numpy as np

from hotlap.compiled import compiled
from hotlap_policies.network.backprop import Array

MEAN_DECAY = 0.9
SQUARE_DECAY = 0.999
EPSILON = 1e-8
# The averages of a dead unit decay towards zero for ever, and processors are a hundred times
# slower on the tiniest (subnormal) numbers. Anything under this is dropped.
NEGLIGIBLE = 1e-30


class Adam:
    """Moves each parameter against its average gradient, in units of that gradient's usual size.

    A gradient whose length exceeds `max_norm` is first shortened to it.
    """

    def __init__(
        self, parameters: Array, learning_rate: float = 1e-3, max_norm: float = math.inf
    ) -> None:
        self.parameters = parameters
        self.learning_rate = learning_rate
        self.max_norm = max_norm
        self.mean = np.zeros_like(parameters)  # running average of the gradient
        self.square = np.zeros_like(parameters)  # and of its square
        self.steps = 0

    def step(self, gradient: Array) -> None:
        """Changes the parameters in place."""
        if self.max_norm < math.inf:
            norm = float(np.linalg.norm(gradient))
            if norm > self.max_norm:
                gradient = gradient * (self.max_norm / norm)
        self.steps += 1
        # Both averages start at zero, so they are too small at first, by these factors.
        mean_share = 1 - MEAN_DECAY**self.steps
        square_share = 1 - SQUARE_DECAY**self.steps
        rate = self.learning_rate / mean_share
        # As an array of the parameters' type, or the loop would run in double precision.
        factors = np.array(
            [MEAN_DECAY, 1 - MEAN_DECAY, SQUARE_DECAY, 1 - SQUARE_DECAY, rate, 1 / square_share],
            self.parameters.dtype,
        )
        _step(self.parameters, gradient, self.mean, self.square, factors)


@compiled
def _step(parameters: Array, gradient: Array, mean: Array, square: Array, factors: Array) -> None:
    keep_mean, add_mean, keep_square, add_square, rate, square_gain = factors
    number = parameters.dtype.type
    for i in range(len(parameters)):
        m = keep_mean * mean[i] + add_mean * gradient[i]
        v = keep_square * square[i] + add_square * gradient[i] * gradient[i]
        mean[i] = number(0) if abs(m) < number(NEGLIGIBLE) else m
        square[i] = number(0) if v < number(NEGLIGIBLE) else v
        parameters[i] -= rate * m / (np.sqrt(v * square_gain) + number(EPSILON))
