import contextlib
import itertools
import time

import numpy as np
import pytest

from hotlap.errors import HotlapError
from hotlap.latency.budget import Budget
from hotlap.setting import DEFAULT_SETTING
from hotlap.tracks.catalog import load_track
from hotlap_policies.drivers import PRETRAINED
from hotlap_policies.evaluation.ideal import reference_lap_s
from hotlap_policies.evaluation.laps import evaluate
from hotlap_policies.evaluation.runs import Trial
from hotlap_policies.network.model import load_model
from hotlap_policies.td3 import training
from hotlap_policies.td3.job import Job
from hotlap_policies.td3.judge import Judge
from hotlap_policies.td3.track_sets import judging_tracks, training_tracks
from hotlap_policies.td3.traffic import Field
from hotlap_policies.td3.training import Trainer, make_task

TD3, MLP = (load_model(PRETRAINED / f"{name}.npz") for name in ("td3", "mlp"))
SMALL = {"generated_tracks": 2, "eval_episodes": 2, "envs": 16, "warm_up": 64, "batch": 16}


def judged(model, workers=0, **fields):
    job = Job.of({"steps": 1, **fields}, {"eval_episodes": 3, "workers": workers})
    return Judge(job, job.recipe).evaluate(model, np.inf)


@pytest.mark.parametrize("budget_ms", [10, 50])
def test_an_actor_is_judged_on_the_users_track_under_the_users_budget(budget_ms):
    track = load_track("chicane")
    [runs] = evaluate(TD3.driver("td3"), [track], Trial(3, budget=Budget(budget_ms)))
    ratio = np.median(runs.laps_s) / reference_lap_s(track, DEFAULT_SETTING.car)
    ours = judged(TD3, tracks=("chicane",), budget_ms=budget_ms)
    assert ours.finished == 1 and ours.lap_ratio == pytest.approx(ratio, rel=1e-4)
    assert judged(TD3, workers=1, tracks=("chicane",), budget_ms=budget_ms) == ours


def test_an_actor_that_stays_behind_the_users_traffic_scores_less():
    alone, behind = (judged(MLP, tracks=("oval",), traffic=cars) for cars in ((), ("td3", "td3")))
    assert behind.finished == 1 and behind.mean < alone.mean - 0.02


def test_by_default_it_is_judged_on_other_tracks_than_it_trains_on_and_both_have_hard_ones():
    job = Job.of({}, {"generated_tracks": 8, "eval_episodes": 8})
    sets = [
        {t.name for t in tracks(job, job.recipe)} for tracks in (training_tracks, judging_tracks)
    ]
    assert not sets[0] & sets[1]
    assert all({name.partition(":")[0] for name in names} == {"random", "hard"} for names in sets)


def test_a_second_process_changes_no_bit_of_a_run_against_itself():
    def model(workers):
        job = Job.of(
            {"steps": 800, "traffic": ("self", "1")}, SMALL | {"workers": workers, "evaluations": 1}
        )
        with contextlib.closing(make_task(job)) as task:
            trainer = Trainer(job, task)
            list(trainer.run())
        return trainer.best.sha256

    assert model(0) == model(1)


def test_several_selves_drive_as_the_latest_models_met():
    field, states = Field(["self", "rules", "self"], DEFAULT_SETTING), np.full((1, 9), 0.3, "f4")
    for model in (TD3, MLP, TD3):
        field.meet(model)
    first, _, second = (driver.start()(states, Budget()) for driver in field.drivers)
    assert np.array_equal(first, TD3.act(states)) and np.array_equal(second, MLP.act(states))


@pytest.mark.parametrize("cost_s", [0.5, 3, 40])
def test_evaluations_take_a_tenth_of_the_seconds_at_most(cost_s, monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    job = Job.of({"env": "Pendulum-v1", "seconds": 60}, {"evaluations": 10, "eval_episodes": 1})
    trainer, steps = Trainer(job, make_task(job)), itertools.count()
    model = trainer.model()
    real_act = type(model).act

    def slow_act(*arguments):
        now[0] += cost_s / 200  # an episode has 200 steps
        return real_act(*arguments)

    monkeypatch.setattr(type(model), "act", slow_act)
    for _ in trainer.run():
        now[0] += 0.1
        trained_s = next(steps) * 0.1
    assert trained_s >= 60 * (1 - training.EVALUATION_SHARE) - 0.5
    assert len(trainer.stats.points) == {0.5: 10, 3: 2, 40: 1}[cost_s]


def test_a_final_clip_without_a_first_one_is_refused():
    with pytest.raises(HotlapError, match="final_reward_clip is where reward_clip moves to"):
        Job.of({}, {"final-reward-clip": 9})
    assert Job.of({}, {"final_reward_clip": 9, "reward_clip": 3}).recipe.final_reward_clip == 9
