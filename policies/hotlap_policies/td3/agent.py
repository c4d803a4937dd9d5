"""The TD3 update: Algorithm 1 of "Addressing Function Approximation Error in Actor-Critic Methods".

A critic estimates the return of an action in a state, and the actor climbs that estimate. It would
climb the critic's errors too, so TD3 believes the smaller of two critics, blurs the action that
the target is taken at, and lets the critics settle between the actor's steps.
"""

import numpy as np

from hotlap.arrays import Floats
from hotlap_policies.network.adam import Adam
from hotlap_policies.network.backprop import Array, Network
from hotlap_policies.td3.buffer import Batch
from hotlap_policies.td3.networks import Actor, value
from hotlap_policies.td3.recipe import Recipe


class Agent:
    def __init__(self, actor: Actor, critics: list[Network], recipe: Recipe) -> None:
        self.actor, self.critics, self.recipe = actor, critics, recipe
        self.networks = [actor.network, *critics]
        self.targets = [network.copy() for network in self.networks]
        self.optimisers = [Adam(one.parameters, recipe.learning_rate) for one in self.networks]
        self.updates = 0
        self._target_actor = Actor(self.targets[0], actor.mirror)

    def explore(self, states: Floats, noise: Floats, rng: np.random.Generator) -> Floats:
        return blurred(self.actor.forward(states), noise, rng)

    def update(self, batch: Batch, rng: np.random.Generator, *, train_actor: bool = True) -> float:
        """Returns the critics' mean squared error."""
        recipe, count = self.recipe, len(batch.states)
        actor_optimiser, *critic_optimisers = self.optimisers
        self.updates += 1

        next_actions = self._target_actor.forward(batch.next_states)
        next_actions = blurred(next_actions, recipe.target_noise, rng, recipe.target_noise_clip)
        next_values = [value(one, batch.next_states, next_actions) for one in self.targets[1:]]
        targets = batch.rewards + batch.discounts * np.minimum(*next_values)

        loss = 0.0
        for critic, optimiser in zip(self.critics, critic_optimisers, strict=True):
            errors = value(critic, batch.states, batch.actions) - targets
            optimiser.step(critic.backward(2 / count * errors))
            loss += float(np.vdot(errors, errors)) / count

        if self.updates % recipe.policy_delay == 0:
            if train_actor:
                actor_optimiser.step(self._actor_gradient(batch.states))
            for network, target in zip(self.networks, self.targets, strict=True):
                target.parameters += recipe.tau * (network.parameters - target.parameters)
        return loss / len(self.critics)

    def _actor_gradient(self, states: Floats) -> Array:
        """Of minus the mean value of its actions: back through the critics, then the actor."""
        critics = self.critics if self.recipe.actor_follows == "mean" else self.critics[:1]
        actions = self.actor.forward(states)
        slopes = np.zeros_like(actions)
        for critic in critics:
            weights = np.full_like(value(critic, states, actions), -1 / len(states) / len(critics))
            slopes += critic.input_gradient(weights)[:, states.shape[1] :]
        return self.actor.backward(slopes, self.recipe.saturation_penalty)


def blurred(
    actions: Array, noise: Floats | float, rng: np.random.Generator, most: float = np.inf
) -> Floats:
    shifts = (noise * rng.standard_normal(actions.shape, np.float32)).clip(-most, most)
    return np.asarray((actions + shifts).clip(-1, 1))
