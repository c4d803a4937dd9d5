"""Loads the function or class that `file.py:name` stands for."""

import hashlib
import importlib.util
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cloudpickle

from hotlap.callables import callable_driver, describe
from hotlap.errors import HotlapError
from hotlap.policy import Driver


def user_driver(path: Path, attribute: str) -> Driver:
    target = _import(path, attribute)
    sha256 = hashlib.sha256(path.read_bytes() + attribute.encode()).hexdigest()
    return callable_driver(target, f"{path.stem}:{attribute}", sha256)


def _import(path: Path, attribute: str) -> Callable[..., Any]:
    if not path.is_file():
        raise HotlapError(f"{path}: no such file")
    # Not under the file's own name, which might be that of a module in use, such as `random`.
    name = "hotlap_user_" + hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None and spec.loader is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    cloudpickle.register_pickle_by_value(module)  # no other process could import that name
    # The file may import its neighbours. They come last, so that they hide nothing of ours.
    sys.path.append(str(path.resolve().parent))
    try:
        spec.loader.exec_module(module)
    except (Exception, SystemExit) as error:
        raise HotlapError(f"{path} failed to import: {describe(error, path)}") from error
    target: Callable[..., Any] | None = getattr(module, attribute, None)
    if target is None or not callable(target):
        raise HotlapError(f"{path} has no function or class named '{attribute}'")
    return target
