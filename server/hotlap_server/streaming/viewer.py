"""One connection that watches: it is sent the latest of everything, as fast as it can take it."""

import abc
import asyncio
import contextlib
from collections.abc import Sequence

from hotlap.wire.channel import Buffer, Channel, Message
from hotlap.wire.rate_limit import RateLimit
from hotlap.wire.refusal import Refused
from hotlap.wire.stream import (
    UNACKNOWLEDGED_FRAMES,
    Ack,
    ClientMessage,
    Format,
    Ping,
    ServerMessage,
    decode_client,
    encode,
)
from hotlap_server.streaming.audience import Audience

MESSAGES_PER_S = 400  # an input for every frame of a 240 Hz display fits
MESSAGE_BURST = 2000
DEAF_S = 60.0  # a client that takes nothing for this long is dropped


class Viewer(abc.ABC):
    def __init__(self, channel: Channel, format: Format, audience: Audience) -> None:
        self._channel, self._format, self._audience = channel, format, audience
        self._messages = RateLimit(MESSAGES_PER_S, MESSAGE_BURST)
        self._sent = self._acknowledged = 0
        self._info_version = self._frame_version = -1
        self._behind = asyncio.Event()  # set while `_keep_up` has the sending to do
        self._behind.set()
        self._heard = asyncio.Event()

    @abc.abstractmethod
    def hello(self) -> Sequence[Buffer]:
        """The first message, encoded, in parts."""

    @abc.abstractmethod
    def info(self) -> list[Message]:
        """What goes out second, and again whenever the race's description changes."""

    @abc.abstractmethod
    def hear(self, message: ClientMessage) -> None: ...

    def extra(self) -> tuple[ServerMessage | None, bool]:
        """What goes out before each frame, and whether more of that must go first."""
        return None, False

    async def serve(self) -> None:
        """Until the client leaves, or breaks the protocol and is told so."""
        self._channel.listen(self._receive)
        self._audience.viewers.append(self._show)
        sending = asyncio.create_task(self._keep_up())
        try:
            await self._channel.ended.wait()
        finally:
            self._audience.viewers.remove(self._show)
            sending.cancel()

    def _show(self) -> None:
        if not self._behind.is_set() and not self._send_latest():
            self._behind.set()

    async def _keep_up(self) -> None:
        """Sends the greeting, and later whatever had to wait for the client."""
        channel = self._channel
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(DEAF_S):
                await channel.send_in_pieces(self.hello(), text=self._format == "json")
            while await self._behind.wait():
                if self._send_latest():
                    self._behind.clear()
                    continue
                async with asyncio.timeout(DEAF_S):
                    while self._is_far_ahead:
                        self._heard.clear()
                        await self._heard.wait()
                    await channel.writable.wait()
                await asyncio.sleep(0)
        channel.hang_up()

    @property
    def _is_far_ahead(self) -> bool:
        """The sockets would buffer megabytes before they made us wait, so count for ourselves."""
        return self._sent - self._acknowledged >= UNACKNOWLEDGED_FRAMES

    def _send_latest(self) -> bool:
        """Returns whether the client has now been sent all that there is."""
        audience, channel = self._audience, self._channel
        if self._frame_version == audience.frame_version:
            return True
        if self._is_far_ahead or not channel.writable.is_set():
            return False
        extra, more = self.extra()
        if self._info_version != audience.info_version:
            self._info_version = audience.info_version
            for message in self.info():
                channel.send(message)
        if extra is not None:
            channel.send(encode(extra, self._format))
        if more:
            return False
        self._frame_version, self._sent = audience.frame_version, self._sent + 1
        channel.send(audience.frame(self._format))
        return True

    def _receive(self, frame: Message) -> None:
        message = decode_client(frame)
        if not self._messages.take():
            raise Refused("too_many", f"more than {MESSAGES_PER_S} messages a second")
        if type(message) is Ack:
            self._acknowledged = min(message.frames, self._sent)
            self._heard.set()
        elif type(message) is Ping:
            self._frame_version = -1
            self._show()
        else:
            self.hear(message)
