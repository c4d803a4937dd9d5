"""An HTTP endpoint, made to look like a service that speaks the policy protocol."""

import asyncio
import contextlib
import functools
from collections.abc import Callable
from time import perf_counter_ns
from typing import Self

import h11

from hotlap.errors import HotlapError
from hotlap.latency.referee import Moment
from hotlap.wire.channel import ChannelClosed, Message
from hotlap.wire.codec import pack
from hotlap.wire.dialling import open_stream, reaching
from hotlap.wire.http_stream import HttpStream, Response
from hotlap.wire.policy.endpoint import Endpoint
from hotlap.wire.policy.messages import ERROR_TEXT_BYTES, Metadata, Request

JSON_SPREAD = 4  # how many times more bytes a number takes as text


class HttpChannel:
    """It outlasts its TCP connections, since an HTTP server may close one whenever it likes."""

    def __init__(self, url: str, endpoint: Endpoint) -> None:
        self.error: HotlapError | None = None
        self.ended = asyncio.Event()
        self._url, self._endpoint = url, endpoint
        self._stream: HttpStream | None = None
        self._opening: asyncio.Task[None] | None = None
        self._held: Callable[[], object] | None = None  # a request that waits for a connection
        self._listener: Callable[[Message], None] = lambda message: None
        self._on_end: Callable[[HotlapError], None] = lambda error: None
        self._max_bytes, self._stamped = ERROR_TEXT_BYTES, False

    @classmethod
    async def dial(cls, url: str, api_key: str | None) -> Self:
        channel = cls(url, Endpoint.at(url, api_key))
        try:
            async with reaching(url):
                await channel._connect()
                channel._endpoint.greeted(await channel._greet())
        except BaseException:
            channel.hang_up()
            raise
        return channel

    async def recv(self) -> Message:
        """The metadata. Replies go to the listener."""
        return Metadata(batch=self._endpoint.batch).pack()

    def listen(
        self,
        listener: Callable[[Message], None],
        on_end: Callable[[HotlapError], None] = lambda error: None,
    ) -> None:
        self._listener, self._on_end = listener, on_end
        if self.error is not None:
            on_end(self.error)

    def limit(self, max_size: int) -> None:
        self._max_bytes = JSON_SPREAD * max_size

    def start_stamping(self) -> bool:
        return self._stamped

    def send_timed(self, message: bytes) -> Moment:
        state = Request.unpack(message).state
        return self._send(
            *self._endpoint.request(state), functools.partial(self._hear, state.shape)
        )

    def arrival(self) -> Moment:
        return self._stream.arrival() if self._stream else Moment(0, perf_counter_ns())

    async def catch_up(self) -> None:
        if self._stream is not None:
            await self._stream.catch_up()

    async def answers_ping(self, seconds: float) -> bool:
        """Takes all that time, unless the channel ends."""
        answered = False
        with contextlib.suppress(TimeoutError, ChannelClosed):
            async with asyncio.timeout(seconds):
                answered = bool(await self._greet())
                await self.ended.wait()
        return answered

    async def close(self) -> None:
        self.hang_up()
        await asyncio.sleep(0)

    def hang_up(self) -> None:
        self._end(ChannelClosed("the connection was closed"))

    async def _greet(self) -> Response:
        answers: asyncio.Queue[Response | HotlapError] = asyncio.Queue()
        on_end, self._on_end = self._on_end, answers.put_nowait
        try:
            self._send(self._endpoint.greeting(), b"", answers.put_nowait)
            answer = self.error or await answers.get()
        finally:
            self._on_end = on_end
        if isinstance(answer, HotlapError):
            raise answer
        return answer

    def _hear(self, shape: tuple[int, ...], response: Response) -> None:
        reply: Message
        try:
            reply = pack({"actions": self._endpoint.actions(response, shape)})
        except HotlapError as error:
            reply = str(error)
        self._listener(reply)

    def _send(self, head: h11.Request, body: bytes, then: Callable[[Response], None]) -> Moment:
        if self._stream is not None and self._stream.is_open:
            return self._stream.request(head, body, self._max_bytes, then)
        # A service that keeps no connection alive pays for the new one out of its budget. One made
        # in advance would lie idle, and block a server that takes one caller at a time.
        self._held, now_ns = functools.partial(self._send, head, body, then), perf_counter_ns()
        self._redial()
        return Moment(now_ns, now_ns)

    async def _connect(self) -> None:
        stream, endpoint = HttpStream(self._lose), self._endpoint
        await open_stream(stream, endpoint.host, endpoint.port, secure=endpoint.secure)
        self._stream, self._stamped = stream, stream.start_stamping()

    async def _reconnect(self) -> None:
        try:
            async with reaching(self._url):
                await self._connect()
        except ChannelClosed as error:
            self._end(error)
            return
        held, self._held, self._opening = self._held, None, None
        if held is not None:
            held()

    def _redial(self) -> None:
        if self._opening is None and self.error is None:
            self._opening = asyncio.create_task(self._reconnect())

    def _lose(self, error: HotlapError | None) -> None:
        if error is not None:
            self._end(error)
        elif self._stream is not None and self._stream.has_served:  # it was idle for too long
            self._redial()

    def _end(self, error: HotlapError) -> None:
        if self.error is None:
            self.error = error
            self.ended.set()
            if self._opening is not None:
                self._opening.cancel()
            if self._stream is not None:
                self._stream.close()
            self._on_end(error)
