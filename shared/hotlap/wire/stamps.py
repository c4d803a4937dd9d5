"""Sockets on which Linux says when data left and arrived, however late the program comes to look.

See the kernel's Documentation/networking/timestamping.rst. Elsewhere they are plain sockets.
"""

import contextlib
import socket
import struct
import sys
import weakref
from time import perf_counter_ns, time_ns
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

# From <linux/net_tstamp.h>. Python's socket module names none of these.
SO_TIMESTAMPING = 37
TX_SOFTWARE, RX_SOFTWARE, SOFTWARE, OPT_TSONLY = 1 << 1, 1 << 3, 1 << 4, 1 << 11
OUT_OF_ORDER_COUNT = slice(224, 228)  # tcpi_rcv_ooopack, within struct tcp_info
ANCILLARY_BYTES = 256
_TIMESPEC = struct.Struct("@ll")

# Two readings of the clocks' difference that part by more than this show that the wall clock was
# set. Gradual corrections move both clocks alike.
CLOCK_TOLERANCE_NS = 20_000

_by_descriptor: "weakref.WeakValueDictionary[int, StampedSocket]" = weakref.WeakValueDictionary()


class StampedSocket(socket.socket):
    """Times are on the clock of `perf_counter_ns`, and None where there is no stamp to trust."""

    stamping = False
    _wall_offset_ns: int | None = None  # as it was at the last departure
    _arrived_ns: int | None = None  # on the wall clock
    _out_of_order = bytes(4)

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        _by_descriptor[self.fileno()] = self

    @staticmethod
    def with_descriptor(descriptor: int) -> "StampedSocket | None":
        """asyncio tells of a connection's socket only through a wrapper."""
        found = _by_descriptor.get(descriptor)
        return found if found is not None and found.fileno() == descriptor else None

    def accept(self) -> tuple["StampedSocket", Any]:
        plain, address = super().accept()
        return StampedSocket(fileno=plain.detach()), address

    def start_stamping(self) -> None:
        if sys.platform == "linux":
            with contextlib.suppress(OSError):  # as under an emulator of Linux
                flags = TX_SOFTWARE | RX_SOFTWARE | SOFTWARE | OPT_TSONLY
                self.setsockopt(socket.SOL_SOCKET, SO_TIMESTAMPING, flags)
                self.stamping = True

    def departure_ns(self) -> int | None:
        """When the data of the write just before this call left, if it has."""
        if not self.stamping:
            return None
        left_ns, self._wall_offset_ns = self._next_departure(), _wall_offset_ns()
        if left_ns is None or self._wall_offset_ns is None:
            return None
        return left_ns - self._wall_offset_ns

    def arrival_ns(self) -> int | None:
        """By when the data of the last read had arrived.

        The kernel merges packets that wait to be read, and keeps the later stamp. So this is exact
        only for the last bytes that had come.
        """
        if self._arrived_ns is None or self._wall_offset_ns is None:
            return None
        # A packet that overtook a lost one is stamped earlier than its data could be read.
        info = self.getsockopt(socket.IPPROTO_TCP, socket.TCP_INFO, OUT_OF_ORDER_COUNT.stop)
        before, self._out_of_order = self._out_of_order, info[OUT_OF_ORDER_COUNT] or bytes(4)
        offset_ns = _wall_offset_ns()
        if before != self._out_of_order or offset_ns is None:
            return None
        if abs(offset_ns - self._wall_offset_ns) > CLOCK_TOLERANCE_NS:
            return None
        return self._arrived_ns - self._wall_offset_ns

    def recv_into(self, buffer: "WriteableBuffer", nbytes: int = 0, flags: int = 0) -> int:
        if not self.stamping:
            return super().recv_into(buffer, nbytes, flags)
        try:
            count, ancillary, _, _ = self.recvmsg_into([buffer], ANCILLARY_BYTES)
        except BlockingIOError:
            # Departures that nobody asked for, such as a pong's, keep the socket readable.
            while self._next_departure() is not None:
                pass
            raise
        self._arrived_ns = _stamp_in(ancillary)
        return count

    def _next_departure(self) -> int | None:
        try:
            return _stamp_in(self.recvmsg(0, ANCILLARY_BYTES, socket.MSG_ERRQUEUE)[1])
        except OSError:
            return None


def _stamp_in(ancillary: list[tuple[int, int, bytes]]) -> int | None:
    for level, kind, data in ancillary:
        if kind == SO_TIMESTAMPING and level == socket.SOL_SOCKET:
            seconds, nanoseconds = _TIMESPEC.unpack_from(data)
            return int(seconds * 10**9 + nanoseconds) or None
    return None


def _wall_offset_ns() -> int | None:
    """The wall clock less the steady one. A reading that was interrupted is taken again."""
    for _ in range(5):
        before, wall, after = perf_counter_ns(), time_ns(), perf_counter_ns()
        if after - before < CLOCK_TOLERANCE_NS:
            return wall - (before + after) // 2
    return None
