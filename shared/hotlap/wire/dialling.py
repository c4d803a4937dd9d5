"""Opens a channel to an address: through no proxy, and following no redirect."""

import asyncio
import contextlib
import functools
import os
import re
import socket
import ssl
from collections.abc import AsyncIterator

from websockets.client import ClientProtocol
from websockets.exceptions import WebSocketException
from websockets.uri import WebSocketURI, parse_uri

from hotlap.errors import HotlapError
from hotlap.wire.channel import MAX_FRAME_BYTES, Channel, ChannelClosed
from hotlap.wire.stamps import StampedSocket
from hotlap.wire.timed_stream import TimedStream

OPEN_TIMEOUT_S = 3.0


def api_key_in(variable: str | None) -> str | None:
    """The key in that environment variable, if one is named."""
    if variable and not os.environ.get(variable):
        raise HotlapError(f"the variable {variable} holds no API key")
    return os.environ[variable] if variable else None


def public_address(url: str) -> str:
    """Host and port alone: the rest of an address may hold a secret."""
    # urlsplit raises on a mistyped address, which must still be named in its error.
    return re.split("[/?#]", url.partition("://")[2])[0].rpartition("@")[2]


async def dial(
    url: str, api_key: str | None = None, max_size: int = MAX_FRAME_BYTES, cookie: str = ""
) -> Channel:
    headers = {"Authorization": api_key and f"Api-Key {api_key}", "Cookie": cookie}
    async with reaching(url):
        return await _open(parse_uri(url), {k: v for k, v in headers.items() if v}, max_size)


@contextlib.asynccontextmanager
async def reaching(url: str) -> AsyncIterator[None]:
    """Gives the block a time limit, and puts its failure into words."""
    try:
        async with asyncio.timeout(OPEN_TIMEOUT_S):
            yield
    except (OSError, UnicodeError, WebSocketException, ChannelClosed) as error:
        causes = {ConnectionRefusedError: "connection refused", TimeoutError: "it does not answer"}
        cause = causes.get(type(error), error)  # type: ignore[arg-type]
        raise ChannelClosed(f"cannot reach {public_address(url)}: {cause}") from error


async def open_stream(stream: TimedStream, host: str, port: int, *, secure: bool) -> None:
    context = await asyncio.to_thread(_tls_context) if secure else None
    await asyncio.get_running_loop().create_connection(
        lambda: stream,
        sock=await _connect(host, port),
        ssl=context,
        server_hostname=host if context else None,
    )


async def _open(uri: WebSocketURI, headers: dict[str, str], max_size: int) -> Channel:
    protocol = ClientProtocol(uri)
    request = protocol.connect()
    request.headers.update(headers)
    protocol.send_request(request)
    channel = Channel(protocol, max_size)
    await open_stream(channel, uri.host, uri.port, secure=uri.secure)
    try:
        await channel.opened()
    except BaseException:
        channel.hang_up()
        raise
    return channel


@functools.cache
def _tls_context() -> ssl.SSLContext:
    """Reading the authorities' certificates takes longer than a tick."""
    return ssl.create_default_context()


async def _connect(host: str, port: int) -> StampedSocket:
    """Tries each of the host's addresses, as asyncio would for a socket of its own making."""
    loop, failure = asyncio.get_running_loop(), OSError("it has no address")
    for family, kind, number, _, address in await loop.getaddrinfo(
        host, port, type=socket.SOCK_STREAM
    ):
        line = None
        try:
            line = StampedSocket(family, kind, number)
            line.setblocking(False)
            await loop.sock_connect(line, address)
            return line
        except BaseException as error:
            if line is not None:
                line.close()
            if not isinstance(error, OSError):
                raise
            failure = error
    raise failure
