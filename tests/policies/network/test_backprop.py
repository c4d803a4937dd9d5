import numpy as np
import pytest

from hotlap_policies.network.adam import Adam
from hotlap_policies.network.backprop import Network


def central_differences(loss, values, step=1e-6):
    slopes = np.empty(values.size)
    flat = values.reshape(-1)
    for i, value in enumerate(flat.copy()):
        flat[i] = value + step
        above = loss()
        flat[i] = value - step
        slopes[i] = (above - loss()) / (2 * step)
        flat[i] = value
    return slopes.reshape(values.shape)


@pytest.mark.parametrize("activation", ["relu", "leaky_relu"])
@pytest.mark.parametrize("output", ["tanh", "linear"])
def test_gradients_match_central_differences(activation, output):
    rng = np.random.default_rng(0)
    network = Network((4, 6, 5, 2), activation, output, np.float64).initialise(rng)
    network.parameters += rng.normal(0, 0.1, network.parameters.shape)
    inputs, labels = rng.normal(size=(7, 4)), rng.normal(size=(7, 2))

    def loss():
        return np.sum((network.forward(inputs) - labels) ** 2)

    slope = 2 * (network.forward(inputs) - labels)
    to_parameters, to_inputs = network.backward(slope), network.input_gradient(slope)
    assert to_parameters == pytest.approx(central_differences(loss, network.parameters), abs=1e-6)
    assert to_inputs == pytest.approx(central_differences(loss, inputs), abs=1e-6)


def test_forward_matches_a_sum_on_paper():
    network = Network((2, 2, 1), "leaky_relu", "linear")
    network.weights[0][:] = [[1, -2], [3, -4]]
    network.biases[0][:] = [0.5, 0]
    network.weights[1][:] = [[2], [10]]
    network.biases[1][:] = 1
    # The hidden units get 7.5 and -10, and the second leaks -0.1.
    assert network.forward(np.array([[1.0, 2.0]]))[0, 0] == pytest.approx(2 * 7.5 - 1 + 1)


def test_he_initialisation_keeps_the_signal_alive_through_many_layers():
    rng = np.random.default_rng(0)
    network = Network([256] * 9, output="linear").initialise(rng)
    assert 0.7 < network.forward(rng.normal(size=(64, 256))).std() < 2.5


def test_adam_follows_the_paper():
    rng = np.random.default_rng(0)
    parameters = rng.normal(size=5)
    expected, mean, square = parameters.copy(), 0, 0
    adam = Adam(parameters, 0.01)
    for step in range(1, 6):
        gradient = rng.normal(size=5)
        adam.step(gradient)
        mean = 0.9 * mean + 0.1 * gradient
        square = 0.999 * square + 0.001 * gradient**2
        expected -= 0.01 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.999**step)) + 1e-8)
    assert parameters == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(("gradient", "used"), [([30, 40], [3, 4]), ([0.3, 0.4], [0.3, 0.4])])
def test_adam_shortens_only_long_gradients(gradient, used):
    adam = Adam(np.zeros(2, np.float32), max_norm=5)
    adam.step(np.array(gradient, np.float32))
    assert adam.mean == pytest.approx(0.1 * np.array(used))
