"""A trained network with all that it needs to act, and the file that holds it."""

import hashlib
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from hotlap.arrays import Floats
from hotlap.errors import HotlapError
from hotlap.files.archive import Archive, pack_archive, read_archive, write_atomically
from hotlap.latency.budget import Budget
from hotlap.policy import Driver
from hotlap.setting import Setting
from hotlap.toml_file import Strict
from hotlap_policies.network.backprop import Activation, Network, Output
from hotlap_policies.network.coding import ActionCoding, InputCoding, Mirror
from hotlap_policies.network.inference import ACTION, INPUT, Program, as_records, run_rows

KIND = "model"
VERSION = 1
CAR_ACTIONS = 2


class _Meta(Strict):
    sizes: tuple[Annotated[int, Field(ge=1)], ...] = Field(min_length=2)
    activation: Activation
    output: Output
    mirrored: bool
    steer_smoothing: float = Field(ge=0, lt=1)
    setting: Setting | None
    note: str
    action_repeat: int = Field(default=1, ge=1, le=100)


@dataclass(frozen=True, eq=False)
class Model:
    """States in, actions out. It keeps its own float32 copy of the network that it is given.

    With a `mirror`, it averages its outputs for a state and for that state's mirror image, and so
    treats left and right exactly alike. With `steer_smoothing` f, a car steers
    f^d x previous + (1 - f^d) x output, where d is the number of ticks in a turn.
    """

    network: Network
    inputs: InputCoding
    actions: ActionCoding
    setting: Setting | None = None  # None for an environment other than Hotlap's
    mirror: Mirror | None = None
    steer_smoothing: float = 0.0
    note: str = ""  # how it was made, for people
    examples: Floats | None = None  # some states that it learned from, to tell strange ones by
    action_repeat: int = 1  # steps for which another environment is to hold each action

    def __post_init__(self) -> None:
        object.__setattr__(self, "network", self.network.copy(np.float32))
        for name, array in self._arrays().items():
            if np.isnan(array).any() or (name != "inputs_bound" and np.isinf(array).any()):
                raise HotlapError(f"the model's '{name}' is not finite")
        if (self.actions.low > self.actions.high).any():
            raise HotlapError("the model's lowest action is above its highest")
        if not 0 <= self.steer_smoothing < 1:
            raise HotlapError(f"steering smoothing must be 0 to under 1: {self.steer_smoothing}")
        shape = self.state_size, self.action_size
        if self.setting and shape != (self.setting.state_size, CAR_ACTIONS):
            raise HotlapError(
                f"the network maps {shape[0]} numbers to {shape[1]}, but its car needs "
                f"{self.setting.state_size} to {CAR_ACTIONS}"
            )

    @property
    def state_size(self) -> int:
        return self.network.sizes[0]

    @property
    def action_size(self) -> int:
        return self.network.sizes[-1]

    def act(self, states: Floats, turn_ticks: int = 1) -> Floats:
        """An action for each row of `states`, with the same bits whatever the other rows are."""
        states = np.ascontiguousarray(states, np.float32)
        if states.ndim != 2 or states.shape[1] != self.state_size:
            raise HotlapError(
                f"the model takes states of shape (n, {self.state_size}), not {states.shape}"
            )
        return run_rows(states, float(self.steer_smoothing) ** turn_ticks, *self._program)

    def driver(self, name: str) -> Driver:
        def policy(states: Floats, budget: Budget) -> Floats:
            return self.act(states, budget.turn_ticks)

        return Driver(name, lambda: policy, True, self.setting, self.sha256)

    @cached_property
    def sha256(self) -> str:
        """Of all that decides its actions. The note and the zip container do not count."""
        digest = hashlib.sha256(self._meta().model_dump_json(exclude={"note"}).encode())
        for array in self._arrays().values():
            digest.update(array.astype("<f4").tobytes())
        return digest.hexdigest()

    def pack(self) -> bytes:
        arrays = self._arrays() | ({} if self.examples is None else {"examples": self.examples})
        return pack_archive(KIND, VERSION, self._meta(), arrays)

    def save(self, path: Path) -> None:
        write_atomically(path, self.pack())

    def _meta(self) -> _Meta:
        return _Meta(
            sizes=self.network.sizes,
            activation=self.network.activation,
            output=self.network.output,
            mirrored=self.mirror is not None,
            steer_smoothing=self.steer_smoothing,
            setting=self.setting,
            note=self.note,
            action_repeat=self.action_repeat,
        )

    def _arrays(self) -> dict[str, NDArray[Any]]:
        arrays: dict[str, NDArray[Any]] = {}
        for layer, weights in enumerate(self.network.weights):
            arrays[f"weights_{layer}"] = weights
            arrays[f"biases_{layer}"] = self.network.biases[layer]
        parts = {"inputs": self.inputs, "actions": self.actions, "mirror": self.mirror}
        for prefix, part in parts.items():
            if isinstance(part, InputCoding | ActionCoding | Mirror):
                arrays |= {f"{prefix}_{f.name}": getattr(part, f.name) for f in fields(part)}
        return arrays

    @cached_property
    def _program(self) -> Program:
        inputs, actions, network = self.inputs, self.actions, self.network
        orders = [np.arange(self.state_size)]
        signs = [np.ones(self.state_size + self.action_size, np.float32)]
        if self.mirror:
            orders.append(self.mirror.order)
            signs.append(np.concatenate([self.mirror.state_signs, self.mirror.output_signs]))
        return Program(
            np.array(network.sizes, np.int64),
            np.asarray(network.parameters, np.float32),
            np.float32(network.leak),
            network.output == "tanh",
            as_records(inputs, INPUT),
            as_records(actions, ACTION),
            np.array(actions.direct, np.float32, order="C"),
            np.array(orders, np.int64),
            np.array(signs, np.float32),
        )


def load_model(path: Path) -> Model:
    return model_in(read_archive(path))


def model_in(archive: Archive) -> Model:
    meta = archive.meta(KIND, VERSION, _Meta)
    states, actions = meta.sizes[0], meta.sizes[-1]

    def floats(name: str, *shape: int) -> Floats:
        return archive.array(name, np.float32, *shape)

    network = _read_network(archive, meta)
    inputs = InputCoding(*(floats(f"inputs_{f.name}", states) for f in fields(InputCoding)))
    coding = ActionCoding(
        floats("actions_centre", actions),
        floats("actions_span", actions),
        floats("actions_direct", states, actions),
        floats("actions_low", actions),
        floats("actions_high", actions),
    )
    reflection = meta.mirrored and (
        archive.array("mirror_order", np.int64, states),
        floats("mirror_state_signs", states),
        floats("mirror_output_signs", actions),
    )
    examples = None
    if "examples" in archive.arrays:
        examples = archive.array("examples", np.float32, None, states)
    try:
        mirror = Mirror(*reflection) if reflection else None
        return Model(
            network,
            inputs,
            coding,
            meta.setting,
            mirror,
            meta.steer_smoothing,
            meta.note,
            examples,
            meta.action_repeat,
        )
    except HotlapError as error:
        raise HotlapError(f"{archive.path}: damaged model: {error}") from error


def _read_network(archive: Archive, meta: _Meta) -> Network:
    # The arrays are read first, so that false sizes in a header cannot claim any memory.
    flat = []
    for layer in range(len(meta.sizes) - 1):
        inputs, outputs = meta.sizes[layer : layer + 2]
        flat.append(archive.array(f"weights_{layer}", np.float32, inputs, outputs).ravel())
        flat.append(archive.array(f"biases_{layer}", np.float32, outputs))
    network = Network(meta.sizes, meta.activation, meta.output)
    network.parameters[:] = np.concatenate(flat)
    return network
