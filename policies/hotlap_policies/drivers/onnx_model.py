"""An ONNX file as a driver."""

import hashlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hotlap.arrays import Floats
from hotlap.errors import HotlapError
from hotlap.latency.budget import Budget
from hotlap.policy import Driver, PolicyError, as_plan
from hotlap.setting import Setting

_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64}


def onnx_driver(path: Path, setting: Setting) -> Driver:
    """The model has one input, the state, and its first output is the action or a plan."""
    try:
        import onnxruntime  # noqa: PLC0415 - an extra
    except ImportError as error:
        raise HotlapError("an ONNX model needs onnxruntime: pip install onnxruntime") from error
    if not path.is_file():
        raise HotlapError(f"{path}: no such file")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors have no common base
        raise HotlapError(f"{path}: not a usable ONNX model: {_gist(error)}") from error

    inputs, output, size = session.get_inputs(), session.get_outputs()[0].name, setting.state_size
    if len(inputs) != 1 or inputs[0].type not in _INPUT_TYPES:
        raise HotlapError(f"{path}: it must have one input, of floats, for the state")
    name, declared, dtype = inputs[0].name, inputs[0].shape, _INPUT_TYPES[inputs[0].type]
    shape = (1, size)[-len(declared) :]
    if len(declared) != len(shape) or any(
        isinstance(given, int) and given != ours
        for given, ours in zip(declared, shape, strict=True)
    ):
        raise HotlapError(
            f"{path}: its input has shape {declared}, not [{size}] or [batch, {size}]"
        )

    def plan_for(state: Floats) -> NDArray[Any]:
        try:
            (actions,) = session.run([output], {name: state.astype(dtype).reshape(shape)})
        except Exception as error:
            raise PolicyError(_gist(error)) from error
        return as_plan(actions[0] if np.ndim(actions) == 3 else actions)

    try:
        plan_for(np.zeros(size, np.float32))
    except PolicyError as error:
        raise HotlapError(f"{path}: {error}") from error

    # Row by row: onnxruntime's bits depend on the batch, and a race's result must not.
    def policy(states: Floats, budget: Budget) -> NDArray[Any]:
        return plan_for(states[0])[None]

    sha256 = hashlib.sha256(path.read_bytes()).hexdigest()
    return Driver(path.stem, lambda: policy, batch=False, setting=setting, model_sha256=sha256)


def _gist(error: Exception) -> str:
    return " ".join(str(error).split())[-200:]
