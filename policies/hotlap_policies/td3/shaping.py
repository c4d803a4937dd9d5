"""What the critics are told of a step. Scores are never shaped."""

import numpy as np

from hotlap.arrays import Floats
from hotlap_policies.td3.recipe import Recipe
from hotlap_policies.td3.task import Outcome


def shaped(outcome: Outcome, outputs: Floats, recipe: Recipe, progress: float) -> Outcome:
    """Penalties start mild and grow, since a beginner's best answer to them is to do nothing."""
    rewards, terminated = outcome.rewards, outcome.terminated
    if recipe.failure_below is not None:
        # A finish line that the state does not show would look like a failure without a cause.
        terminated = terminated & (rewards < recipe.failure_below)
    if most := recipe.reward_clip:
        most += progress * ((recipe.final_reward_clip or most) - most)
        rewards = rewards.clip(-most, most)
    if recipe.effort_penalty:
        rewards = rewards - progress * recipe.effort_penalty * np.abs(outputs).sum(axis=1)
    return outcome._replace(rewards=rewards, terminated=terminated)
