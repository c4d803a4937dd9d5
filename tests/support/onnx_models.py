"""Small ONNX models whose answers are known."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WEIGHTS = np.random.default_rng(1).normal(0, 0.3, (9, 2)).astype(np.float32)


def write_graph(path, nodes, inputs, outputs=("action",), **constants):
    graph = helper.make_graph(
        [helper.make_node(op, ins.split(), [out]) for op, ins, out in nodes],
        "test",
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, shape) for n, shape in inputs.items()],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(value, name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9)
    onnx.save(model, path)
    return str(path)


def write_onnx(path, shape=("n", 9), weights=WEIGHTS):
    nodes = [("MatMul", "state weights", "action")]
    return write_graph(path, nodes, {"state": shape}, weights=weights)


def move_weights_out(path):
    """As PyTorch's default export has them."""
    data = path.with_name(f"{path.name}.data")
    model = onnx.load(path)
    data.unlink(missing_ok=True)
    onnx.save(model, path, save_as_external_data=True, location=data.name, size_threshold=50)
    return data
