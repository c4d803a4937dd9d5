"""A user's own function or class as a driver."""

import hashlib
import importlib.util
import inspect
import sys
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from hotlap.arrays import Floats
from hotlap.errors import HotlapError
from hotlap.policy import Driver, Policy, PolicyError, as_plan


def user_driver(path: Path, attribute: str) -> Driver:
    """A function takes a state and returns an action. A class makes such a callable per car."""
    target = _import(path, attribute)

    def guarded(function: Callable[..., Any], *arguments: object) -> Any:
        try:
            return function(*arguments)
        except (Exception, SystemExit) as error:
            raise PolicyError(f"{attribute} raised {_describe(error, path)}") from error

    def start() -> Policy:
        act = guarded(target) if inspect.isclass(target) else target

        def policy(states: Floats, turn_ticks: int) -> ArrayLike:
            return as_plan(guarded(act, states[0].copy()))[None]

        return policy

    # Even a function may keep state or hang, so its cars never share a call.
    sha256 = hashlib.sha256(path.read_bytes() + attribute.encode()).hexdigest()
    return Driver(f"{path.stem}:{attribute}", start, model_sha256=sha256)


def _import(path: Path, attribute: str) -> Callable[..., Any]:
    if not path.is_file():
        raise HotlapError(f"{path}: no such file")
    # Not under the file's own name, which might be that of a module in use, such as `random`.
    name = "hotlap_user_" + hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    # The file may import its neighbours. They come last, so that they hide nothing of ours.
    sys.path.append(str(path.resolve().parent))
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise HotlapError(f"{path} failed to import: {_describe(error, path)}") from error
    target: Callable[..., Any] | None = getattr(module, attribute, None)
    if target is None or not callable(target):
        raise HotlapError(f"{path} has no function or class named '{attribute}'")
    if inspect.isclass(target) and "__call__" not in dir(target):
        raise HotlapError(f"{path}: class {attribute} needs a __call__(self, state) method")
    return target


def _describe(error: BaseException, path: Path) -> str:
    """The error on one line, with the last place in the user's file that it passed."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [frame.lineno for frame in frames if Path(frame.filename).name == path.name]
    place = f" ({path.name}, line {lines[-1]})" if lines else ""
    return " ".join(f"{type(error).__name__}: {error}".split()) + place
