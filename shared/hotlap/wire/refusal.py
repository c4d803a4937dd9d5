"""A request that is understood, and turned down."""

from hotlap.errors import HotlapError


class Refusal(HotlapError):
    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status  # HTTP

    def __reduce__(self) -> tuple[type["Refusal"], tuple[int, str]]:
        return Refusal, (self.status, str(self))
