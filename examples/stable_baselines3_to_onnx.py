"""Trains a Stable-Baselines3 agent on Hotlap-v0, exports it as ONNX, and races it.

pip install ".[sb3]"
python examples/stable_baselines3_to_onnx.py [STEPS]

For an agent of your own, be it PPO, A2C, SAC or TD3, copy `export` and `Driver`.
"""

import subprocess
import sys

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.policies import BasePolicy

STEPS = 200_000
OPTIONS = {
    "track": ["meadow", "chicane", "hairpins"],
    "action_repeat": 6,  # ten decisions a second are much easier to learn from than sixty
    "time_limit_s": 30,
    "render_mode": None,
}


class Driver(torch.nn.Module):
    """What `agent.predict(state, deterministic=True)` does."""

    def __init__(self, policy: BasePolicy) -> None:
        super().__init__()
        self.policy = policy
        self.low, self.high = map(torch.tensor, (policy.action_space.low, policy.action_space.high))

    def forward(self, state: torch.Tensor) -> torch.Tensor:
        if not self.policy.squash_output:  # PPO and A2C
            return self.policy.action_net(self.policy.mlp_extractor.forward_actor(state))
        # SAC and TD3 answer from -1 to 1 whatever the action space, so their throttle must be
        # scaled. Without this it is often negative, which brakes.
        actor = self.policy.actor
        mean = (
            actor.mu(actor.latent_pi(state)).tanh()
            if hasattr(actor, "latent_pi")
            else actor.mu(state)
        )
        return self.low + (mean + 1) / 2 * (self.high - self.low)


def export(agent: BaseAlgorithm, path: str) -> None:
    """With an open batch axis, one run of the graph answers for all cars."""
    driver, batch = Driver(agent.policy).eval(), [{0: "batch"}]
    states = (torch.zeros(2, 9),)
    torch.onnx.export(
        driver, states, path, dynamic_shapes=batch, external_data=False, verbose=False
    )


def main(steps: int) -> None:
    torch.set_num_threads(1)
    envs = make_vec_env("hotlap:Hotlap-v0", n_envs=16, env_kwargs=OPTIONS)
    hyperparameters = {"n_steps": 256, "batch_size": 256, "learning_rate": 1e-3, "gamma": 0.98}
    agent = PPO("MlpPolicy", envs, policy_kwargs={"log_std_init": -1}, seed=0, **hyperparameters)
    agent.learn(steps)

    export(agent, "ppo.onnx")
    race = ["race", "rules", "ppo.onnx", "td3", "--laps", "1", "--lockstep", "--headless"]
    subprocess.run([sys.executable, "-P", "-m", "hotlap_cli", *race], check=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else STEPS)
