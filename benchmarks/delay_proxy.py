"""A loopback TCP proxy that adds round-trip time, to show a client as it is over a distance."""

import asyncio
import contextlib
import sys
import urllib.parse
from collections.abc import Iterator
from time import perf_counter

from support.processes import running

LOOPBACK = "127.0.0.1"
READ_BYTES = 65536


@contextlib.contextmanager
def delayed(url: str, round_trip_ms: float) -> Iterator[str]:
    """An address that leads to `url`, through a process of its own so that it waits for no GIL."""
    if not round_trip_ms:
        yield url
        return
    program = [sys.executable, "-m", "benchmarks.delay_proxy"]
    with running(urllib.parse.urlsplit(url).port, round_trip_ms, program=program) as proxy:
        yield proxy.url


async def _serve(port: int, round_trip_ms: float) -> None:
    async def connect(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer), contextlib.suppress(OSError):
            far_reader, far_writer = await asyncio.open_connection(LOOPBACK, port)
            with contextlib.closing(far_writer):
                await asyncio.gather(
                    _carry(reader, far_writer, round_trip_ms / 2000),
                    _carry(far_reader, writer, round_trip_ms / 2000),
                )

    server = await asyncio.start_server(connect, LOOPBACK, 0)
    near = server.sockets[0].getsockname()[1]
    print(f"It is at http://{LOOPBACK}:{near}", file=sys.stderr, flush=True)
    await server.serve_forever()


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


if __name__ == "__main__":
    asyncio.run(_serve(int(sys.argv[1]), float(sys.argv[2])))
