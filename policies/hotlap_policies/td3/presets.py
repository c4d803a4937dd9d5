"""Recipes for well-known environments. docs/benchmarks.md has what each one reaches."""

from typing import NamedTuple

from hotlap_policies.td3.recipe import BoxRecipe, Recipe


class Preset(NamedTuple):
    recipe: Recipe
    steps: int | None = None  # the length of a run, unless another is asked for


# Brings each input to about -2 to 2: the hull's angle, spin and two speeds, then each leg's hip
# angle and speed, knee angle and speed and foot contact, then ten lidar rays.
_LEG_CENTRE, _LEG_SCALE = (0.2, 0, 0.1, 0, 0.3), (1.5, 1.2, 1.8, 1.2, 2)
_LIDAR_CENTRE = (0.35, 0.35, 0.37, 0.39, 0.42, 0.47, 0.55, 0.67, 0.88, 0.97)
_LIDAR_SCALE = (10, 10, 10, 10, 9, 8, 7, 6, 6, 6)

_WALKER = BoxRecipe(
    learning_rate=5e-4,
    final_rate_share=0.1,
    n_step=3,
    tau=0.01,
    averaging=5000,
    saturation_penalty=1e-3,
    actor_follows="mean",
    reward_clip=5,
    effort_penalty=0.1,
    failure_below=-50,
    noise=0.3,
    final_noise_share=0.33,
    random_share=0.001,
    warm_up=10_000,
    envs=8,
    eval_episodes=20,
    early_steps=40,
    action_repeat=3,
    state_bound=100,
    input_centre=(0, 0, 0.3, 0, *_LEG_CENTRE * 2, *_LIDAR_CENTRE),
    input_scale=(4, 25, 4, 10, *_LEG_SCALE * 2, *_LIDAR_SCALE),
)

_HARDCORE = _WALKER.changed(
    {
        "action_repeat": 2,
        "discount": 0.993,
        "n_step": 1,
        "tau": 0.02,
        "final_reward_clip": 60,
        "effort_penalty": 0.09,
        "failure_share": 0.2,
        "noise": 0.5,
        "final_noise_share": 0.5,
        "quietest_share": 0.1,
        "buffer": 2_000_000,
        "envs": 12,
        "workers": 1,
        "evaluations": 25,
        "eval_episodes": 100,
    }
)

PRESETS = {
    "Pendulum-v1": Preset(BoxRecipe(discount=0.98, n_step=3, tau=0.02, noise=0.2), 20_000),
    "BipedalWalker-v3": Preset(_WALKER, 500_000),
    "BipedalWalkerHardcore-v3": Preset(_HARDCORE, 7_000_000),
}
