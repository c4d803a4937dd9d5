"""How many of something the server holds at once: in all, and for one visitor."""

import contextlib
from collections.abc import Iterator

from hotlap.wire.refusal import Refused
from hotlap_server.admission.visitors import Visitor

# One machine can collect many cookies and pose as many visitors, so an address has a limit too.
ADDRESS_SHARE = 0.8


class Quota:
    def __init__(self, what: str, total: int, each: int) -> None:
        self._what, self._total, self._each = what, total, each
        self._holders: list[Visitor] = []

    def take(self, visitor: Visitor) -> None:
        if not visitor.trusted:
            if sum(other.key == visitor.key for other in self._holders) >= self._each:
                raise Refused("too_many", f"a visitor may have {self._each} {self._what} at once")
            alike = sum(other.address == visitor.address for other in self._holders)
            if alike >= ADDRESS_SHARE * self._total:
                raise Refused("too_many", f"your address already has {alike} {self._what}")
        if len(self._holders) >= self._total:
            raise Refused(
                "server_full", f"the server is full: at most {self._total} {self._what} at once"
            )
        self._holders.append(visitor)

    def give_back(self, visitor: Visitor) -> None:
        self._holders.remove(visitor)

    @contextlib.contextmanager
    def held(self, visitor: Visitor) -> Iterator[None]:
        self.take(visitor)
        try:
            yield
        finally:
            self.give_back(visitor)
