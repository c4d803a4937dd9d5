from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from hotlap.errors import HotlapError
from hotlap.setting import DEFAULT_SETTING, Sensors, Setting
from hotlap_policies.network.backprop import Network
from hotlap_policies.network.coding import ActionCoding, InputCoding, Mirror
from hotlap_policies.network.model import Model, load_model

MIRROR = Mirror.of_car(DEFAULT_SETTING)
STATES = np.random.default_rng(1).uniform([0] * 8 + [-1], 1, (200, 9)).astype(np.float32)


@pytest.fixture
def model():
    network = Network((9, 33, 17, 2), "leaky_relu").initialise(np.random.default_rng(0))
    actions = ActionCoding.between([-1, 0], [1, 1], 9)
    actions.direct[7, 1] = 0.5
    return Model(network, InputCoding.log_rays(DEFAULT_SETTING), actions, DEFAULT_SETTING)


def test_driving_agrees_with_the_training_path(model):
    outputs = model.network.forward(model.inputs.encode(STATES))
    assert model.act(STATES) == pytest.approx(model.actions.decode(outputs, STATES), abs=1e-5)


def test_labels_decode_to_the_actions_they_came_from(model):
    actions = model.act(STATES)
    labels = model.actions.encode(actions, STATES)
    assert model.actions.decode(labels, STATES) == pytest.approx(actions, abs=1e-6)


def test_an_action_does_not_depend_on_the_batch(model):
    alone = np.concatenate([model.act(state[None]) for state in STATES])
    assert alone.tobytes() == model.act(STATES).tobytes()


def test_a_mirrored_model_treats_left_and_right_exactly_alike(model):
    symmetric = replace(model, mirror=MIRROR)
    assert np.array_equal(symmetric.act(MIRROR.states(STATES)), symmetric.act(STATES) * [-1, 1])
    assert np.abs(symmetric.act(STATES)[:, 0]).mean() > 0.05


def test_lopsided_rays_have_no_mirror():
    assert Mirror.of_car(Setting(sensors=Sensors(ray_angles_deg=(-30, 0, 45)))) is None


@pytest.mark.parametrize("ticks", [1, 3])
def test_smoothing_blends_with_the_previous_steering(model, ticks):
    raw, smooth = model.act(STATES), replace(model, steer_smoothing=0.7).act(STATES, ticks)
    keep = 0.7**ticks
    assert smooth[:, 0] == pytest.approx(keep * STATES[:, 8] + (1 - keep) * raw[:, 0], abs=1e-6)
    assert np.array_equal(smooth[:, 1], raw[:, 1])


def test_a_saved_model_comes_back_the_same(model, tmp_path):
    model = replace(model, mirror=MIRROR, steer_smoothing=0.7, note="by a test")
    model.save(tmp_path / "m.npz")
    loaded = load_model(tmp_path / "m.npz")
    assert loaded.act(STATES).tobytes() == model.act(STATES).tobytes()
    assert (loaded.sha256, loaded.setting, loaded.note) == (model.sha256, model.setting, model.note)


def test_the_hash_follows_behaviour_and_not_the_note(model):
    nudged = model.network.copy()
    nudged.parameters[5] += 1e-3
    assert replace(model, note="other").sha256 == model.sha256
    assert replace(model, network=nudged).sha256 != model.sha256
    assert replace(model, steer_smoothing=0.5).sha256 != model.sha256


def test_states_of_the_wrong_shape_are_refused(model):
    with pytest.raises(HotlapError, match=r"\(n, 9\), not \(200, 7\)"):
        model.act(STATES[:, :7])


@pytest.mark.parametrize(
    ("name", "array", "complaint"),
    [
        ("weights_1", np.zeros((33, 5)), "'weights_1' has shape"),
        ("biases_0", np.full(33, np.nan), "'biases_0' is not finite"),
        ("actions_low", np.array([2, 2]), "lowest action"),
        ("mirror_order", np.arange(9) + 1, "each column"),
    ],
)
def test_a_damaged_file_is_refused_by_name(model, tmp_path, name, array, complaint):
    path = tmp_path / "m.npz"
    replace(model, mirror=MIRROR).save(path)
    with np.load(path) as file:
        arrays = {**file, name: array}
    np.savez(path, **arrays)
    with pytest.raises(HotlapError, match=f"m.npz.*{complaint}"):
        load_model(path)


def test_a_model_of_format_1_acts_as_it_did_and_keeps_its_identity():
    model = load_model(Path(__file__).parent / "stored" / "model-1.npz")
    actions = model.act(np.linspace(0.1, 0.9, 18, dtype=np.float32).reshape(2, 9))
    assert actions.ravel() == pytest.approx([0.0590222, 0.4550512, -0.0000109, 0.8978075], abs=1e-6)
    assert model.sha256 == "a87eff7969cc41dc5b9dc2ec95ce8f60b618e63924592e491190eed63efec5bf"
