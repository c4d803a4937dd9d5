"""From rows of states and actions to what the network is shown: coded, mirrored and resampled."""

from dataclasses import dataclass, replace

import numpy as np

from hotlap.arrays import Doubles, Floats
from hotlap.setting import SPEED, STEERING, Setting
from hotlap_policies.cloning.loss import Batch, label_weights
from hotlap_policies.cloning.recipe import Recipe
from hotlap_policies.drivers.keyboard import RELEASED
from hotlap_policies.network.coding import ActionCoding, InputCoding, Mirror

ONE_SIDED = 0.04  # of the road's width, as the mean offset from its middle
MAX_BOOST = 10  # a bucket of a few rows is not repeated until the network knows them by heart


@dataclass(frozen=True, eq=False)
class Coding:
    """The meaning of the network's numbers. The model file stores these very objects."""

    inputs: InputCoding
    actions: ActionCoding
    mirror: Mirror | None

    @classmethod
    def of(
        cls, recipe: Recipe, setting: Setting, lowest_throttle: float, side: float = 0
    ) -> "Coding":
        """The mirror image of a driver who keeps to one `side` would be another driver."""
        size, low = setting.state_size, recipe.min_throttle
        if low is None:
            low = RELEASED if lowest_throttle >= np.float32(RELEASED) else 0.0
        return cls(
            InputCoding.log_rays(setting) if recipe.log_rays else InputCoding.of(size),
            ActionCoding.between([-1, low], [1, 1], size),
            Mirror.of_car(setting) if recipe.mirror and abs(side) < ONE_SIDED else None,
        )

    def at_pace(self, factor: float) -> "Coding":
        """The same network then asks for so many times the speed, and takes that for the usual."""
        speed, throttle = np.ones_like(self.inputs.scale), np.array([1, factor], np.float32)
        speed[SPEED] = factor
        inputs, actions = self.inputs, self.actions
        return replace(
            self,
            inputs=replace(inputs, centre=inputs.centre * speed, scale=inputs.scale / speed),
            actions=replace(
                actions, centre=actions.centre * throttle, span=actions.span * throttle
            ),
        )


class Samples:
    def __init__(self, states: Floats, actions: Floats, coding: Coding, recipe: Recipe) -> None:
        labels = coding.actions.encode(actions, states)
        if coding.mirror:  # every left-hand corner teaches a right-hand one too
            states = np.vstack([states, coding.mirror.states(states)])
            labels = np.vstack([labels, coding.mirror.outputs(labels)])
        weights = label_weights(labels, recipe.steer_weight)
        self.rows = Batch(coding.inputs.encode(states), labels, weights)
        self._chances = bucket_chances(labels[:, 0], recipe.bucket_edges)
        self._scramble = recipe.scramble

    def draw(self, rng: np.random.Generator, count: int | None = None) -> Batch:
        """As many rows as there are, or `count`, drawn so that each steering bucket has its share.

        A person holds a key for many ticks, so the previous steering all but gives the label away.
        A network that learns to copy it scores well and never starts a turn. Some rows therefore
        get another row's previous steering, and only the rays can explain their labels.
        """
        count = len(self._chances) if count is None else count
        drawn = self.rows.take(rng.choice(len(self._chances), count, p=self._chances))
        scrambled = rng.random(count) < self._scramble
        drawn.inputs[scrambled, STEERING] = rng.permutation(drawn.inputs[:, STEERING])[scrambled]
        return drawn


def bucket_chances(steer: Floats, edges: tuple[float, ...]) -> Doubles:
    """Each row's chance to be drawn, such that all buckets of |steer| are drawn about equally."""
    buckets = np.digitize(np.abs(steer), np.array(edges, np.float32))
    counts = np.bincount(buckets)
    boosts = np.minimum(counts.max() / counts[buckets], MAX_BOOST)
    return np.asarray(boosts / boosts.sum())
