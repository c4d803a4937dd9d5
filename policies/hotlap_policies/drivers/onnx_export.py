"""One of our models as an ONNX graph, with its coding: raw states in, and actions out."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hotlap_policies.drivers.onnx_files import import_onnx
from hotlap_policies.network.model import Model

OPSET, IR_VERSION = 13, 7  # old enough for any runtime


class _Builder:
    """Each call adds a node, and gives the name of its output. What is no name is a constant."""

    def __init__(self) -> None:
        self.onnx = import_onnx()
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def __call__(self, operator: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        names, output = [self._name(one) for one in inputs], f"value_{len(self.nodes)}"
        self.nodes.append(self.onnx.helper.make_node(operator, names, [output], **attributes))
        return output

    def clip(self, value: str, low: ArrayLike, high: ArrayLike) -> str:
        return self("Min", self("Max", value, low), high)

    def _name(self, value: str | ArrayLike) -> str:
        if isinstance(value, str):
            return value
        name = f"constant_{len(self.constants)}"
        self.constants.append(self.onnx.numpy_helper.from_array(np.asarray(value, "f4"), name))
        return name


def export_onnx(model: Model, turn_ticks: int) -> bytes:
    """The steering is smoothed as for turns of so many ticks."""
    op, size, coding = _Builder(), model.state_size, model.actions
    outputs = _outputs(op, model, "state")
    if mirror := model.mirror:
        mirrored = op("MatMul", "state", mirror.states(np.eye(size, dtype=np.float32)))
        back = op("Mul", _outputs(op, model, mirrored), mirror.output_signs)
        outputs = op("Mean", outputs, back)
    actions = op("Add", op("Mul", outputs, coding.span), coding.centre)
    actions = op("Add", actions, op("MatMul", "state", coding.direct))
    actions = op.clip(actions, coding.low, coding.high)
    if kept := model.steer_smoothing**turn_ticks:
        previous = np.zeros((size, model.action_size))
        previous[-1, 0] = kept
        actions = op("Add", op("Mul", actions, 1 - previous[-1]), op("MatMul", "state", previous))
        op.clip(actions, coding.low, coding.high)
    op.nodes[-1].output[0] = "action"

    helper = op.onnx.helper
    ends = [
        [helper.make_tensor_value_info(name, op.onnx.TensorProto.FLOAT, ["batch", width])]
        for name, width in (("state", size), ("action", model.action_size))
    ]
    exported = helper.make_model(
        helper.make_graph(op.nodes, "policy", *ends, op.constants),
        opset_imports=[helper.make_opsetid("", OPSET)],
        ir_version=IR_VERSION,
        producer_name="Hotlap",
        doc_string=model.note,
    )
    return bytes(exported.SerializeToString())


def _outputs(op: _Builder, model: Model, states: str) -> str:
    coding, network = model.inputs, model.network
    x = op.clip(states, -coding.bound, coding.bound)
    if (squashed := coding.knee > 0).any():
        logs = op("Log", op("Add", op("Div", op("Abs", x), np.where(squashed, coding.knee, 1)), 1))
        x = op("Add", op("Mul", op("Mul", logs, op("Sign", x)), squashed), op("Mul", x, ~squashed))
    x = op("Mul", op("Sub", x, coding.centre), coding.scale)
    for layer, (weights, biases) in enumerate(zip(network.weights, network.biases, strict=True)):
        if layer:
            x = op("LeakyRelu", x, alpha=float(network.leak)) if network.leak else op("Relu", x)
        x = op("Gemm", x, weights, biases)
    return op("Tanh", x) if network.output == "tanh" else x
