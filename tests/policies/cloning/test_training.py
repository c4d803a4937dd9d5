from dataclasses import replace

import numpy as np
import pytest

from hotlap.latency.budget import DEFAULT_BUDGET
from hotlap.tracks.catalog import load_track
from hotlap_policies.cloning.dataset import demo_files, load_dataset
from hotlap_policies.cloning.diagnosis import examine
from hotlap_policies.cloning.driving_test import DrivingTest
from hotlap_policies.cloning.recipe import Recipe
from hotlap_policies.cloning.shadow import shadow
from hotlap_policies.cloning.training import Trainer
from hotlap_policies.drivers import load_driver


def trained(files, teacher=None, tracks=(), **hyperparameters):
    data = load_dataset(demo_files(files))
    driving_test = DrivingTest.of(data, [load_track(name) for name in tracks], DEFAULT_BUDGET)
    trainer = Trainer(data, Recipe(**hyperparameters), driving_test, teacher)
    list(trainer.run())
    return trainer


@pytest.fixture(scope="module")
def clone(demos):
    return trained([demos], epochs=10)


@pytest.fixture
def never_steers(tmp_path):
    states = np.random.default_rng(0).random((600, 9))
    np.savez(tmp_path / "straight.npz", s=states, a=np.tile([0, 1.0], (600, 1)))
    return tmp_path


def test_a_clone_of_scripted_demos_drives(clone):
    report, _ = examine(clone)
    assert report.can_drive and report.sources == ["scripted"]
    assert (report.tracks[0].name, report.tracks[0].marks.keeps_pace) == ("chicane", True)


def test_steering_is_smoothed_by_the_ticks_of_a_turn(clone):
    model, states = clone.best.model, clone.data.states[::500]
    raw = replace(model, steer_smoothing=0).act(states)[:, 0]
    for ticks in (1, 3):
        wanted = 0.7**ticks * states[:, 8] + (1 - 0.7**ticks) * raw
        assert model.act(states, ticks)[:, 0] == pytest.approx(wanted, abs=1e-6)


def test_a_clone_that_cannot_drive_says_why(never_steers):
    report, _ = examine(trained([never_steers], tracks=["oval"], epochs=1))
    assert not report.can_drive and "On oval it finishes 0 of 10" in report.faults[0]
    assert all(word in " ".join(report.causes) for word in ("is little", "thin", "never brake"))


def test_a_teacher_mends_what_the_demos_lack(never_steers):
    trainer = trained([never_steers], load_driver("rules"), ["oval"], epochs=3, rounds=2)
    assert examine(trainer)[0].tracks[0].finished >= 8


def test_the_shadow_test_passes_a_clone_and_fails_a_model_that_never_steers(clone):
    model, trajectory, setting = clone.best.model, clone.data.trajectories[0], clone.data.setting
    assert shadow(model, trajectory, setting)[0].passed
    idle = model.network.copy()
    idle.parameters[:] = 0
    report = shadow(replace(model, network=idle), trajectory, setting)[0]
    assert not report.passed and "not clearly below never steering" in report.faults[-1]


def test_the_shadow_test_flags_states_far_from_the_training_set(clone):
    model, trajectory = clone.best.model, clone.data.trajectories[0]
    states = trajectory.states.copy()
    states[:100, :7] = 0.02
    strange = shadow(model, replace(trajectory, states=states), clone.data.setting)[2]
    assert strange[:100].all() and strange[100:].mean() < 0.02
