"""The update, against the paper's formulas written out in float64 and differentiated by hand."""

import itertools

import numpy as np
import pytest

from hotlap_policies.network.backprop import Network
from hotlap_policies.network.coding import Mirror
from hotlap_policies.td3.agent import Agent, blurred
from hotlap_policies.td3.buffer import Batch
from hotlap_policies.td3.networks import Actor
from hotlap_policies.td3.recipe import Recipe

ACTOR, CRITIC, ROWS = (3, 5, 2), (6, 5, 4, 1), 32  # a state is 3 numbers and a hint
MIRROR = Mirror(np.array([1, 0, 2]), np.float32([1, 1, -1]), np.float32([-1, 1]))


def mlp(flat, sizes, x):
    for inputs, outputs in itertools.pairwise(sizes):
        weights, biases, flat = np.split(flat, [inputs * outputs, (inputs + 1) * outputs])
        z = x @ weights.reshape(inputs, outputs) + biases
        x = np.maximum(z, 0)
    return z


def q(flat, states, actions):
    return mlp(flat, CRITIC, np.hstack([states, actions]))


def logits(flat, states, mirrored):
    views = [states[:, :3], states[:, [1, 0, 2]] * [1, 1, -1]][: 1 + mirrored]
    return np.array([mlp(flat, ACTOR, view) for view in views])


def pi(flat, states, mirrored):
    signs = np.array([[[1, 1]], [[-1, 1]]])[: 1 + mirrored]
    return (np.tanh(logits(flat, states, mirrored)) * signs).mean(axis=0)


def slope(loss, at):
    return np.array([loss(at + step) - loss(at - step) for step in 1e-6 * np.eye(len(at))]) / 2e-6


def first_adam_step(at, gradient):
    return at - 1e-3 * gradient / (np.abs(gradient) + 1e-8)


def make(mirrored=False, **hyperparameters):
    rng = np.random.default_rng(0)
    actor, *critics = (
        Network(sizes, output="linear", dtype=np.float64) for sizes in (ACTOR, CRITIC, CRITIC)
    )
    agent = Agent(Actor(actor, MIRROR if mirrored else None), critics, Recipe(**hyperparameters))
    for network in agent.networks + agent.targets:
        network.parameters[:] = rng.normal(0, 0.7, len(network.parameters))
    agent.targets[2].parameters[:] = agent.targets[1].parameters + rng.normal(0, 0.03, 64)
    states, actions, rewards, following = (rng.normal(size=(ROWS, n)) for n in (4, 2, 1, 4))
    return agent, Batch(states, actions, rewards, rng.choice([0, 0.99], (ROWS, 1)), following)


def snapshot(networks):
    return [network.parameters.copy() for network in networks]


@pytest.mark.parametrize("mirrored", [False, True])
def test_the_critics_descend_towards_the_smaller_smoothed_target(mirrored):
    agent, batch = make(mirrored)
    before, targets = snapshot(agent.networks), snapshot(agent.targets)
    noise = 0.2 * np.random.default_rng(4).standard_normal((ROWS, 2), np.float32)
    actions = pi(targets[0], batch.next_states, mirrored) + noise.clip(-0.5, 0.5)
    values = [q(flat, batch.next_states, actions.clip(-1, 1)) for flat in targets[1:]]
    wanted = batch.rewards + batch.discounts * np.minimum(*values)
    # Both clips and both critics must matter here, or leaving one out would go unnoticed.
    assert np.abs(noise).max() > 0.5 and np.abs(actions).max() > 1
    assert 0 < np.mean(values[0] < values[1]) < 1

    def loss(flat):
        return np.mean((q(flat, batch.states, batch.actions) - wanted) ** 2)

    reported = agent.update(batch, np.random.default_rng(4))
    assert reported == pytest.approx((loss(before[1]) + loss(before[2])) / 2)
    for critic, old in zip(agent.critics, before[1:], strict=True):
        gradient = slope(loss, old)
        assert critic.gradient == pytest.approx(gradient, abs=1e-6)
        assert critic.parameters == pytest.approx(first_adam_step(old, gradient), abs=1e-6)


@pytest.mark.parametrize(
    ("mirrored", "penalty", "follows"),
    [(False, 0, "first"), (True, 0.1, "first"), (False, 0, "mean")],
)
def test_every_second_update_moves_the_actor_up_the_critic_and_the_targets(
    mirrored, penalty, follows
):
    agent, batch = make(mirrored, saturation_penalty=penalty, actor_follows=follows)
    actor, targets = agent.actor.network.parameters.copy(), snapshot(agent.targets)
    agent.update(batch, np.random.default_rng(0))
    assert np.array_equal(agent.actor.network.parameters, actor)
    assert all(map(np.array_equal, snapshot(agent.targets), targets))

    def loss(flat):
        actions, critics = (
            pi(flat, batch.states, mirrored),
            agent.critics[: 1 + (follows == "mean")],
        )
        values = np.array([q(critic.parameters, batch.states, actions) for critic in critics])
        squares = logits(flat, batch.states, mirrored) ** 2
        return -values.mean() + penalty * squares.sum(axis=2).mean()

    agent.update(batch, np.random.default_rng(1))
    gradient, network = slope(loss, actor), agent.actor.network
    assert network.gradient == pytest.approx(gradient, abs=1e-6)
    assert network.parameters == pytest.approx(first_adam_step(actor, gradient), abs=1e-6)
    for target, old, online in zip(agent.targets, targets, snapshot(agent.networks), strict=True):
        assert target.parameters == pytest.approx(0.995 * old + 0.005 * online, abs=1e-12)


def test_exploration_has_the_asked_spread_and_stays_in_range():
    actions = blurred(np.float32([[0, 1]] * 10_000), 0.1, np.random.default_rng(0))
    assert actions[:, 0].std() == pytest.approx(0.1, rel=0.05)
    assert actions.max() == 1
