"""A loopback TCP proxy that adds round-trip time, to show a client as it is over a distance."""

import asyncio
import contextlib
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from time import perf_counter

LOOPBACK = "127.0.0.1"
READ_BYTES = 65536


@contextlib.contextmanager
def delay_proxy(port: int, round_trip_ms: float) -> Iterator[int]:
    """Yields a port that leads to `port`, with half of the delay in each direction."""
    listening: Future[int] = Future()
    done: Future[None] = Future()

    async def connect(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError, asyncio.CancelledError):
            far_reader, far_writer = await asyncio.open_connection(LOOPBACK, port)
            with contextlib.closing(far_writer):
                await asyncio.gather(
                    _carry(reader, far_writer, round_trip_ms / 2000),
                    _carry(far_reader, writer, round_trip_ms / 2000),
                )

    async def serve() -> None:
        with contextlib.closing(await asyncio.start_server(connect, LOOPBACK, 0)) as server:
            listening.set_result(server.sockets[0].getsockname()[1])
            await asyncio.wrap_future(done)

    thread = threading.Thread(target=lambda: asyncio.run(serve()), daemon=True)
    thread.start()
    try:
        yield listening.result(timeout=30)
    finally:
        done.set_result(None)
        thread.join()


async def _carry(source: asyncio.StreamReader, sink: asyncio.StreamWriter, delay_s: float) -> None:
    """Reading goes on while earlier bytes wait, so the delay does not limit the throughput."""
    under_way: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

    async def receive() -> None:
        with contextlib.suppress(OSError):
            while data := await source.read(READ_BYTES):
                under_way.put_nowait((perf_counter() + delay_s, data))
        under_way.put_nowait((perf_counter() + delay_s, b""))

    async def deliver() -> None:
        with contextlib.closing(sink):
            while True:
                due, data = await under_way.get()
                await asyncio.sleep(due - perf_counter())
                if not data:
                    return
                sink.write(data)
                await sink.drain()

    await asyncio.gather(receive(), deliver())
