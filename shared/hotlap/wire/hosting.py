"""What the race server and the policy service share: the port, uvicorn, and accepted sockets."""

import asyncio
import contextlib
import os
import socket
import ssl
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

import uvicorn
from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from starlette.types import ASGIApp
from starlette.websockets import WebSocket, WebSocketDisconnect

from hotlap.errors import HotlapError
from hotlap.wire.channel import ChannelClosed
from hotlap.wire.policy_messages import MAX_FRAME_BYTES

SHUTDOWN_S = 1
LATENCY_BUCKETS_S = tuple(
    ms / 1000 for ms in (0.25, 0.5, 1, 2, 5, 10, 16, 33, 50, 100, 200, 500, 1000, 2000)
)


def listen(host: str, port: int) -> socket.socket:
    """Takes the port at once, so that a port in use is reported before any slow start-up."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=1024)
    except socket.gaierror as error:
        raise HotlapError(f"cannot listen on {host}: {error.strerror}") from error
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise HotlapError(f"cannot listen on {host} port {port}: {cause}") from error
    # Accepted sockets inherit this. Without it, a second small frame waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def address_of(listener: socket.socket) -> str:
    """`host:port` at which this machine reaches the listener."""
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def health_routes(registry: CollectorRegistry) -> APIRouter:
    router = APIRouter()

    @router.get("/healthz")
    async def healthz() -> dict[str, str]:
        return {"status": "ok"}

    @router.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    return router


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
        ws="websockets-sansio",
        ws_max_size=MAX_FRAME_BYTES,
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
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield
    finally:
        server.should_exit = True
        await serving


class Accepted:
    """A WebSocket that was dialled in, as a channel."""

    def __init__(self, websocket: WebSocket) -> None:
        self._websocket = websocket
        self.closed = asyncio.Event()

    async def send(self, frame: bytes | str) -> None:
        kind = "text" if isinstance(frame, str) else "bytes"
        try:
            await self._websocket.send({"type": "websocket.send", kind: frame})
        except (WebSocketDisconnect, RuntimeError) as error:
            raise ChannelClosed("the connection was lost") from error

    async def recv(self) -> bytes | str:
        try:
            message = await self._websocket.receive()
        except RuntimeError as error:
            raise ChannelClosed("the connection was lost") from error
        if message["type"] != "websocket.receive":
            raise ChannelClosed("the connection was lost")
        frame: bytes | str | None = message.get("bytes")
        return message["text"] if frame is None else frame

    async def close(self, reason: str = "") -> None:
        """With a reason, it is a refusal, which a client should show and not retry."""
        self.closed.set()
        with contextlib.suppress(WebSocketDisconnect, RuntimeError, TimeoutError):
            async with asyncio.timeout(SHUTDOWN_S):
                text = reason.encode()[:120].decode(errors="ignore")  # a close frame holds no more
                await self._websocket.close(1008 if reason else 1000, text)
