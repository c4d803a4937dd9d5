"""One WebSocket, whichever side dialled: websockets' protocol, straight on an asyncio transport.

The ready-made connections of websockets and uvicorn put a queue and a task between the socket and
its reader. That loses which read a message came in, and so its timestamp, and costs a busy server
more than its races do.
"""

import asyncio
import collections
import contextlib
from collections.abc import Callable, Sequence
from typing import TypeAlias

from websockets.exceptions import PayloadTooBig
from websockets.frames import BINARY, CLOSE, CONT, PONG, TEXT, CloseCode, Frame
from websockets.protocol import OPEN, Protocol

from hotlap.errors import HotlapError
from hotlap.latency.referee import Moment
from hotlap.wire.rate_limit import RateLimit
from hotlap.wire.refusal import Refused
from hotlap.wire.timed_stream import TimedStream

MAX_FRAME_BYTES = 4 * 2**20
QUEUED_MESSAGES = 16  # beyond these, a reader that is behind makes its peer wait
# One pass of the event loop reads this share of the largest message, within these bounds. So a peer
# that may send only small messages cannot fill a pass with thousands of them.
READ_SHARE, MIN_READ_BYTES, MAX_READ_BYTES = 32, 512, 2**18
# Pings, pongs and fragments of under so many bytes cost a parse each, and carry next to nothing.
TINY_BYTES, TINY_FRAMES_PER_S, TINY_FRAMES = 128, 20, 100
PIECE_BYTES = 2**16
# Shared by all channels that have ended, since each may wait long for the garbage collector.
_DISCARDED = memoryview(bytearray(PIECE_BYTES))

Message: TypeAlias = bytes | str
Buffer: TypeAlias = bytes | memoryview


class ChannelClosed(HotlapError):
    """The connection could not be made, or has ended."""


class TooBig(ChannelClosed):
    """The other side began a message beyond the limit. It was not read."""


class Channel(TimedStream):
    close_timeout_s = 0.2

    def __init__(self, protocol: Protocol, max_size: int) -> None:
        self.error: HotlapError | None = None  # why it has ended
        self.ended = asyncio.Event()
        self.writable = asyncio.Event()  # clear while the peer is behind with its reading
        self.writable.set()
        self.pongs = 0
        self._protocol = protocol
        self._listener: Callable[[Message], None] | None = None
        self._on_end: Callable[[HotlapError], None] | None = None
        self._queue: collections.deque[Message] = collections.deque()
        self._queued = asyncio.Event()
        self._lost = asyncio.Event()
        self._fragments: list[Frame] = []
        self._tiny_frames = RateLimit(TINY_FRAMES_PER_S, TINY_FRAMES)
        self.limit(max_size)

    def limit(self, max_size: int) -> None:
        """The size of the largest message that the peer may send from now on."""
        self._protocol.max_message_size = max_size
        size = min(max(max_size // READ_SHARE, MIN_READ_BYTES), MAX_READ_BYTES)
        self._buffer = memoryview(bytearray(size))
        self._look_reads = 2 * max(READ_SHARE, max_size >> 16)  # as its largest message would need

    @property
    def _may_send(self) -> bool:
        """The peer's close frame may have come in the same read as the message being answered."""
        return self.error is None and self._protocol.state is OPEN

    def send(self, message: Message) -> None:
        """Never waits. On a connection that has ended it does nothing: the reader is told why."""
        if self._may_send:
            if isinstance(message, str):
                self._protocol.send_text(message.encode())
            else:
                self._protocol.send_binary(message)
            self._write()

    async def send_in_pieces(self, parts: Sequence[Buffer], *, text: bool) -> None:
        """Sends the parts as one message, and lets other tasks run between its fragments."""
        send: Callable[[memoryview, bool], None]
        send = self._protocol.send_text if text else self._protocol.send_binary
        if sum(map(len, parts)) <= PIECE_BYTES:
            parts = [b"".join(parts)]
        pieces = [
            memoryview(part)[at : at + PIECE_BYTES]
            for part in parts
            for at in range(0, len(part), PIECE_BYTES)
        ]
        for piece in pieces:
            await self.writable.wait()
            if not self._may_send:
                return
            send(piece, piece is pieces[-1])
            send = self._protocol.send_continuation
            self._write()
            await asyncio.sleep(0)

    def ping(self) -> None:
        if self._may_send:
            self._protocol.send_ping(b"")
            self._write()

    async def answers_ping(self, seconds: float) -> bool:
        """Takes all that time, unless the connection ends."""
        pongs = self.pongs
        self.ping()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self.ended.wait(), seconds)
        await self.catch_up()
        return self.pongs > pongs

    async def recv(self) -> Message:
        while not self._queue:
            if self.error is not None:
                raise self.error
            self._transport.resume_reading()
            self._queued.clear()
            await self._queued.wait()
        return self._queue.popleft()

    def listen(
        self,
        listener: Callable[[Message], None],
        on_end: Callable[[HotlapError], None] = lambda error: None,
    ) -> None:
        """In place of `recv`: hands over each message within the read that completes it.

        If the listener raises a `HotlapError`, the peer is refused with that.
        """
        self._listener, self._on_end, self._read_all = listener, on_end, False
        self._transport.resume_reading()
        while self._queue:
            self._deliver(self._queue.popleft())
        if self.error is not None:
            on_end(self.error)

    async def close(self, refusal: HotlapError | None = None) -> None:
        """A refusal is sent with its code, for the client to show and not to retry."""
        self.hang_up(refusal)
        await self._lost.wait()

    def hang_up(self, refusal: HotlapError | None = None) -> None:
        """Like `close`, but it does not wait."""
        if self._may_send:
            reason = Refused.of(refusal).close_reason if refusal else ""
            text = reason.encode(errors="replace")[:120]  # a close frame holds no more
            code = CloseCode.POLICY_VIOLATION if reason else CloseCode.NORMAL_CLOSURE
            self._protocol.send_close(code, text.decode(errors="ignore"))
            self._write()
        self._end(ChannelClosed(str(refusal or "the connection was closed")))

    def send_timed(self, message: bytes) -> Moment:
        return self.timed(self.send, message)

    # What the transport calls

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        if self.error is not None:
            return
        protocol, data = self._protocol, self._buffer[:nbytes].tobytes()
        self._reads += 1
        protocol.receive_data(data)
        events, is_drained = protocol.events_received(), nbytes < len(self._buffer)
        for event in events:
            self._read_all = is_drained and event is events[-1] and not protocol.reader.buffer
            if isinstance(event, Frame) and self.error is None:
                self._take(event)
        self._write()
        if isinstance(fault := protocol.parser_exc, PayloadTooBig):
            self._end(TooBig(f"a message may hold at most {protocol.max_message_size} bytes"))
        elif fault := fault or protocol.handshake_exc:
            self._end(ChannelClosed(str(fault)))
        if self._listener is None:
            self._queued.set()

    def pause_writing(self) -> None:
        self.writable.clear()

    def resume_writing(self) -> None:
        self.writable.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._lost.set()
        self._end(ChannelClosed("the connection was lost"))

    async def opened(self) -> None:
        """For the side that dialled: waits for the end of the handshake."""
        self._write()
        while self._protocol.state is not OPEN and not self._queue:
            if self.error is not None:
                if self._protocol.close_rcvd is None and not isinstance(self.error, TooBig):
                    raise self.error
                return  # it was opened and has ended at once, which `recv` will tell
            self._queued.clear()
            await self._queued.wait()

    def _take(self, frame: Frame) -> None:
        if frame.opcode is CLOSE:
            close = self._protocol.close_rcvd
            assert close is not None
            is_refusal = close.code == CloseCode.POLICY_VIOLATION
            kind = Refused.from_close_reason if is_refusal else ChannelClosed
            self._write()
            self._end(kind(close.reason or "the connection was lost"))
            return
        is_data = frame.opcode is BINARY or frame.opcode is TEXT or frame.opcode is CONT
        if is_data and frame.fin:
            data = bytes(frame.data)
            if self._fragments:
                data = b"".join([*(part.data for part in self._fragments), data])
                frame, self._fragments = self._fragments[0], []
            try:
                message = data.decode() if frame.opcode is TEXT else data
            except UnicodeDecodeError:
                self.hang_up(HotlapError("a text frame is not UTF-8"))
            else:
                self._deliver(message)
            return
        is_tiny = not is_data or (frame.opcode is CONT and len(frame.data) < TINY_BYTES)
        if is_tiny and not self._tiny_frames.take():
            reason = f"more than {TINY_FRAMES_PER_S} pings or tiny fragments a second"
            self.hang_up(Refused("too_many", reason))
        elif is_data:
            self._fragments.append(frame)
        elif frame.opcode is PONG:
            self.pongs += 1

    def _deliver(self, message: Message) -> None:
        if self._listener is None:
            self._queue.append(message)
            if len(self._queue) >= QUEUED_MESSAGES:
                self._transport.pause_reading()
            return
        try:
            self._listener(message)
        except HotlapError as error:
            self.hang_up(error)

    def _write(self) -> None:
        data = self._protocol.data_to_send()
        if data and self.error is None and not self._transport.is_closing():
            self._transport.write(b"".join(data))

    def _end(self, error: HotlapError) -> None:
        if self.error is not None:
            return
        self.error, transport = error, self._transport
        for event in (self.ended, self.writable, self._queued):
            event.set()
        if not self._lost.is_set():
            # Closing with data unread would reset the connection, and might lose the peer our
            # reason. So what it still sends is thrown away, until it closes or its time is up.
            self._buffer = _DISCARDED
            transport.resume_reading()
            with contextlib.suppress(OSError):
                transport.write_eof() if transport.can_write_eof() else transport.close()
            asyncio.get_running_loop().call_later(self.close_timeout_s, self._abort)
        if self._on_end is not None:
            self._on_end(error)

    def _abort(self) -> None:
        if not self._lost.is_set():
            self._transport.abort()
