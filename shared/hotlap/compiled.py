"""Numba decorators, with a disk cache that is never stale and never required."""

import contextlib
import hashlib
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

F = TypeVar("F", bound=Callable[..., Any])


def inlined(function: F) -> F:
    """A helper that makes no arrays. It must live in the same folder as the code that calls it."""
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
    # Numba notices edits to the function's own file only, so the cache is named after the
    # contents of all the files that may hold its helpers.
    sources = sorted(Path(inspect.getfile(function)).parent.glob("*.py"))
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(
        Path(users_folder or platformdirs.user_cache_dir("hotlap"), digest[:16])
    )
    # Where no folder is writable, as in a read-only container, each start compiles afresh.
    with contextlib.suppress(RuntimeError):
        dispatcher.enable_caching()
    numba.config.CACHE_DIR = users_folder
    return cast(F, dispatcher)
