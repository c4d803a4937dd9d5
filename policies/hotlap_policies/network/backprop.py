"""A multilayer perceptron and its gradients, by backpropagation.

Each layer takes a batch `x`, one sample per row, and computes

    z = x @ W + b        y = f(z)

Backpropagation walks the layers in reverse. Given `dy`, how the loss changes with a layer's
output, the chain rule gives how it changes with everything else in that layer:

    dz = dy * f'(z)      dW = x.T @ dz      db = dz summed over rows      dx = dz @ W.T

and `dx` is the `dy` of the layer before.
"""

import itertools
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from hotlap.compiled import compiled

Array = NDArray[np.floating[Any]]
Activation = Literal["relu", "leaky_relu"]
Output = Literal["tanh", "linear"]

# A hidden unit passes z when z > 0, and this share of it otherwise.
LEAKS: dict[Activation, float] = {"relu": 0.0, "leaky_relu": 0.01}


class Network:
    """Fully connected layers of the given sizes, inputs first, such as (9, 32, 32, 2).

    `weights` and `biases` are views into one flat array, `parameters`, and `gradient` has the
    same layout. An optimiser therefore needs to know nothing about layers. Both end in `spare`
    more numbers, for a caller who has parameters of its own to train.
    """

    def __init__(
        self,
        sizes: Sequence[int],
        activation: Activation = "relu",
        output: Output = "tanh",
        dtype: DTypeLike = np.float32,
        spare: int = 0,
    ) -> None:
        self.sizes = tuple(sizes)
        self.activation = activation
        self.output = output
        self.spare = spare
        count = spare + sum((inputs + 1) * outputs for inputs, outputs in itertools.pairwise(sizes))
        self.parameters: Array = np.zeros(count, dtype)
        self.gradient: Array = np.zeros(count, dtype)
        self.weights, self.biases = self.split(self.parameters)
        self.weight_gradients, self.bias_gradients = self.split(self.gradient)
        self.leak = self.parameters.dtype.type(LEAKS[activation])
        # What the last `forward` saw: its input, then the output of each layer.
        self.activations: list[Array] = []

    def __getstate__(self) -> tuple[Any, ...]:
        """Without the views, which a copy would part from `parameters`."""
        return self.sizes, self.activation, self.output, self.spare, self.parameters

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        sizes, activation, output, spare, parameters = state
        Network.__init__(self, sizes, activation, output, parameters.dtype, spare)
        self.parameters[:] = parameters

    def initialise(self, rng: np.random.Generator) -> "Network":
        """He initialisation. A ReLU drops half its input's power, so weights get 2 / inputs."""
        for weights, biases in zip(self.weights, self.biases, strict=True):
            weights[:] = rng.normal(0, np.sqrt(2 / len(weights)), weights.shape)
            biases[:] = 0
        return self

    def forward(self, inputs: Array) -> Array:
        """The outputs for a batch of inputs. Remembers what `backward` will need."""
        x = np.asarray(inputs, self.parameters.dtype)
        self.activations = [x]
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            x = x @ weights
            _add_bias_and_rectify(x, biases, self.leak)
            self.activations.append(x)
        x = x @ self.weights[-1] + self.biases[-1]
        if self.output == "tanh":
            x = np.tanh(x)
        self.activations.append(x)
        return x

    def backward(self, output_gradient: Array) -> Array:
        """The loss's gradient to `parameters`, given that to the outputs of the last `forward`.

        Rows are summed, so a loss that is a mean must put its 1 / n into `output_gradient`.
        The result is `self.gradient`, which the next call overwrites.
        """
        for layer, dz in enumerate(self._layer_gradients(output_gradient)):
            np.matmul(self.activations[layer].T, dz, out=self.weight_gradients[layer])
            _sum_rows(dz, self.bias_gradients[layer])
        return self.gradient

    def input_gradient(self, output_gradient: Array) -> Array:
        """The loss's gradient to the inputs of the last `forward`, one row per sample."""
        return self._layer_gradients(output_gradient)[0] @ self.weights[0].T

    def _layer_gradients(self, output_gradient: Array) -> list[Array]:
        """`dz` of every layer, first layer first."""
        dz = np.asarray(output_gradient, self.parameters.dtype)
        if self.output == "tanh":
            dz = dz * (1 - self.activations[-1] ** 2)  # tanh' = 1 - tanh^2
        gradients = [dz]
        for layer in range(len(self.weights) - 1, 0, -1):
            dz = np.dot(dz, self.weights[layer].T)
            _multiply_by_slope(dz, self.activations[layer], self.leak)
            gradients.append(dz)
        return gradients[::-1]

    def split(self, flat: Array) -> tuple[list[Array], list[Array]]:
        """Each layer's weights (inputs, outputs) and biases, as views into `flat`."""
        weights, biases, start = [], [], 0
        for inputs, outputs in itertools.pairwise(self.sizes):
            end = start + inputs * outputs
            weights.append(flat[start:end].reshape(inputs, outputs))
            biases.append(flat[end : end + outputs])
            start = end + outputs
        return weights, biases

    def copy(self, dtype: DTypeLike | None = None) -> "Network":
        precision = self.parameters.dtype if dtype is None else dtype
        twin = Network(self.sizes, self.activation, self.output, precision, self.spare)
        twin.parameters[:] = self.parameters
        return twin


# These three would be a line of NumPy each. On small layers NumPy's extra passes over memory cost
# more than the matrix products do, so they are compiled loops.


@compiled
def _add_bias_and_rectify(z: Array, biases: Array, leak: Any) -> None:
    for row in range(z.shape[0]):
        for unit in range(z.shape[1]):
            value = z[row, unit] + biases[unit]
            z[row, unit] = value if value > 0 else leak * value


@compiled
def _multiply_by_slope(dy: Array, y: Array, leak: Any) -> None:
    for row in range(dy.shape[0]):
        for unit in range(dy.shape[1]):
            value = dy[row, unit]
            dy[row, unit] = value if y[row, unit] > 0 else leak * value


@compiled
def _sum_rows(dz: Array, total: Array) -> None:
    total[:] = 0
    for row in range(dz.shape[0]):
        for unit in range(dz.shape[1]):
            total[unit] += dz[row, unit]
