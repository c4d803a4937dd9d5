"""A WebSocket as the policy protocol needs it, whichever side dialled."""

import os
import re
from collections.abc import Awaitable, Callable
from typing import Any, Protocol, TypeAlias

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidURI, WebSocketException
from websockets.uri import parse_uri

from hotlap.errors import HotlapError
from hotlap.wire.policy_messages import MAX_FRAME_BYTES

OPEN_TIMEOUT_S = 3.0
CLOSE_TIMEOUT_S = 0.2


class ChannelClosed(HotlapError):
    """The connection could not be made, or has ended."""


class Channel(Protocol):
    async def send(self, frame: bytes | str) -> None: ...

    async def recv(self) -> bytes | str: ...

    async def close(self) -> None: ...


Dial: TypeAlias = Callable[[], Awaitable[Channel]]


class _Dialled:
    def __init__(self, connection: ClientConnection) -> None:
        self._connection = connection

    async def send(self, frame: bytes | str) -> None:
        try:
            await self._connection.send(frame)
        except ConnectionClosed as error:
            raise _closed(error) from error

    async def recv(self) -> bytes | str:
        try:
            return await self._connection.recv()
        except ConnectionClosed as error:
            raise _closed(error) from error

    async def close(self) -> None:
        await self._connection.close()


def _closed(error: ConnectionClosed) -> ChannelClosed:
    close = error.rcvd or error.sent
    return ChannelClosed(close.reason if close and close.reason else "the connection was lost")


class NoRedirects:
    """For either kind of websockets client, so that only the address given is ever dialled."""

    def process_redirect(self, exc: Exception) -> Exception | str:
        return exc


class _Direct(NoRedirects, connect):
    pass


def dial_options(api_key: str | None, cookie: str = "") -> dict[str, Any]:
    headers = {"Authorization": api_key and f"Api-Key {api_key}", "Cookie": cookie}
    return {
        "additional_headers": {name: value for name, value in headers.items() if value},
        "compression": None,
        "proxy": None,
        "open_timeout": OPEN_TIMEOUT_S,
        "close_timeout": CLOSE_TIMEOUT_S,
        "ping_interval": None,  # a policy that is busy answers no ping, and the referee decides
    }


def api_key_in(variable: str | None) -> str | None:
    """The key in that environment variable, if one is named."""
    if variable and not os.environ.get(variable):
        raise HotlapError(f"the variable {variable} holds no API key")
    return os.environ[variable] if variable else None


def check_address(url: str) -> str:
    try:
        parse_uri(url)
    except (InvalidURI, ValueError) as error:
        raise HotlapError(f"'{url}' is not an address like ws://host:port") from error
    return url


def public_address(url: str) -> str:
    """Host and port alone: the rest of an address may hold a secret."""
    # Not urlsplit, which raises on a mistyped address, and that too needs a name.
    return re.split("[/?#]", url.partition("://")[2])[0].rpartition("@")[2]


async def dial(
    url: str, api_key: str | None = None, max_size: int = MAX_FRAME_BYTES, cookie: str = ""
) -> Channel:
    try:
        connection = await _Direct(
            url,
            **dial_options(api_key, cookie),
            max_size=max_size,
            write_limit=MAX_FRAME_BYTES,  # so that a peer that never reads cannot hold up a tick
        )
    except (OSError, EOFError, WebSocketException) as error:
        cause = "connection refused" if isinstance(error, ConnectionRefusedError) else error
        raise ChannelClosed(f"cannot reach {public_address(url)}: {cause}") from error
    return _Dialled(connection)
