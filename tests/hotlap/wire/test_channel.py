"""Channels and their timestamps, over real sockets."""

import asyncio
import contextlib
import sys
import threading
import time

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from hotlap.wire import stamps
from hotlap.wire.channel import ChannelClosed, TooBig
from hotlap.wire.dialling import dial

MS = 10**6
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs the kernel's timestamps")


def talk(peer, ours, **options):
    """Runs `peer(connection)` in a thread, and returns what `ours(channel)` does."""

    def converse(connection):
        with contextlib.suppress(ConnectionClosed):
            peer(connection)
            connection.recv()

    async def run(port):
        channel = await dial(f"ws://127.0.0.1:{port}", **options)
        try:
            return await ours(channel)
        finally:
            await channel.close()

    with serve(converse, "127.0.0.1", 0, compression=None, close_timeout=0.1) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return asyncio.run(run(server.socket.getsockname()[1]))


def timed(reply, meanwhile=lambda: None):
    """The bounds on a reply that is read late, and when the peer began and ended sending it."""
    replied, times = threading.Event(), []

    def peer(connection):
        connection.recv()
        time.sleep(0.02)
        times.append(time.perf_counter_ns())
        reply(connection)
        times.append(time.perf_counter_ns())
        replied.set()

    async def ours(channel):
        arrivals = []
        assert channel.start_stamping()
        await asyncio.sleep(0.2)  # the kernel turns its stamping on in the background
        channel.listen(lambda message: arrivals.append(channel.arrival()))
        sent = channel.send_timed(b"?")
        replied.wait()  # the event loop stands still
        time.sleep(0.05)
        meanwhile()
        await channel.catch_up()
        return sent, *arrivals

    return *talk(peer, ours), *times


@linux
@pytest.mark.parametrize("reply", [b"!", bytes(50_000), [b"in", b"pieces"]], ids=len)
def test_a_reply_is_stamped_as_it_arrives_however_late_it_is_read(reply):
    sent, arrived, began, ended = timed(lambda connection: connection.send(reply))
    assert sent.earliest_ns == sent.latest_ns < began - 20 * MS
    assert began < arrived.earliest_ns == arrived.latest_ns < ended + 40 * MS


@linux
def test_a_ping_behind_a_reply_leaves_it_only_an_upper_bound():
    _, arrived, began, ended = timed(lambda peer: (peer.send(b"!"), time.sleep(0.02), peer.ping()))
    assert arrived.earliest_ns == 0 and began < arrived.latest_ns < ended + 40 * MS


@linux
@pytest.mark.parametrize("step_ms", [-30, 30])
def test_a_step_of_the_wall_clock_voids_the_stamps(monkeypatch, step_ms):
    def step():
        monkeypatch.setattr(stamps, "time_ns", lambda: time.time_ns() + step_ms * MS)

    _, arrived, _, ended = timed(lambda connection: connection.send(b"!"), step)
    assert arrived.earliest_ns == 0 and arrived.latest_ns > ended + 50 * MS


@linux
def test_a_pongs_stamp_does_not_keep_the_socket_readable():
    async def ours(channel):
        channel.start_stamping()
        channel.send(b"go")
        await channel.recv()
        await asyncio.sleep(0.05)
        return asyncio.get_running_loop()._selector.select(0)

    assert talk(lambda peer: (peer.recv(), peer.ping().wait(), peer.send(b"!")), ours) == []


def test_a_message_beyond_the_limit_is_not_read():
    with pytest.raises(TooBig, match="at most 1000 bytes"):
        talk(lambda peer: peer.send(bytes(1001)), lambda channel: channel.recv(), max_size=1000)


def test_a_flood_of_pings_ends_the_connection():
    def flood(connection):
        for number in range(5000):
            connection.ping(str(number))

    with pytest.raises(ChannelClosed, match="more than 20 pings"):
        talk(flood, lambda channel: channel.recv())


def test_a_long_message_goes_in_pieces_and_comes_back_whole():
    async def ours(channel):
        await channel.send_in_pieces([b"<", "\N{EURO SIGN}".encode() * 99_999, b">"], text=True)
        return await channel.recv()

    assert talk(lambda peer: peer.send(peer.recv()), ours) == "<" + "\N{EURO SIGN}" * 99_999 + ">"
