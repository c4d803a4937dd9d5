"""The limit on a process's open files, sockets among them. macOS starts each shell with 256."""

import sys

from hotlap.errors import HotlapError

WANTED = 10_240  # the most that every macOS grants
SPARE = 64  # for all that is not a connection


def raise_limit() -> int:
    """As far as is allowed, and returns it. Child processes inherit it."""
    if sys.platform == "win32":  # its sockets have no such limit
        return WANTED
    import resource  # noqa: PLC0415 - not on Windows

    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    soft, hard = (WANTED if one == resource.RLIM_INFINITY else one for one in limits)
    if soft < min(hard, WANTED):
        resource.setrlimit(resource.RLIMIT_NOFILE, (soft := min(hard, WANTED), limits[1]))
    return soft


def require_sockets(count: int, purpose: str) -> None:
    if (limit := raise_limit()) < count + SPARE:
        raise HotlapError(
            f"{purpose} needs {count + SPARE} open files, and this system allows {limit}; "
            "raise its hard limit (ulimit -Hn)"
        )
