"""Keeps other web sites, and oversized bodies, away from a server."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from hotlap.wire.refusal import Refused

MAX_BODY_BYTES = 16 * 1024


@dataclass
class Guard:
    """A page may only call the server that it came from.

    That alone would not stop a foreign name that is made to resolve to this machine, so the name
    in `Host` must pass `allows` too.
    """

    app: ASGIApp
    allows: Callable[[str], bool] = lambda host: True
    larger_bodies: Mapping[str, int] = field(default_factory=dict)  # the most bytes, by path

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(Headers(scope=scope), scope["path"])
        if refusal is None:
            await self.app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})  # before the handshake, this is a 403
        else:
            await JSONResponse(refusal.body, refusal.status)(scope, receive, send)

    def _refusal(self, headers: Headers, path: str) -> Refused | None:
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        if not self.allows(name):
            return Refused(
                "forbidden", "this server does not answer to that host name; see serve --lan"
            )
        if origin is not None and origin.lower().partition("://")[2] != host:
            return Refused("forbidden", "requests from other web sites are refused")
        if "transfer-encoding" in headers:
            return Refused("length_required", "a request must give its Content-Length")
        if int(headers.get("content-length", 0)) > (
            most := self.larger_bodies.get(path, MAX_BODY_BYTES)
        ):
            return Refused("too_large", f"a request may hold at most {most} bytes")
        return None
