"""Trains a Stable-Baselines3 agent on Hotlap-v0, exports it as ppo.onnx, and races it.

pip install ".[sb3]"
python examples/stable_baselines3_to_onnx.py [STEPS]
"""

import subprocess
import sys

import torch
from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.policies import ActorCriticPolicy

STEPS = 200_000
OPTIONS = {
    "track": ["meadow", "chicane", "hairpins"],
    "action_repeat": 6,  # ten decisions a second are much easier to learn from than sixty
    "time_limit_s": 30,
    "render_mode": None,
}


class Driver(torch.nn.Module):
    """The policy's mean action. A race clips it to its range, as training did."""

    def __init__(self, policy: ActorCriticPolicy) -> None:
        super().__init__()
        self.layers = torch.nn.Sequential(policy.mlp_extractor.policy_net, policy.action_net)

    def forward(self, state: torch.Tensor) -> torch.Tensor:
        return self.layers(state)


def main(steps: int) -> None:
    torch.set_num_threads(1)
    envs = make_vec_env("hotlap:Hotlap-v0", n_envs=16, env_kwargs=OPTIONS)
    hyperparameters = {"n_steps": 256, "batch_size": 256, "learning_rate": 1e-3, "gamma": 0.98}
    agent = PPO("MlpPolicy", envs, policy_kwargs={"log_std_init": -1}, seed=0, **hyperparameters)
    agent.learn(steps)

    driver = Driver(agent.policy).eval()
    torch.onnx.export(driver, (torch.zeros(1, 9),), "ppo.onnx", external_data=False, verbose=False)
    race = ["race", "rules", "ppo.onnx", "td3", "--laps", "1", "--lockstep", "--headless"]
    subprocess.run([sys.executable, "-P", "-m", "hotlap_cli", *race], check=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else STEPS)
