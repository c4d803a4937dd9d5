import numpy as np
import pytest

from hotlap.latency.budget import DEFAULT_BUDGET
from hotlap.setting import DEFAULT_SETTING
from hotlap.tracks.catalog import load_track
from hotlap_policies.cloning.dataset import Dataset, Trajectory
from hotlap_policies.cloning.driving_test import DrivingTest
from hotlap_policies.cloning.recipe import Recipe
from hotlap_policies.cloning.recording import record
from hotlap_policies.cloning.training import Trainer
from hotlap_policies.drivers.keyboard import Style, keyboard_driver
from hotlap_policies.evaluation.laps import evaluate
from hotlap_policies.evaluation.line import Line
from hotlap_policies.evaluation.runs import Trial

TRACK = load_track("chicane")


@pytest.fixture(scope="module")
def trainers():
    made = []
    for style in (Style(0.4, -0.12), Style(1.0, 0.12)):
        demo = record(keyboard_driver(DEFAULT_SETTING, style), TRACK, 180, seed=3)
        data = Dataset((Trajectory("", demo.s, demo.a, demo),), DEFAULT_SETTING)
        made.append(Trainer(data, Recipe(epochs=30), DrivingTest.of(data, [], DEFAULT_BUDGET)))
        list(made[-1].run())
    return made


def test_training_on_ends_as_reliable_and_nearer_to_the_demonstrator(trainers):
    for trainer in trainers:
        first, last = trainer.history[0], trainer.history[-1]
        assert last.failed_runs <= first.failed_runs and trainer.best.epoch > 1
        assert abs(np.log(last.likeness.pace)) < abs(np.log(first.likeness.pace))


def test_each_clone_has_the_pace_and_the_line_of_its_own_demonstrator(trainers):
    for own, other in (trainers, trainers[::-1]):
        (runs,) = evaluate(own.best.model.driver("clone"), [TRACK], Trial())
        near, far = (Line.of_runs(runs).likeness_to(one.data.line(TRACK)) for one in (own, other))
        assert near.line_m < far.line_m / 2
        assert abs(near.pace - 1) < min(0.06, abs(far.pace - 1) / 2)
