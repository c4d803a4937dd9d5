"""An ONNX file as a driver."""

import contextlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hotlap.arrays import Floats
from hotlap.errors import HotlapError
from hotlap.latency.budget import DEFAULT_BUDGET, Budget
from hotlap.policy import Driver, Policy, PolicyError, as_numbers, as_plan, as_plans
from hotlap.setting import Setting
from hotlap_policies.drivers.onnx_files import NO_EXTRA, sha256_of

_INPUT_TYPES = {"tensor(float)": np.float32, "tensor(double)": np.float64}


def onnx_driver(path: Path, setting: Setting) -> Driver:
    """The first input is the state, and the first output is the action or a plan.

    Any further inputs are memory: zero at first, and then the further outputs, in their order.
    """
    if not path.is_file():
        raise HotlapError(f"{path}: no such file")
    sha256 = sha256_of(path)
    try:
        graph = _Graph(path, setting.state_size)
        states = np.random.default_rng(0).random((3, setting.state_size), np.float32)
        alone = [graph.start_car()(state[None], DEFAULT_BUDGET) for state in states]
    except PolicyError as error:
        raise HotlapError(f"{path}: {error}") from error

    batch = False  # an open axis may also be time, and then its rows depend on one another
    with contextlib.suppress(PolicyError, ValueError):
        batch = graph.may_batch and np.allclose(
            graph.run_batch(states, DEFAULT_BUDGET), np.concatenate(alone), 1e-3, 1e-4, True
        )
    start = (lambda: graph.run_batch) if batch else graph.start_car
    return Driver(path.stem, start, batch, setting, sha256)


class _Graph:
    def __init__(self, path: Path, size: int) -> None:
        self._session, self._made_from = _open(path), (path.resolve(), size)
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        if not inputs or any(one.type not in _INPUT_TYPES for one in inputs):
            raise PolicyError("its inputs must be floats: the state, and then any memory")
        if len(outputs) < len(inputs):
            raise PolicyError(
                f"its input '{inputs[len(outputs)].name}' has no output to feed it; after the "
                "state, each input is memory, and takes the output in the same place"
            )
        declared = inputs[0].shape
        self._shape = (1,) * (len(declared) - 1) + (size,)
        if not 1 <= len(declared) <= 3 or any(
            isinstance(given, int) and given != ours
            for given, ours in zip(declared, self._shape, strict=True)
        ):
            raise PolicyError(f"its input has shape {declared}, not [{size}] or [batch, {size}]")
        self.may_batch = len(inputs) == 1 and len(declared) == 2 and declared[0] != 1
        self._inputs = [one.name for one in inputs]
        self._outputs = [one.name for one in outputs[: len(inputs)]]
        self._dtype = _INPUT_TYPES[inputs[0].type]
        self._first_memory = [
            np.zeros([n if isinstance(n, int) else 1 for n in one.shape], _INPUT_TYPES[one.type])
            for one in inputs[1:]
        ]

    def __reduce__(self) -> tuple[Any, ...]:
        return _Graph, self._made_from  # a session cannot be pickled

    def start_car(self) -> Policy:
        memory = self._first_memory

        def policy(states: Floats, budget: Budget) -> NDArray[Any]:
            nonlocal memory
            actions, *memory = self._run(states.reshape(self._shape), *memory)
            return as_plan(actions[0] if actions.ndim == 3 else actions)[None]

        return policy

    def run_batch(self, states: Floats, budget: Budget) -> NDArray[Any]:
        # onnxruntime multiplies a lone row in another way, with other last bits. A race's result
        # must not depend on which cars shared a request, so a lone row goes twice.
        rows = states if len(states) > 1 else states.repeat(2, axis=0)
        return as_plans(self._run(rows)[0], len(rows))[: len(states)]

    def _run(self, states: Floats, *memory: NDArray[Any]) -> list[NDArray[Any]]:
        feed = dict(zip(self._inputs, (states.astype(self._dtype), *memory), strict=True))
        try:
            first, *later = self._session.run(self._outputs, feed)
        except Exception as error:  # onnxruntime's errors have no common base
            raise PolicyError(_gist(error)) from error
        actions = as_numbers(first)
        # skl2onnx gives all of a regressor's outputs in one column.
        is_column = actions.shape == (2 * states.size // states.shape[-1], 1)
        return [actions.reshape(-1, 2) if is_column else actions, *later]


def _open(path: Path) -> Any:
    try:
        import onnxruntime  # noqa: PLC0415 - an extra
    except ImportError as error:
        raise HotlapError(NO_EXTRA) from error
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        raise PolicyError(f"not a usable ONNX model: {_gist(error)}") from error


def _gist(error: Exception) -> str:
    return " ".join(str(error).split())[-200:]
