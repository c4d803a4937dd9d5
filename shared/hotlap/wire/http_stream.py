"""One HTTP/1.1 connection, with one request at a time: h11, straight on an asyncio transport."""

import asyncio
from collections.abc import Callable
from typing import NamedTuple

import h11

from hotlap.errors import HotlapError
from hotlap.latency.referee import Moment
from hotlap.wire.channel import PIECE_BYTES, ChannelClosed, TooBig
from hotlap.wire.timed_stream import TimedStream


class Response(NamedTuple):
    status: int
    body: bytes


class HttpStream(TimedStream):
    """`on_end` is told if it is lost, with no error if that was between two requests."""

    def __init__(self, on_end: Callable[[HotlapError | None], None]) -> None:
        self.is_open, self.has_served = True, False
        self._on_end = on_end
        self._on_response: Callable[[Response], None] | None = None
        self._http = h11.Connection(h11.CLIENT)
        self._buffer = memoryview(bytearray(PIECE_BYTES // 8))
        self._status, self._body, self._max_bytes = 0, bytearray(), 0

    def request(
        self, head: h11.Request, body: bytes, max_bytes: int, then: Callable[[Response], None]
    ) -> Moment:
        """`then` is called within the read that completes the response."""
        self._on_response, self._max_bytes, send = then, max_bytes, self._http.send
        message = send(head) + send(h11.Data(body)) + send(h11.EndOfMessage())
        return self.timed(self._transport.write, message)

    def close(self) -> None:
        self.is_open = False
        self._transport.abort()

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        self._reads += 1
        self._read_all = nbytes < len(self._buffer)
        self._take(self._buffer[:nbytes].tobytes())

    def connection_lost(self, exc: Exception | None) -> None:
        self._take(b"")  # which ends a body of no stated length
        self._end(ChannelClosed("the connection was lost"))

    def _take(self, data: bytes) -> None:
        if not self.is_open or self._on_response is None:  # some say 408 before they hang up
            self._end(None)
            return
        http = self._http
        try:
            http.receive_data(data)
            while (event := http.next_event()) is not h11.NEED_DATA:
                if isinstance(event, h11.Response):
                    self._status, self._body = event.status_code, bytearray()
                elif isinstance(event, h11.Data):
                    self._body += event.data
                    if len(self._body) > self._max_bytes:
                        self._end(TooBig(f"a response may hold at most {self._max_bytes} bytes"))
                        return
                elif not isinstance(event, h11.InformationalResponse):
                    self._finish()
                    return
        except h11.RemoteProtocolError:
            self._end(ChannelClosed("its reply is not HTTP" if data else "the connection was lost"))

    def _finish(self) -> None:
        http, then, self._on_response = self._http, self._on_response, None
        if http.our_state is http.their_state is h11.DONE and not http.trailing_data[0]:
            http.start_next_cycle()
            self.has_served = True
        else:
            self.is_open = False
            asyncio.get_running_loop().call_soon(self.close)  # its timestamp is still to be read
        assert then is not None
        then(Response(self._status, bytes(self._body)))

    def _end(self, error: HotlapError | None) -> None:
        if self.is_open:
            self.close()
            self._on_end(error)
