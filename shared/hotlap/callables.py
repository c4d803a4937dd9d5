"""A user's own function or class as a driver."""

import inspect
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from hotlap.arrays import Floats
from hotlap.errors import HotlapError
from hotlap.latency.budget import Budget
from hotlap.policy import Driver, Policy, PolicyError, as_plan, as_plans


def callable_driver(target: Callable[..., Any], name: str, sha256: str | None = None) -> Driver:
    """A function takes a state and returns an action. A class makes such a callable per car.

    One whose attribute `batch` is True keeps no state, and takes the states of many cars at once.
    """
    batch = getattr(target, "batch", False) is True
    if inspect.isclass(target) and "__call__" not in dir(target):
        raise HotlapError(f"class {target.__name__} needs a __call__(self, state) method")

    def guarded(function: Callable[..., Any], *arguments: object) -> Any:
        try:
            return function(*arguments)
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            file = Path(frames[min(1, len(frames) - 1)].filename)
            raise PolicyError(f"{name} raised {describe(error, file)}") from error

    def start() -> Policy:
        act = guarded(target) if inspect.isclass(target) else target

        def policy(states: Floats, budget: Budget) -> ArrayLike:
            if batch:
                return as_plans(guarded(act, states.copy()), len(states))
            return as_plan(guarded(act, states[0].copy()))[None]

        return policy

    return Driver(name, start, batch, model_sha256=sha256)


def describe(error: BaseException, file: Path) -> str:
    """The error on one line, with the last place in the user's file that it passed."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if Path(frame.filename).name == file.name]
    place = f" ({file.name}, line {lines[-1]})" if lines else ""
    return " ".join(f"{type(error).__name__}: {error}".split()) + place
