"""Every hyperparameter that decides how TD3 learns."""

from typing import Annotated, Literal

from pydantic import Field

from hotlap_policies.hyperparameters import (
    LAYER_COUNT,
    LISTED,
    OPTIONAL,
    Amount,
    BelowOne,
    Count,
    Hyperparameters,
    Positive,
    Rate,
    Share,
)

Layers = Annotated[tuple[Annotated[int, Field(ge=1, le=2048)], ...], LISTED, LAYER_COUNT]


class Recipe(Hyperparameters):
    """For any environment. Noise is in units of half an action's range."""

    actor: Layers = (256, 256)
    critic: Layers = (256, 256)
    batch: Count = 256
    learning_rate: Rate = 1e-3
    final_rate_share: Share = 1.0  # the learning rate falls to this share of itself by the end
    discount: BelowOne = 0.99
    n_step: Annotated[int, Field(ge=1, le=100)] = 1
    tau: Rate = 0.005  # how far the targets move towards the networks at each of their updates
    policy_delay: Count = 2
    target_noise: Amount = 0.2
    target_noise_clip: Amount = 0.5
    saturation_penalty: Amount = 0.0  # on the square of what enters the actor's tanh

    actor_follows: Literal["first", "mean"] = "first"  # of the two critics
    averaging: Count = 1  # the model is the mean of the actor over about this many updates
    learn_scale: bool = False  # a learned factor on each of the actor's outputs

    # These four shape what the critics learn from, and never a score.
    reward_clip: Annotated[Positive | None, OPTIONAL] = None
    final_reward_clip: Annotated[Positive | None, OPTIONAL] = None  # where it moves to by the end
    effort_penalty: Amount = 0.0  # by the end, on the sum of the sizes of the actor's outputs
    # An episode that terminates with a higher reward than this is taken as merely cut short.
    failure_below: Annotated[float | None, OPTIONAL] = None

    failure_share: BelowOne = 0.0  # of a batch, drawn from the...
    failure_steps: Annotated[int, Field(ge=1, le=1000)] = 30  # ...steps before failures
    # How often to replay each of several equal tiers of the buffer, from the lowest rewards up.
    tier_weights: Annotated[tuple[Positive, ...], LISTED, Field(min_length=1, max_length=16)] = (1,)

    noise: Amount = 0.1  # for exploration
    final_noise_share: Share = 1.0
    quietest_share: Share = 1.0  # the environments' noises run evenly from this share to all of it
    calm_above: Annotated[float | None, OPTIONAL] = None  # a mean score of the recent episodes,
    calm_noise: Amount = 0.05  # and the most noise from then on
    random_share: Share = 0.0  # of actions, which are wholly random
    warm_up: Annotated[int, Field(ge=1)] = 1000  # steps of random actions
    buffer: Annotated[int, Field(ge=1, le=10**8)] = 1_000_000
    envs: Count = 1
    updates: Count = 1  # after each step of all the environments

    evaluations: Count = 10  # spread evenly over the run; fewer if its seconds do not allow
    eval_episodes: Annotated[int, Field(ge=1, le=10_000)] = 10
    early_steps: Annotated[int, Field(ge=0)] = 0  # warn if most episodes end within this many


class BoxRecipe(Recipe):
    """For any environment but Hotlap's."""

    action_repeat: Annotated[int, Field(ge=1, le=100)] = 1  # the environment's steps in one of ours
    workers: Annotated[int, Field(ge=0, le=64)] = 0  # processes that step `envs` during the updates
    # The networks see (state held within the bound - centre) x scale: one number, or one per input.
    state_bound: Annotated[Positive | None, OPTIONAL] = None
    input_centre: Annotated[tuple[float, ...], LISTED] = (0,)
    input_scale: Annotated[tuple[float, ...], LISTED] = (1,)


class RacingRecipe(Recipe):
    """For Hotlap, where steps are cheap and updates are not. Rewards are in seconds."""

    actor: Layers = (64, 64)
    critic: Layers = (64, 64)
    batch: Count = 128
    learning_rate: Rate = 1.5e-3
    final_rate_share: Share = 0.02
    discount: BelowOne = 0.96
    n_step: Annotated[int, Field(ge=1, le=100)] = 2
    tau: Rate = 0.02
    noise: Amount = 0.45
    final_noise_share: Share = 0.6
    warm_up: Annotated[int, Field(ge=1)] = 2500
    envs: Count = 512
    updates: Count = 14
    workers: Annotated[int, Field(ge=0, le=1)] = 1  # a process that steps `envs` during the updates
    evaluations: Count = 5
    eval_episodes: Annotated[int, Field(ge=1, le=10_000)] = 100

    hold_ticks: Annotated[int, Field(ge=1, le=60)] = 6  # that an action lasts, in whole turns
    episode_s: Annotated[float, Field(ge=1, le=3600)] = 15.0
    generated_tracks: Annotated[int, Field(ge=1, le=5000)] = 300
    hard_share: Share = 0.4  # of those, and of the held-out ones
    retry_share: Share = 0.3  # of episodes, which start shortly before a recent crash
    traffic_share: Share = 0.3  # of episodes, in a run with traffic
    crawl_mps: Amount = 0.0  # the least that the throttle asks for, if an actor learns to stall
    crash_penalty: Amount = 4.0
    # More for a crash, at top speed. Without it, an actor that is too late to brake stops trying.
    impact_penalty: Amount = 8.0
    wall_penalty: Amount = 3.0
    steering_penalty: Amount = 0.03
    offset_penalty: Amount = 0.0
    contact_penalty: Amount = 0.1
    passing_bonus: Amount = 2.0  # for each car passed; without it, the actor learns to follow
