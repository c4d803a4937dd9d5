"""A request that is understood and turned down: a code for programs, and words for people."""

from typing import Literal, Self, TypeAlias

from hotlap.errors import HotlapError
from hotlap.files.database import StorageError

Code: TypeAlias = Literal[
    "no_token", "forbidden", "no_seat", "not_found", "race_started", "race_full", "name_taken",
    "length_required", "too_large", "invalid", "nothing_recorded", "too_many", "server_full",
    "unavailable",
]  # fmt: skip

HTTP_STATUS: dict[Code, int] = {
    "no_token": 401,
    "forbidden": 403,
    "no_seat": 403,
    "not_found": 404,
    "race_started": 409,
    "race_full": 409,
    "name_taken": 409,
    "length_required": 411,
    "too_large": 413,
    "invalid": 422,
    "nothing_recorded": 422,
    "too_many": 429,
    "server_full": 503,
    "unavailable": 503,
}


class Refused(HotlapError):
    """Raised by the side that refuses, and again by the client that is told."""

    def __init__(self, code: Code, reason: str) -> None:
        super().__init__(reason)
        self.code, self.status = code, HTTP_STATUS[code]

    def __reduce__(self) -> tuple[type[Self], tuple[Code, str]]:
        return type(self), (self.code, str(self))

    @classmethod
    def of(cls, error: HotlapError) -> "Refused":
        code: Code = "unavailable" if isinstance(error, StorageError) else "invalid"
        return error if isinstance(error, Refused) else cls(code, str(error))

    @classmethod
    def from_close_reason(cls, text: str) -> Self:
        code, _, reason = text.partition(": ")
        return cls(code, reason) if code in HTTP_STATUS else cls("invalid", text)

    @property
    def close_reason(self) -> str:
        return f"{self.code}: {self}"

    @property
    def body(self) -> dict[str, str]:
        # JSON cannot hold the lone surrogate that a request's own text may bring along.
        return {"detail": str(self).encode(errors="replace").decode(), "code": self.code}
