"""Numba decorators, with a disk cache that is never stale and never required."""

import ast
import contextlib
import functools
import hashlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

F = TypeVar("F", bound=Callable[..., Any])


def inlined(function: F) -> F:
    """A helper that makes no arrays."""
    return cast(F, numba.njit(error_model="numpy", forceinline=True, _nrt=False)(function))


def compiled(function: F) -> F:
    """An entry point that Python calls: cached, free of the GIL, and without fastmath."""
    return _cached(function)


def in_place(function: F) -> F:
    """An entry point that makes no arrays, and so need not count references to any.

    Counting them would take half the time of a physics step.
    """
    return _cached(function, _nrt=False)


def _cached(function: F, **options: bool) -> F:
    dispatcher = numba.njit(error_model="numpy", nogil=True, **options)(function)
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(
        Path(users_folder or platformdirs.user_cache_dir("hotlap"), _digest(function.__module__))
    )
    # Where no folder is writable, as in a read-only container, each start compiles afresh.
    with contextlib.suppress(RuntimeError):
        dispatcher.enable_caching()
    numba.config.CACHE_DIR = users_folder
    return cast(F, dispatcher)


@functools.cache
def _digest(module: str) -> str:
    """Names the cache after all the source that compiled code may take a helper or constant from.

    Numba itself notices edits to the function's own file only.
    """
    packages = ("hotlap", module.partition(".")[0])
    found, unread = {module}, [module]
    while unread:
        ours = {name for name in _source(unread.pop())[1] if name.partition(".")[0] in packages}
        new = (ours & sys.modules.keys()) - found
        found |= new
        unread += new
    return hashlib.sha256(b"".join(_source(name)[0] for name in sorted(found))).hexdigest()[:16]


@functools.cache
def _source(module: str) -> tuple[bytes, set[str]]:
    """A loaded module's text, and the dotted names that it imports at its top level."""
    file = sys.modules[module].__file__
    text = Path(file).read_bytes() if file else b""
    names: set[str] = set()
    for node in ast.parse(text).body:
        if isinstance(node, ast.Import):
            names |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            names |= {f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)}
    return text, names
