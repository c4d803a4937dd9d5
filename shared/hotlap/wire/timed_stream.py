"""A TCP connection that knows when its requests left and its replies arrived."""

import asyncio
from collections.abc import Callable
from time import perf_counter_ns
from typing import cast

from hotlap.latency.referee import Moment
from hotlap.wire.stamps import StampedSocket

# What lies in the socket has been read within this many passes of the event loop, TLS and all.
LOOK_PASSES = 6
LOOK_READS = 64  # of a peer that never stops sending


class TimedStream(asyncio.BufferedProtocol):
    """A subclass counts its `_reads`, and keeps `_read_all` true to its word."""

    _reads = 0
    _read_all = False  # the message in hand is the last of all that had arrived
    _look_reads = LOOK_READS

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        wrapper = transport.get_extra_info("socket")
        self._socket = wrapper and StampedSocket.with_descriptor(wrapper.fileno())

    def start_stamping(self) -> bool:
        """Returns whether the kernel will stamp this connection's messages."""
        if self._socket is not None and self._socket.fileno() >= 0:
            self._socket.start_stamping()
        return self._socket is not None and self._socket.stamping

    def timed(self, write: Callable[[bytes], None], message: bytes) -> Moment:
        before_ns = perf_counter_ns()
        write(message)
        after_ns = perf_counter_ns()
        while self._socket and (left_ns := self._socket.departure_ns()) is not None:
            if before_ns <= left_ns <= after_ns:  # else it is the stamp of something earlier
                return Moment(left_ns, left_ns)
        # What holds a request back after the write is the network, or a peer that does not read.
        return Moment(before_ns, after_ns)

    def arrival(self) -> Moment:
        """Of the message that is being handed over."""
        now_ns = perf_counter_ns()
        stamp_ns = self._socket.arrival_ns() if self._socket else None
        if stamp_ns is None:
            return Moment(0, now_ns)
        return Moment(stamp_ns if self._read_all else 0, stamp_ns)

    async def catch_up(self) -> None:
        """Returns when all that had arrived before the call has been handed over."""
        quiet_passes, reads = 0, self._reads
        enough = reads + self._look_reads
        while quiet_passes < LOOK_PASSES and reads < enough:
            await asyncio.sleep(0)
            quiet_passes, reads = quiet_passes + 1 if reads == self._reads else 0, self._reads
