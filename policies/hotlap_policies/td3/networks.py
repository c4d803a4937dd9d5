"""The actor and the critics. All actions here are the actor's outputs, from -1 to 1."""

import numpy as np

from hotlap.arrays import Floats
from hotlap_policies.network.backprop import Array, Network
from hotlap_policies.network.coding import Mirror

LAST_LAYER_SCALE = 0.1  # so that the first actions and values are all near zero


def new_network(sizes: tuple[int, ...], rng: np.random.Generator, spare: int = 0) -> Network:
    network = Network(sizes, output="linear", spare=spare).initialise(rng)
    network.weights[-1] *= LAST_LAYER_SCALE
    return network


def value(critic: Network, states: Floats, actions: Array) -> Array:
    return critic.forward(np.concatenate([states, actions], axis=1))


class Actor:
    """The tanh of a network that reads only the first columns of a state; critics read them all.

    With a mirror, the action is the mean of the answers to a state and to its mirror image, just
    as in the saved model. If the network has spare parameters, they are the logarithms of a learned
    scale on each output.
    """

    def __init__(self, network: Network, mirror: Mirror | None = None) -> None:
        self.network, self.mirror = network, mirror

    def forward(self, states: Floats) -> Array:
        inputs = states[:, : self.network.sizes[0]]
        if self.mirror:
            inputs = np.concatenate([inputs, self.mirror.states(inputs)])
        self._outputs = outputs = np.tanh(self.network.forward(inputs))
        if self.mirror:
            outputs = (
                outputs[: len(states)] + outputs[len(states) :] * self.mirror.output_signs
            ) / 2
        if self.network.spare:
            self._scaled = outputs * self.scale
            outputs = self._scaled.clip(-1, 1)
        return outputs

    @property
    def scale(self) -> Array | float:
        spare = self.network.spare
        return np.exp(self.network.parameters[-spare:]) if spare else 1.0

    def backward(self, gradient: Array, saturation_penalty: float = 0.0) -> Array:
        """The gradient to the parameters, given that to the actions of the last `forward`.

        The penalty adds the mean square of tanh's input to the loss. Far out, tanh is so flat that
        an actor pushed there could not come back.
        """
        if spare := self.network.spare:
            # Past a bound only a pull back counts, or a clipped output could never return.
            gradient = gradient * ((np.abs(self._scaled) < 1) | (gradient * self._scaled > 0))
            self.network.gradient[-spare:] = (gradient * self._scaled).sum(axis=0)
            gradient = gradient * self.scale
        if self.mirror:
            gradient = np.concatenate([gradient, gradient * self.mirror.output_signs]) / 2
        before_tanh = self.network.activations[-1]
        pull = 2 * saturation_penalty / len(before_tanh) * before_tanh
        return self.network.backward(gradient * (1 - self._outputs**2) + pull)

    def with_tanh(self) -> Network:
        """One side of the mirror, as a model holds it."""
        network = Network(self.network.sizes, self.network.activation, "tanh")
        network.parameters[:] = self.network.parameters[: len(network.parameters)]
        return network
