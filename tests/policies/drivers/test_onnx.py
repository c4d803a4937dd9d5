from dataclasses import replace

import numpy as np
import pytest

from hotlap.errors import HotlapError
from hotlap.latency.budget import DEFAULT_BUDGET, Budget
from hotlap.race.local_cars import LocalCars
from hotlap_policies.drivers import PRETRAINED, load_driver
from hotlap_policies.drivers.onnx_export import export_onnx
from hotlap_policies.network.backprop import Network
from hotlap_policies.network.model import load_model
from support.onnx_models import WEIGHTS, move_weights_out, write_graph, write_onnx
from support.processes import run_hotlap

STATES = np.random.default_rng(0).random((37, 9), np.float32)


def actions_of(driver, states=STATES, turns=1):
    cars = LocalCars([driver] * len(states), [DEFAULT_BUDGET] * len(states))
    return [cars.ask(t, list(range(len(states))), states) for t in range(turns)][-1][0].plans[:, 0]


def linear(scale=1):
    return pytest.approx((scale * STATES @ WEIGHTS).clip([-1, 0], 1), abs=1e-6)


@pytest.mark.parametrize("shape", [("n", 9), (1, 9), (9,), (1, "time", 9)])
def test_a_model_gives_its_own_numbers_and_batches_if_it_has_that_axis(shape, tmp_path):
    driver = load_driver(write_onnx(tmp_path / "m.onnx", shape))
    assert actions_of(driver) == linear() and driver.batch == (shape[0] == "n")


def test_one_of_the_wrong_shape_is_refused_at_load(tmp_path):
    path = tmp_path / "m.onnx"
    with pytest.raises(HotlapError, match=r"input has shape \['n', 7\], not \[9\]"):
        load_driver(write_onnx(path, ("n", 7), WEIGHTS[:7]))
    with pytest.raises(HotlapError, match=r"actions have shape \(1, 3\)"):
        load_driver(write_onnx(path, weights=np.ones((9, 3), np.float32)))
    with pytest.raises(HotlapError, match="input 'extra' has no output"):
        nodes, inputs = [("MatMul", "state w", "action")], {"state": (1, 9), "extra": (1,)}
        load_driver(write_graph(path, nodes, inputs, w=WEIGHTS))
    path.write_text("no model")
    with pytest.raises(HotlapError, match="not a usable ONNX model"):
        load_driver(str(path))


def test_a_recurrent_model_remembers_for_each_car(tmp_path):
    nodes = [("Add", "state sum", "new_sum"), ("MatMul", "new_sum w", "action")]
    inputs, outputs = {"state": ("n", 9), "sum": ("n", 9)}, ("action", "new_sum")
    driver = load_driver(write_graph(tmp_path / "m.onnx", nodes, inputs, outputs, w=WEIGHTS))
    assert actions_of(driver, turns=3) == linear(3) and actions_of(driver) == linear()


def test_an_open_axis_whose_rows_depend_on_each_other_is_no_batch(tmp_path):
    nodes = [("CumSum", "state axis", "sums"), ("MatMul", "sums w", "action")]
    path = write_graph(tmp_path / "m.onnx", nodes, {"state": ("t", 9)}, w=WEIGHTS, axis=np.array(0))
    assert actions_of(load_driver(path)) == linear()


def test_a_regressor_may_give_all_in_one_column(tmp_path):
    nodes = [("MatMul", "X w", "rows"), ("Reshape", "rows column", "action")]
    constants = {"w": WEIGHTS, "column": np.array([-1, 1])}
    driver = load_driver(write_graph(tmp_path / "m.onnx", nodes, {"X": (None, 9)}, **constants))
    assert driver.batch and actions_of(driver) == linear()


def test_a_model_is_all_of_its_files(tmp_path):
    path, found = tmp_path / "m.onnx", []
    for scale in (1, 2):
        write_onnx(path, weights=scale * WEIGHTS)
        data = move_weights_out(path)
        driver = load_driver(str(path))
        assert actions_of(driver) == linear(scale)
        found.append((path.read_bytes(), driver.model_sha256))
    assert found[0][0] == found[1][0] and found[0][1] != found[1][1]
    data.unlink()
    with pytest.raises(HotlapError, match=r"weights are in m\.onnx\.data, which must lie beside"):
        load_driver(str(path))


@pytest.mark.parametrize("name", ["mlp", "td3"])
def test_an_export_answers_as_its_model_does_whatever_the_batch(name, tmp_path):
    assert run_hotlap("export", f"{name}@50ms", "--out", tmp_path / "m.onnx").returncode == 0
    policy, budget = load_driver(str(tmp_path / "m.onnx")).start(), Budget(50)
    together = policy(STATES, budget)
    assert together[:, 0] == pytest.approx(load_driver(name).start()(STATES, budget), abs=1e-5)
    for size in (1, 2, 5, 16):
        parts = [policy(STATES[at : at + size], budget) for at in range(0, len(STATES), size)]
        assert np.concatenate(parts).tobytes() == together.tobytes()


def test_an_export_keeps_leaks_and_linear_outputs(tmp_path):
    network = Network((9, 8, 2), "leaky_relu", "linear").initialise(np.random.default_rng(0))
    model = replace(load_model(PRETRAINED / "mlp.npz"), network=network)
    (tmp_path / "m.onnx").write_bytes(export_onnx(model, 1))
    assert actions_of(load_driver(str(tmp_path / "m.onnx"))) == pytest.approx(
        model.act(STATES), abs=1e-5
    )
