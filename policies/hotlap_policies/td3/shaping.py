"""What the critics are told of a step. Scores are never shaped."""

import numpy as np

from hotlap.arrays import Floats
from hotlap_policies.td3.recipe import Recipe
from hotlap_policies.td3.task import StepResult


def shaped(result: StepResult, outputs: Floats, recipe: Recipe, progress: float) -> StepResult:
    """Penalties start mild and grow, since a beginner's best answer to them is to do nothing."""
    rewards, terminated = result.rewards, result.terminated
    if recipe.failure_below is not None:
        # A finish line that the state does not show would look like a failure without a cause.
        terminated = terminated & (rewards < recipe.failure_below)
    if most := recipe.reward_clip:
        most += progress * ((recipe.final_reward_clip or most) - most)
        rewards = rewards.clip(-most, most)
    if recipe.effort_penalty:
        rewards = rewards - progress * recipe.effort_penalty * np.abs(outputs).sum(axis=1)
    return result._replace(rewards=rewards, terminated=terminated)
