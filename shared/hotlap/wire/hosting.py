"""What the race server and the policy service share: the port, uvicorn, and accepted sockets."""

import asyncio
import contextlib
import functools
import os
import socket
import ssl
from collections.abc import AsyncIterator, Callable, Iterator
from pathlib import Path

import uvicorn
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Route
from starlette.types import ASGIApp
from starlette.websockets import WebSocket
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.protocol import OPEN
from websockets.server import ServerProtocol

from hotlap.errors import HotlapError
from hotlap.wire.channel import Channel
from hotlap.wire.stamps import StampedSocket

SHUTDOWN_S = 1
ACCEPT_AGAIN_S = 0.01
LATENCY_BUCKETS_S = tuple(
    ms / 1000 for ms in (0.25, 0.5, 1, 2, 5, 10, 16, 33, 50, 100, 200, 500, 1000, 2000)
)


def listen(host: str, port: int) -> socket.socket:
    """Takes the port at once, so that a port in use is reported before any slow start-up."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        plain = socket.create_server(address, family=family, backlog=1024)
    except socket.gaierror as error:
        raise HotlapError(f"cannot listen on {host}: {error.strerror}") from error
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise HotlapError(f"cannot listen on {host} port {port}: {cause}") from error
    listener = StampedSocket(fileno=plain.detach())
    # Accepted sockets inherit this. Without it, a second small frame waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    """`host:port` at which this machine reaches the listener."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def health_routes(registry: CollectorRegistry) -> list[BaseRoute]:
    async def healthz(request: Request) -> Response:
        return JSONResponse({"status": "ok"})

    async def metrics(request: Request) -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return [Route("/healthz", healthz), Route("/metrics", metrics)]


class _Server(uvicorn.Server):
    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # signals belong to the command, which has more than the server to stop


@contextlib.asynccontextmanager
async def hosted(
    app: ASGIApp, listener: socket.socket, certificate: Path | None = None
) -> AsyncIterator[None]:
    """Serves the app while the block runs. `certificate` is a PEM file with chain and key."""
    config = uvicorn.Config(
        app,
        ws=_Opener,
        ws_max_size=1,  # a client sends nothing before the handshake, and uvicorn reads no further
        ws_per_message_deflate=False,
        ws_ping_interval=None,
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        proxy_headers=False,
        timeout_graceful_shutdown=SHUTDOWN_S,
        ssl_certfile=certificate,
    )
    try:
        config.load()
    except (ssl.SSLError, OSError) as error:
        raise HotlapError(
            f"{certificate}: not a PEM file with a certificate and its key"
        ) from error
    server = _Server(config)
    serving = asyncio.create_task(server.serve([]))
    admitting = asyncio.create_task(_admit(listener, server))
    try:
        yield
    finally:
        admitting.cancel()
        await asyncio.wait([admitting])
        listener.close()
        server.should_exit = True
        await serving


async def _admit(listener: socket.socket, server: uvicorn.Server) -> None:
    """Accepts connections, and outlives any that fails.

    asyncio's own server does not. On Windows it closes its listener for good if a client hangs up
    while it is accepted. Out of files, it logs a thousand tracebacks.
    """
    loop, config = asyncio.get_running_loop(), server.config
    protocol: Callable[..., asyncio.Protocol] = config.http_protocol_class
    make = functools.partial(
        protocol, config=config, server_state=server.server_state, app_state={}
    )

    async def greet(connection: socket.socket) -> None:
        with contextlib.suppress(OSError):
            await loop.connect_accepted_socket(make, connection, ssl=config.ssl)

    listener.setblocking(False)
    async with asyncio.TaskGroup() as greetings:
        while True:
            try:
                greetings.create_task(greet((await loop.sock_accept(listener))[0]))
            except OSError:
                await asyncio.sleep(ACCEPT_AGAIN_S)


async def accept(websocket: WebSocket, max_size: int) -> Channel:
    """Completes the handshake, and takes the connection over from uvicorn."""
    await websocket.accept()
    opener: _Opener = websocket.state.opener
    channel = opener.channel = _Accepted(opener, max_size)
    channel.connection_made(opener.transport)
    if opener.transport.is_closing():
        Channel.connection_lost(channel, None)
    else:
        opener.transport.set_protocol(channel)
    return channel


class _Opener(WebSocketsSansIOProtocol):
    """uvicorn's WebSocket, which tells the app where to find its transport."""

    channel: Channel | None = None  # once that has taken over

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self.app_state = self.app_state | {"opener": self}

    def shutdown(self) -> None:
        super().shutdown() if self.channel is None else self.channel.hang_up()


class _Accepted(Channel):
    close_timeout_s = 0.8  # a visitor may be far away, and must still be told why

    def __init__(self, opener: _Opener, max_size: int) -> None:
        super().__init__(ServerProtocol(state=OPEN), max_size)
        self._opener = opener

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._opener.connection_lost(exc)  # uvicorn's shutdown waits for this
