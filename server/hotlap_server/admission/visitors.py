"""Tells visitors apart without accounts, and although a whole class may share one address.

Whoever looks at the lobby is given a pass, which is a signed cookie. Those who show none count as
one visitor with all others from their address who show none, and an address gets only so many.
"""

import functools
import hmac
import secrets
from collections.abc import Callable
from dataclasses import dataclass

from fastapi import Response
from starlette.requests import HTTPConnection

from hotlap.wire.rate_limit import RateLimit
from hotlap.wire.refusal import Refused
from hotlap_server.admission.access import Access
from hotlap_server.admission.tokens import same_token

COOKIE = "hotlap_visitor"
PASSES, PASS_EVERY_S = 200, 10
REQUESTS, REQUESTS_PER_S = 200, 20
STARTS, START_EVERY_S = 20, 5  # races started and seats taken
REMEMBERED = 10_000


@dataclass(frozen=True)
class Visitor:
    key: str
    address: str
    trusted: bool  # the operator, or anyone on a server that only this machine can reach


SERVER_ITSELF = Visitor("", "", trusted=True)


class Visitors:
    def __init__(self, access: Access) -> None:
        self._access, self._secret = access, secrets.token_bytes(32)
        self._passes = _rate_limits(1 / PASS_EVERY_S, PASSES)
        self._requests = _rate_limits(REQUESTS_PER_S, REQUESTS)
        self._starts = _rate_limits(1 / START_EVERY_S, STARTS)

    async def admit(self, connection: HTTPConnection) -> Visitor:
        """Who this is, unless they ask too often."""
        address = connection.client.host if connection.client else ""
        key, _, seal = connection.cookies.get(COOKIE, "").partition(".")
        shown = connection.headers.get("authorization", "").removeprefix("Bearer ")
        trusted = not self._access.invite_url or same_token(self._access.operator_token, shown)
        visitor = Visitor(key if same_token(self._seal(key), seal) else address, address, trusted)
        # The request that fetches a cookie is not held to the limit that its address shares.
        welcome = visitor.key == address and connection.url.path == "/api/lobby"
        if not (trusted or welcome or self._requests(visitor.key).take()):
            raise Refused("too_many", f"too many requests: at most {REQUESTS_PER_S} a second")
        return visitor

    def give_pass(self, visitor: Visitor, response: Response) -> None:
        if visitor.trusted or visitor.key != visitor.address:
            return
        if self._passes(visitor.address).take():
            key = secrets.token_hex(8)
            response.set_cookie(
                COOKIE, f"{key}.{self._seal(key)}", httponly=True, samesite="strict"
            )
        elif not self._requests(visitor.key).take():
            raise Refused("too_many", "too many new visitors from this address")

    def charge(self, visitor: Visitor) -> None:
        """For a race or a seat: a stream of short races would push stored results out."""
        if not (visitor.trusted or self._starts(visitor.key).take()):
            raise Refused("too_many", f"too many races in a row: try again in {START_EVERY_S} s")

    def _seal(self, key: str) -> str:
        return hmac.digest(self._secret, key.encode(errors="replace"), "sha256")[:16].hex()


def _rate_limits(per_s: float, burst: float) -> Callable[[str], RateLimit]:
    return functools.lru_cache(REMEMBERED)(lambda key: RateLimit(per_s, burst))
