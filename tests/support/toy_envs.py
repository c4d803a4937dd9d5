"""Tiny environments whose best policy is known. Importing this registers them."""

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from hotlap_policies.td3.job import Job
from hotlap_policies.td3.training import Trainer, make_task


class Echo(gymnasium.Env):
    """Pays for naming the state, in each action's own units."""

    observation_space = Box(-1, 1, (2,), np.float64)
    action_space = Box(np.array([0, -30.1]), np.array([0.1, -10]), dtype=np.float64)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.state = self.np_random.uniform(-0.8, 0.8, 2)
        return self.state, {}

    def step(self, action):
        assert action in self.action_space
        low, high = self.action_space.low, self.action_space.high
        miss = np.abs(2 * (action - low) / (high - low) - 1 - self.state).mean()
        return self.reset()[0], -miss, False, False, {}


class Counter(gymnasium.Env):
    """The state counts the steps, and each pays 1."""

    observation_space = Box(0, np.inf, (1,))
    action_space = Box(-1, 1, (1,))

    def __init__(self, terminates_at=None, breaks_at=None):
        self.terminates_at, self.breaks_at = terminates_at, breaks_at

    def reset(self, *, seed=None, options=None):
        self.count = 0
        return np.zeros(1, np.float32), {}

    def step(self, action):
        assert np.isfinite(action).all()
        self.count += 1
        state = np.float32([np.nan if self.count == self.breaks_at else self.count])
        return state, 1.0, self.count == self.terminates_at, False, {}


gymnasium.register("Echo-v0", Echo, max_episode_steps=10)
gymnasium.register("Truncated-v0", Counter, max_episode_steps=3)
gymnasium.register("Terminated-v0", Counter, kwargs={"terminates_at": 3})
gymnasium.register("Broken-v0", Counter, kwargs={"breaks_at": 3})

SMALL = {"actor": "32", "critic": "32,32", "batch": 64, "warm_up": 200, "learning_rate": 3e-3}


def trainer_for(env, steps, seed=0, **hyperparameters):
    fields = {"env": f"support.toy_envs:{env}-v0", "steps": steps, "seed": seed}
    job = Job.of(fields, SMALL | {"discount": 0.5, "evaluations": 4} | hyperparameters)
    return Trainer(job, make_task(job))


def trained(*arguments, **hyperparameters):
    trainer = trainer_for(*arguments, **hyperparameters)
    list(trainer.run())
    return trainer
