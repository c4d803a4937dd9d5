"""What a driver is to the rest of Hotlap, wherever its code comes from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hotlap.arrays import Bools, Floats, Ints
from hotlap.errors import HotlapError
from hotlap.latency.budget import Budget
from hotlap.latency.verdict import Turn
from hotlap.setting import Setting

# Takes states (cars, state size) and their budget. Returns one action per car
# (cars, 2), or a plan for successive ticks (cars, rows, 2).
Policy: TypeAlias = Callable[[Floats, Budget], ArrayLike]

_LOWEST = np.array([-1, 0], np.float32)
_HIGHEST = np.float32(1)


class Fleet(Protocol):
    """One driver's policies for many cars, where there is no race clock."""

    def ask(self, cars: Ints, states: Floats) -> NDArray[Any]:
        """Their plans (cars, rows, 2), unclipped, however long they take."""

    def ask_timed(self, cars: Ints, states: Floats) -> Turn:
        """Asks the first alone, under the budget, and waits for its answer however late.

        Only if that is GOOD are the others asked, and `unclipped` then has the plans of all.
        """


@dataclass(frozen=True)
class Driver:
    name: str
    # Makes the policy for one race. Unless `batch`, each car gets its own, and one-row states.
    start: Callable[[], Policy]
    batch: bool = False  # keeps no state, so one call may answer for many cars
    setting: Setting | None = None  # the setting it was made for, if it says
    model_sha256: str | None = None
    fleet: Callable[[Budget], Fleet] | None = None  # if it has a better way than car by car

    def require(self, setting: Setting) -> None:
        if self.setting is not None:
            setting.require(self.setting, self.name)


class PolicyError(HotlapError):
    """A policy raised, or answered with something that is no action."""


class PolicyGone(PolicyError):
    """A policy hangs or has died. Where there is no clock, its car retires at once."""


def as_numbers(value: object, subject: str = "the answer") -> NDArray[Any]:
    try:
        array = np.asarray(value)
    except (ValueError, TypeError, RuntimeError) as error:
        raise PolicyError(f"{subject} is not an array of numbers: {error}") from error
    if array.dtype.kind not in "iuf":
        raise PolicyError(f"{subject} is not numbers: {' '.join(repr(value).split()):.60}")
    return array


def as_plan(actions: object) -> NDArray[Any]:
    """One car's answer as (rows, 2)."""
    array = as_numbers(actions)
    if array.ndim not in (1, 2) or array.shape[-1] != 2 or array.size == 0:
        raise PolicyError(f"the actions have shape {array.shape}, not (2,) or (rows, 2)")
    return array.reshape(-1, 2)


def as_plans(actions: object, cars: int) -> NDArray[Any]:
    """The answer for a batch as (cars, rows, 2)."""
    array = as_numbers(actions)
    if array.ndim not in (2, 3) or len(array) != cars or array.shape[-1] != 2 or array.size == 0:
        raise PolicyError(f"the actions have shape {array.shape}, not ({cars}, rows, 2)")
    return array.reshape(cars, -1, 2)


def usable(plans: NDArray[Any]) -> tuple[Floats, Bools | None]:
    """Plans (cars, rows, 2) clipped to their range, and which cars' are not finite, if any."""
    clipped = np.ascontiguousarray(np.minimum(np.maximum(plans, _LOWEST), _HIGHEST), np.float32)
    finite = np.isfinite(plans)
    if np.count_nonzero(finite) == finite.size:
        return clipped, None
    return clipped, np.asarray(~finite.all(axis=(1, 2)))


def join_plans(batches: list[NDArray[Any]]) -> NDArray[Any]:
    """Batches (cars, rows, 2) of any lengths as one. A short plan holds its last row."""
    lengths = {batch.shape[1] for batch in batches}
    if len(lengths) > 1:
        rows = np.arange(max(lengths))
        batches = [batch.take(rows, axis=1, mode="clip") for batch in batches]
    return np.concatenate(batches)
