"""The error that a user's mistake raises."""

from pydantic import ValidationError


class HotlapError(ValueError):
    """Bad input or a refused request. The message is one line and names the cause."""


def first_problem(error: ValidationError) -> str:
    """The first complaint of a failed validation, as `field.path: reason`."""
    problem = error.errors()[0]
    place = ".".join(str(part) for part in problem["loc"])
    reason = problem["msg"].removeprefix("Value error, ")
    if problem["type"] == "extra_forbidden":
        reason = "no such key"
    return f"{place}: {reason}" if place else reason
