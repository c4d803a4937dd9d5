"""Four cars learn to race each other, on Hotlap's PettingZoo environment.

    pip install -e '.[pettingzoo]'
    python examples/pettingzoo_self_play.py

The learner is the cross-entropy method, about the simplest there is: draw many linear policies,
race them in heats of four, and draw the next ones from near the best.
"""

import numpy as np
from numpy.typing import NDArray

from hotlap.env.parallel import parallel_env

CARS, HEATS, ELITE, GENERATIONS = 4, 8, 6, 12

Array = NDArray[np.float64]

env = parallel_env(CARS, track="meadow", action_repeat=6, time_limit_s=15, reward={"contact": -1})


def act(weights: Array, state: Array) -> Array:
    """Steering from the rays' differences, left against right, and throttle from the room ahead."""
    steer = weights[:3] @ np.log((state[4:7] + 0.01) / (state[2::-1] + 0.01))
    return np.array([np.tanh(steer), np.clip(0.2 + weights[3] * state[3], 0, 1)])


def heat(field: Array, seed: int) -> list[float]:
    """Each policy drives one car. Returns what each earned."""
    policies = dict(zip(env.possible_agents, field, strict=True))
    totals = dict.fromkeys(policies, 0.0)
    states, _ = env.reset(seed=seed)
    while env.agents:
        actions = {agent: act(policies[agent], states[agent]) for agent in env.agents}
        states, rewards, *_ = env.step(actions)
        for agent, reward in rewards.items():
            totals[agent] += reward
    return list(totals.values())


def main() -> None:
    rng, mean, spread = np.random.default_rng(0), np.zeros(4), np.full(4, 0.5)
    for generation in range(GENERATIONS):
        drawn = rng.normal(mean, spread, (HEATS * CARS, 4))
        returns = np.ravel([heat(field, generation) for field in np.split(drawn, HEATS)])
        best = drawn[np.argsort(returns)[-ELITE:]]
        mean, spread = best.mean(axis=0), best.std(axis=0) + 0.02
        print(f"generation {generation + 1}: mean return {returns.mean():.1f}")


if __name__ == "__main__":
    main()
