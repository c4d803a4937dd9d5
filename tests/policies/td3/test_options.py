"""The additions to plain TD3."""

import multiprocessing

import numpy as np
import pytest

from hotlap.errors import HotlapError
from hotlap_policies.network.backprop import Network
from hotlap_policies.network.model import load_model
from hotlap_policies.td3.box_task import play
from hotlap_policies.td3.buffer import Batch, ReplayBuffer
from hotlap_policies.td3.checkpoint import Checkpoint
from hotlap_policies.td3.failures import Failures
from hotlap_policies.td3.job import Job
from hotlap_policies.td3.networks import Actor
from hotlap_policies.td3.presets import PRESETS
from hotlap_policies.td3.recent import Recent
from support.toy_envs import trained, trainer_for


def test_rewards_are_clipped_for_learning_and_not_for_scores():
    trainer = trained("Terminated", 12, reward_clip=0.25)
    assert set(trainer.buffer.newest(12)[:, 2]) == {0.25}
    assert trainer.stats.recent.scores == [3] * 4 and trainer.stats.best.mean == 3


def test_the_clip_and_the_effort_penalty_grow_over_the_run():
    hyperparameters = {"reward_clip": 0.25, "final_reward_clip": 0.75, "effort_penalty": 2}
    trainer = trained("Terminated", 12, **hyperparameters)
    _, actions, rewards, *_ = trainer.buffer.newest(12).T
    progress = np.arange(12) / 12
    assert rewards == pytest.approx(0.25 + 0.5 * progress - 2 * progress * abs(actions), abs=1e-6)
    assert trainer.stats.recent.scores == [3] * 4


@pytest.mark.parametrize(("failure_below", "discount"), [(0.9, 0.5), (1.1, 0)])
def test_an_end_that_is_no_failure_is_bootstrapped_whatever_the_clip(failure_below, discount):
    trainer = trained("Terminated", 3, failure_below=failure_below, reward_clip=0.25)
    assert trainer.buffer.newest(3)[:, 3].tolist() == [0.5, 0.5, discount]


def test_the_steps_before_each_failure_are_kept_once():
    kept = ReplayBuffer(99, 1, 1)
    watch = Failures(kept, steps=3)
    for step in range(10):
        states = np.float32([[step], [100 + step]])
        goes_on = np.float32([[step not in (1, 7, 8)], [step != 5]])
        watch.note(Batch(states, states, states, goes_on, states))
    assert kept.newest(99)[:, 0].tolist() == [0, 1, 103, 104, 105, 5, 6, 7, 8]


@pytest.mark.parametrize(
    ("env", "last_steps"), [("Terminated", 0.25 + 0.75 / 3), ("Truncated", 1 / 3)]
)
def test_a_share_of_each_batch_is_failures_also_after_resuming(env, last_steps, tmp_path):
    hyperparameters = {"failure_share": 0.25, "failure_steps": 1}
    trainer, checkpoint = trained(env, 150, **hyperparameters), Checkpoint(tmp_path / "m.npz")
    checkpoint.save(trainer)
    checkpoint.save_buffer(trainer)
    checkpoint.restore(resumed := trainer_for(env, 150, **hyperparameters))
    states = np.array([resumed.draw().states for _ in range(100)])
    assert states.shape == (100, 64, 1)
    assert np.mean(states == 2) == pytest.approx(last_steps, abs=0.02)


def test_each_environment_has_its_own_share_of_the_noise():
    hyperparameters = {
        "noise": 0.2,
        "quietest_share": 0.1,
        "envs": 3,
        "warm_up": 1,
        "learning_rate": 1e-12,
    }
    trainer = trained("Terminated", 1200, **hyperparameters)
    rows = trainer.buffer.newest(1140)
    noise = rows[:, 1] - trainer.agent.actor.forward(rows[:, :1])[:, 0]
    assert noise.reshape(-1, 3).std(axis=0) == pytest.approx([0.2, 0.11, 0.02], rel=0.15)


def test_inputs_are_bounded_and_scaled_alike_in_the_buffer_and_the_model():
    trainer = trained("Terminated", 3, state_bound=1.5, input_centre="1", input_scale="10")
    assert trainer.buffer.newest(3)[:, 0].tolist() == [-10, 0, 5]
    wanted = trainer.agent.actor.forward(np.float32([[5]]))
    assert trainer.model().act(np.float32([[99]])) == pytest.approx(wanted, abs=1e-6)
    with pytest.raises(HotlapError, match="input_scale takes 1 number or 2, one per input, not 3"):
        trainer_for("Echo", 1, input_scale="1,2,3")


def test_a_repeated_action_sums_its_rewards_and_the_model_remembers_the_repeat(tmp_path):
    trainer = trained("Terminated", 2, action_repeat=2)
    assert trainer.buffer.newest(2)[:, [0, 2, 4]].tolist() == [[0, 2, 2], [2, 1, 3]]
    trainer.best.save(tmp_path / "m.npz")
    model = load_model(tmp_path / "m.npz")
    first, _, third = model.act(np.float32([[0], [1], [2]]))[:, 0]
    played = play(model, "support.toy_envs:Terminated-v0", 1, 0)
    assert (played.median_length, played.smoothness) == (3, pytest.approx(abs(third - first) / 2))


def test_tiers_of_reward_are_drawn_by_their_weights():
    buffer, rewards = ReplayBuffer(900, 1, 1), np.arange(900.0)[:, None]
    buffer.add(Batch(*[rewards] * 5))
    drawn = buffer.sample(np.random.default_rng(0), 20_000, (1, 2, 5)).rewards
    shares = np.bincount(drawn[:, 0].astype(int) // 300) / len(drawn)
    assert shares == pytest.approx([1 / 8, 2 / 8, 5 / 8], abs=0.015)


def test_a_share_of_the_actions_is_wholly_random():
    trainer = trained(
        "Terminated", 4000, noise=0, random_share=0.1, envs=50, warm_up=1, learning_rate=1e-12
    )
    rows = trainer.buffer.newest(3900)
    own = trainer.agent.actor.forward(rows[:, :1])[:, 0]
    assert np.mean(np.abs(rows[:, 1] - own) > 1e-4) == pytest.approx(0.1, abs=0.02)


@pytest.mark.parametrize(("calm_above", "spread"), [(2.9, 0.01), (3.1, 0.2)])
def test_the_noise_falls_once_thirty_episodes_average_enough(calm_above, spread):
    hyperparameters = {
        "noise": 0.2,
        "calm_noise": 0.01,
        "envs": 10,
        "warm_up": 1,
        "learning_rate": 1e-12,
    }
    trainer = trained("Terminated", 900, calm_above=calm_above, **hyperparameters)
    rows = trainer.buffer.newest(800)
    noise = rows[:, 1] - trainer.agent.actor.forward(rows[:, :1])[:, 0]
    assert noise.std() == pytest.approx(spread, rel=0.15)


def test_eighty_early_ends_in_a_hundred_are_warned_of():
    assert Recent(lengths=[5] * 79 + [6] * 21).warning(5) is None
    assert "80 of the last 100" in Recent(lengths=[5] * 80 + [6] * 20).warning(5)


def test_the_learned_scale_has_the_true_gradient():
    rng = np.random.default_rng(0)
    network = Network((3, 4, 2), output="linear", dtype=np.float64, spare=2).initialise(rng)
    network.parameters[-2:] = -0.2, -0.7
    actor, states, weights = Actor(network), rng.normal(size=(8, 3)), rng.normal(size=(8, 2))
    actor.forward(states)
    claimed, start = actor.backward(weights).copy(), network.parameters.copy()

    def loss(step):
        network.parameters[:] = start + step
        return np.vdot(actor.forward(states), weights)

    steps = 1e-6 * np.eye(len(start))
    assert claimed == pytest.approx([(loss(one) - loss(-one)) / 2e-6 for one in steps], abs=1e-6)


def test_the_learned_scale_is_in_the_model_and_the_checkpoint(tmp_path):
    trainer, checkpoint = trained("Echo", 400, learn_scale=True), Checkpoint(tmp_path / "m.npz")
    actor, states = trainer.agent.actor, np.float32([[0.5, -0.5]])
    assert (actor.scale != 1).all()
    wanted = trainer.task.spec.actions.decode(actor.forward(states), states)
    assert trainer.model().act(states) == pytest.approx(wanted, rel=1e-5)
    checkpoint.save(trainer)
    checkpoint.restore(again := trainer_for("Echo", 400, learn_scale=True))
    assert (again.best.sha256, again.model().sha256) == (
        trainer.best.sha256,
        trainer.model().sha256,
    )


def test_worker_processes_have_distinct_seeds_and_change_nothing():
    apart, together = (trained("Echo", 300, envs=3, workers=workers) for workers in (2, 0))
    apart.task.close()
    rows = apart.buffer.newest(300)
    assert np.array_equal(rows, together.buffer.newest(300)) and len(set(rows[:3, 0])) == 3
    assert apart.model().sha256 == together.model().sha256


def test_a_worker_that_dies_is_reported():
    before = set(multiprocessing.active_children())
    trainer = trainer_for("Echo", 300, workers=1)
    (worker,) = set(multiprocessing.active_children()) - before
    worker.kill()
    with pytest.raises(HotlapError, match="a worker process died"):
        list(trainer.run())
    trainer.task.close()


@pytest.mark.parametrize("env", PRESETS)
def test_a_preset_gives_the_recipe_and_the_length_unless_they_are_changed(env):
    assert (Job.of({"env": env}, {}).recipe, Job.of({"env": env}, {}).steps) == PRESETS[env]
    job = Job.of({"env": env, "seconds": 5}, {"reward_clip": "none", "batch": "8"})
    assert (job.steps, job.seconds, job.recipe.reward_clip, job.recipe.batch) == (None, 5, None, 8)


def test_the_model_is_a_running_mean_of_the_actor():
    trainer = trained("Echo", 501, averaging=4)
    before = trainer.model().network.parameters
    trainer.learn()
    actor = trainer.agent.actor.network.parameters
    assert (actor != before).any()
    assert trainer.model().network.parameters == pytest.approx(
        0.75 * before + 0.25 * actor, abs=1e-6
    )
