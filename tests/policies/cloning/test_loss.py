import numpy as np
import pytest

from hotlap_policies.cloning import loss
from hotlap_policies.network.backprop import Network


def test_the_loss_is_the_mean_of_squared_errors_with_steering_weighted():
    network = Network((1, 1, 2))  # all zero, so it answers [0, 0]
    labels = np.array([[-0.5, 1.0], [0.0, 0.5]])
    batch = loss.Batch(np.ones((2, 1)), labels, loss.label_weights(labels, 1))
    value, gradient = loss.loss(network, batch)
    assert value == pytest.approx((1.5 * 0.25 + 1 + 0 + 0.25) / 4)
    assert gradient == pytest.approx(np.array([[1.5 * 0.5, -1], [0, -0.5]]) / 2)


@pytest.mark.parametrize("activation", ["relu", "leaky_relu"])
def test_every_weight_and_bias_agrees_with_central_differences(activation):
    rng = np.random.default_rng(0)
    network = Network((9, 32, 32, 2), activation).initialise(rng)
    gaps = loss.check_gradients(network, loss.random_batch(network, 1, rng))
    assert len(gaps) == 6 and max(gaps.values()) < 1e-6


def test_the_check_catches_a_gradient_that_forgets_the_weights(monkeypatch):
    def forgetful(network, batch, true=loss.loss):
        value, gradient = true(network, batch)
        return value, gradient / batch.weights

    monkeypatch.setattr(loss, "loss", forgetful)
    rng = np.random.default_rng(0)
    network = Network((9, 4, 2)).initialise(rng)
    assert min(loss.check_gradients(network, loss.random_batch(network, 1, rng)).values()) > 1e-2
