"""The error that a user's mistake raises."""

from collections.abc import Sequence
from typing import Any, Protocol


class HotlapError(ValueError):
    """Bad input or a refused request. The message is one line and names the cause."""


class Invalid(Protocol):
    """A validation error of pydantic's or FastAPI's."""

    def errors(self) -> Sequence[Any]: ...


def first_problem(error: Invalid) -> str:
    """The first complaint of a failed validation, as `field.path: reason`."""
    problem = error.errors()[0]
    place = ".".join(str(part) for part in problem["loc"])
    reason: str = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        reason = "no such key"
    return f"{place}: {reason}" if place else reason
