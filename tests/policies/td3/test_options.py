"""The additions to plain TD3."""

import numpy as np
import pytest

from hotlap.errors import HotlapError
from hotlap_policies.network.backprop import Network
from hotlap_policies.network.model import load_model
from hotlap_policies.td3.box_task import play
from hotlap_policies.td3.buffer import Batch, ReplayBuffer
from hotlap_policies.td3.checkpoint import Checkpoint
from hotlap_policies.td3.job import Job
from hotlap_policies.td3.networks import Actor
from hotlap_policies.td3.presets import PRESETS
from hotlap_policies.td3.recent import Recent
from support.toy_envs import trained, trainer_for


def test_rewards_are_clipped_for_learning_and_not_for_scores():
    trainer = trained("Terminated", 12, reward_clip=0.25)
    assert set(trainer.buffer.newest(12)[:, 2]) == {0.25}
    assert trainer.tally.recent.scores == [3] * 4 and trainer.tally.best.mean == 3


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
    figures = {"noise": 0.2, "calm_noise": 0.01, "envs": 10, "warm_up": 1, "learning_rate": 1e-12}
    trainer = trained("Terminated", 900, calm_above=calm_above, **figures)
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
    apart, together = (trained("Echo", 40, envs=2, workers=workers) for workers in (True, False))
    apart.task.close()
    rows = apart.buffer.newest(40)
    assert np.array_equal(rows, together.buffer.newest(40)) and (rows[0, :2] != rows[1, :2]).all()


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
