"""PyTorch is the witness for the hand-written gradients and Adam steps."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from hotlap.tracks.catalog import load_track
from hotlap_policies.cloning.loss import loss, random_batch
from hotlap_policies.cloning.recipe import Recipe
from hotlap_policies.cloning.training import Trainer, new_network
from hotlap_policies.drivers import load_driver
from hotlap_policies.evaluation.laps import evaluate
from hotlap_policies.evaluation.runs import Trial, report

pytestmark = pytest.mark.stable_baselines3


@pytest.fixture(scope="module")
def example():
    path = Path(__file__).parents[3] / "examples/clone_in_pytorch.py"
    return SimpleNamespace(**runpy.run_path(str(path)))


@pytest.mark.parametrize("activation", ["relu", "leaky_relu"])
def test_the_loss_and_every_gradient_are_those_of_autograd(example, activation):
    rng = np.random.default_rng(0)
    network = new_network(Recipe(activation=activation), 9, rng).copy(np.float64)
    batch, layers = random_batch(network, 1.0, rng), example.torch_network(network)
    ours, output_gradient = loss(network, batch)
    network.backward(output_gradient)
    theirs = example.torch_loss(layers, batch)
    theirs.backward()
    assert ours == pytest.approx(theirs.item(), rel=1e-12)
    for layer, weights, biases in zip(
        layers[::2], network.weight_gradients, network.bias_gradients, strict=True
    ):
        assert weights == pytest.approx(layer.weight.grad.numpy().T, abs=1e-12)
        assert biases == pytest.approx(layer.bias.grad.numpy(), abs=1e-12)


# PyTorch adds 1e-6 to the length that it clips by.
@pytest.mark.parametrize(("clip", "tolerance"), [(np.inf, 1e-12), (0.5, 1e-6)])
def test_two_hundred_adam_steps_end_at_the_same_weights(example, clip, tolerance):
    recipe, rng = Recipe(clip=clip), np.random.default_rng(1)
    first = new_network(recipe, 9, rng).copy(np.float64)
    ours, theirs = (SimpleNamespace(network=first.copy(), recipe=recipe) for _ in range(2))
    steps = Trainer.descent(ours), example.TorchTrainer.descent(theirs)
    for _ in range(200):
        batch = random_batch(first, 1.0, rng)
        for step in steps:
            step(batch)
    assert ours.network.parameters == pytest.approx(theirs.network.parameters, abs=tolerance)
    assert np.abs(ours.network.parameters - first.parameters).max() > 0.05


def test_the_example_saves_a_clone_that_drives(example, demos, tmp_path):
    example.main(demos, tmp_path / "clone.npz")
    (runs,) = evaluate(load_driver(str(tmp_path / "clone.npz")), [load_track("chicane")], Trial())
    assert report(runs).finished == 10
