"""How states become a network's inputs, how its outputs become actions, and their mirror images.

Training and driving share these, so the two cannot disagree about what a number means.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from hotlap.arrays import Floats, Ints
from hotlap.errors import HotlapError
from hotlap.setting import Setting


@dataclass(frozen=True, eq=False)
class InputCoding:
    """input = (squash(state held within ±bound) - centre) x scale, with one number per column.

    Where `knee` is positive, squash(x) is log(1 + |x| / knee) with the sign of x: about linear
    below the knee and logarithmic above it. Where it is 0, squash(x) is x.
    """

    bound: Floats
    knee: Floats
    centre: Floats
    scale: Floats

    @classmethod
    def of(
        cls,
        size: int,
        *,
        bound: ArrayLike = np.inf,
        knee: ArrayLike = 0,
        centre: ArrayLike = 0,
        scale: ArrayLike = 1,
    ) -> "InputCoding":
        """With no numbers given, states pass unchanged."""
        return cls(*(np.full(size, number, np.float32) for number in (bound, knee, centre, scale)))

    @classmethod
    def log_rays(cls, setting: Setting) -> "InputCoding":
        """Inputs of about -2 to 2, in which 2 m against 4 m weighs as 20 m against 40 m does."""
        rays = len(setting.sensors.ray_angles_deg)
        return cls.of(
            setting.state_size,
            knee=[0.02] * rays + [0, 0],
            centre=[2.3] * rays + [0.5, 0],
            scale=[1.25] * rays + [4, 1],
        )

    def encode(self, states: Floats) -> Floats:
        x = np.clip(states, -self.bound, self.bound)
        squashed = self.knee > 0
        logs = np.copysign(np.log1p(np.abs(x) / np.where(squashed, self.knee, 1)), x)
        return np.asarray((np.where(squashed, logs, x) - self.centre) * self.scale, np.float32)


@dataclass(frozen=True, eq=False)
class ActionCoding:
    """action = centre + span x output + state @ direct, held between `low` and `high`.

    `direct` is usually zero. It lets an output mean a change, such as "faster than now".
    """

    centre: Floats
    span: Floats
    direct: Floats  # (state size, action size)
    low: Floats
    high: Floats

    @classmethod
    def between(cls, low: ArrayLike, high: ArrayLike, state_size: int) -> "ActionCoding":
        """Outputs of -1 and 1 stand for `low` and `high`."""
        lows, highs = np.array(low, np.float32), np.array(high, np.float32)
        direct = np.zeros((state_size, len(lows)), np.float32)
        return cls((highs + lows) / 2, (highs - lows) / 2, direct, lows, highs)

    def decode(self, outputs: Floats, states: Floats) -> Floats:
        actions = self.centre + self.span * outputs + states @ self.direct
        return np.asarray(np.clip(actions, self.low, self.high), np.float32)

    def encode(self, actions: Floats, states: Floats) -> Floats:
        """The outputs, within -1 to 1, that come closest to `actions`: the labels for training."""
        outputs = (actions - self.centre - states @ self.direct) / self.span
        return np.asarray(np.clip(outputs, -1, 1), np.float32)


@dataclass(frozen=True, eq=False)
class Mirror:
    """What states and outputs become when left and right change places."""

    order: Ints  # column i of a mirrored state is column order[i] of the original
    state_signs: Floats
    output_signs: Floats

    @classmethod
    def of_car(cls, setting: Setting) -> "Mirror | None":
        """None where the rays are not symmetric, so that a state has no mirror image."""
        angles = setting.sensors.ray_angles_deg
        if angles != tuple(-angle for angle in reversed(angles)):
            return None
        rays = len(angles)
        return cls(
            np.array([*reversed(range(rays)), rays, rays + 1], np.int64),
            np.array([1] * (rays + 1) + [-1], np.float32),
            np.array([-1, 1], np.float32),
        )

    def __post_init__(self) -> None:
        if sorted(self.order) != list(range(len(self.order))):
            raise HotlapError("the mirror's order must name each column of the state once")

    def states(self, states: Floats) -> Floats:
        return np.ascontiguousarray(states[..., self.order] * self.state_signs)

    def outputs(self, outputs: Floats) -> Floats:
        return outputs * self.output_signs
