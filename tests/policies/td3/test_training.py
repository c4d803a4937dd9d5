import shutil
from pathlib import Path

import numpy as np
import pytest

from hotlap.errors import HotlapError
from hotlap_policies.network.model import load_model
from hotlap_policies.td3.checkpoint import Checkpoint
from hotlap_policies.td3.imitation import start_from
from hotlap_policies.td3.networks import value
from hotlap_policies.td3.run import run_saving
from hotlap_policies.td3.training import Trainer, make_task
from support.toy_envs import trained, trainer_for


@pytest.fixture(scope="module")
def echo():
    return trained("Echo", 2500)


def test_it_learns_a_toy_task_whose_actions_have_different_bounds(echo):
    assert trainer_for("Echo", 1).evaluate().mean < -3
    assert echo.stats.best.mean > -0.7
    assert echo.best.act(np.float32([[0.5, -0.5]]))[0] == pytest.approx([0.075, -25], rel=0.08)


def test_it_evaluates_at_even_steps_and_keeps_the_best(echo):
    points = echo.stats.points
    assert [point.steps for point in points] == [625, 1250, 1875, 2500]
    assert points[-1].updates == 2500 - 200
    assert echo.task.evaluate(echo.best).mean == max(point.mean for point in points)


def test_a_worse_actor_does_not_replace_the_best():
    trainer = trained("Echo", 700)
    best = trainer.best
    trainer.average.network.biases[-1][:] = 9
    assert trainer.evaluate().mean < trainer.stats.best.mean
    assert trainer.best is best


def test_a_seed_gives_the_same_model():
    first, again, other = (trained("Echo", 300, seed).model().sha256 for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(("env", "discount"), [("Truncated", 0.5), ("Terminated", 0)])
def test_the_last_step_holds_the_true_final_state_and_bootstraps_only_if_truncated(env, discount):
    rows = trained(env, 12, envs=2).buffer.newest(99)
    assert {tuple(row) for row in rows[:, [0, 3, 4]]} == {
        (0, 0.5, 1),
        (1, 0.5, 2),
        (2, discount, 3),
    }


def test_the_critics_learn_the_values_that_the_rewards_add_up_to():
    critic = trained("Terminated", 1200, tau=0.1).agent.critics[0]
    values = value(critic, np.float32([[0], [1], [2]]), np.zeros((3, 1)))
    assert values[:, 0] == pytest.approx([1.75, 1.5, 1], abs=0.05)


def test_a_state_that_is_not_finite_ends_the_episode_and_is_left_out():
    trainer = trained("Broken", 300)
    assert (trainer.stats.dropped, len(trainer.buffer)) == (100, 200)
    assert trainer.stats.best.median_length == 3


def test_divergence_is_reported():
    trainer = trained("Echo", 210)
    trainer.agent.critics[0].parameters *= 1e20
    with pytest.raises(HotlapError, match="diverged at update 11"):
        trainer.learn()


def test_a_checkpoint_holds_all_that_decides_the_rest_of_the_run(tmp_path):
    first, checkpoint = trainer_for("Echo", 600), Checkpoint(tmp_path / "m.npz")
    for _ in zip(range(401), first.run(), strict=False):
        pass
    checkpoint.save(first)
    checkpoint.save_buffer(first)
    job = checkpoint.read().job
    second = Trainer(job, make_task(job))
    checkpoint.restore(second)
    assert (second.stats, second.best.sha256) == (first.stats, first.best.sha256)

    first.restart_episodes()  # as a resumed run must
    for trainer in (first, second):
        list(trainer.run())
    assert second.model().sha256 == first.model().sha256
    assert [point.steps for point in second.stats.points] == [150, 300, 450, 600]


@pytest.mark.parametrize("actor", ["32", "24,24"])
def test_it_starts_from_a_model_of_any_shape(echo, actor, tmp_path):
    echo.best.save(tmp_path / "m.npz")
    trainer = trainer_for("Echo", 1, seed=5, actor=actor, warm_up=50)
    start_from(trainer, load_model(tmp_path / "m.npz"), "m.npz")
    assert trainer.stats.baseline.mean == echo.stats.best.mean
    assert trainer.stats.best.mean == pytest.approx(echo.stats.best.mean, abs=0.1)
    assert (trainer.best.sha256 == echo.best.sha256) == (actor == "32")


def test_a_model_for_another_environment_is_refused(echo):
    with pytest.raises(HotlapError, match=r"m\.npz maps 2 numbers to 2, but .* needs 1 to 1"):
        start_from(trainer_for("Truncated", 1), echo.best, "m.npz")


def test_resuming_with_other_episodes_judges_the_best_actor_afresh(echo, tmp_path):
    checkpoint = Checkpoint(tmp_path / "m.npz")
    checkpoint.save(echo)
    job = checkpoint.read().job.continued({}, {"eval_episodes": 3})
    checkpoint.restore(resumed := Trainer(job, make_task(job)))
    assert resumed.best.sha256 == echo.best.sha256
    assert resumed.stats.best.mean == resumed.task.evaluate(echo.best).mean != echo.stats.best.mean


def test_a_checkpoint_of_format_1_resumes_with_its_buffer(tmp_path):
    shutil.copytree(Path(__file__).parent / "stored", tmp_path, dirs_exist_ok=True)
    checkpoint = Checkpoint(tmp_path / "run-1.npz")
    job = checkpoint.read().job.continued({"steps": 10_240}, {})
    trainer = Trainer(job, make_task(job))
    checkpoint.restore(trainer)
    assert (trainer.stats.steps, trainer.agent.updates, len(trainer.buffer)) == (10_224, 5088, 100)
    assert trainer.best.sha256.startswith("a87eff7969cc41dc")
    list(run_saving(trainer, checkpoint, lambda: False))
    assert checkpoint.read().finished and trainer.agent.updates == 5096
