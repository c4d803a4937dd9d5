"""The clone of `hotlap train mlp`, with PyTorch in place of backprop.py, loss.py and adam.py.

pip install ".[sb3]"
python examples/clone_in_pytorch.py DEMOS OUT.npz

The rows, the test drives and the model file stay Hotlap's, so only the descent differs.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import torch

from hotlap.latency.budget import DEFAULT_BUDGET
from hotlap_policies.cloning.dataset import demo_files, load_dataset
from hotlap_policies.cloning.driving_test import DrivingTest
from hotlap_policies.cloning.loss import Batch
from hotlap_policies.cloning.recipe import Recipe
from hotlap_policies.cloning.training import Trainer
from hotlap_policies.network.backprop import Network


def torch_network(network: Network) -> torch.nn.Sequential:
    """It shares its numbers with `network`, so Hotlap drives and saves what PyTorch trains."""
    layers: list[torch.nn.Module] = []
    for weights, biases in zip(network.weights, network.biases, strict=True):
        linear = torch.nn.Linear(*weights.shape)
        linear.weight.data, linear.bias.data = torch.from_numpy(weights).T, torch.from_numpy(biases)
        layers += [linear, torch.nn.LeakyReLU(float(network.leak))]  # a leak of 0 is a ReLU
    return torch.nn.Sequential(*layers[:-1], torch.nn.Tanh())


def torch_loss(layers: torch.nn.Module, batch: Batch) -> torch.Tensor:
    inputs, labels, weights = map(torch.from_numpy, batch)
    return (weights * (layers(inputs) - labels) ** 2).mean()


class TorchTrainer(Trainer):
    def descent(self) -> Callable[[Batch], None]:
        layers = torch_network(self.network)
        adam = torch.optim.Adam(layers.parameters(), self.recipe.learning_rate)

        def step(batch: Batch) -> None:
            adam.zero_grad()
            torch_loss(layers, batch).backward()
            torch.nn.utils.clip_grad_norm_(layers.parameters(), self.recipe.clip)
            adam.step()

        return step


def main(demos: Path, out: Path) -> None:
    torch.set_num_threads(1)
    data = load_dataset(demo_files([demos]))
    test = DrivingTest.of(data, [], DEFAULT_BUDGET)
    for epoch in TorchTrainer(data, Recipe(), test).run_saving(out):
        if epoch.failed_runs is not None:
            drives = f"{epoch.failed_runs} of {test.runs} test drives failed"
            print(f"epoch {epoch.number}: validation loss {epoch.validation_loss:.4f}, {drives}")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
