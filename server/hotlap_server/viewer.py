"""One connection that watches: it is sent the latest of everything, as fast as it can take it."""

import abc
import asyncio

from hotlap.errors import HotlapError
from hotlap.wire.channel import ChannelClosed
from hotlap.wire.hosting import Accepted
from hotlap.wire.stream import (
    UNACKNOWLEDGED_FRAMES,
    Ack,
    ClientMessage,
    Format,
    ServerMessage,
    decode_client,
    encode,
)
from hotlap_server.allowance import Allowance
from hotlap_server.audience import Audience

MESSAGES_PER_S = 400  # an input for every frame of a 240 Hz display fits
MESSAGE_BURST = 2000
DEAF_S = 60.0  # a client that acknowledges nothing for this long is dropped


class Viewer(abc.ABC):
    def __init__(self, channel: Accepted, format: Format, audience: Audience) -> None:
        self._channel, self._format, self._audience = channel, format, audience
        self._bell = asyncio.Event()
        self._sent = self._acknowledged = 0

    @abc.abstractmethod
    def greeting(self) -> list[ServerMessage]: ...

    @abc.abstractmethod
    def info(self) -> ServerMessage: ...

    @abc.abstractmethod
    def hear(self, message: ClientMessage) -> None: ...

    def extras(self) -> list[ServerMessage]:
        """What goes out before each frame."""
        return []

    async def serve(self) -> None:
        """Until the client leaves. If it breaks the protocol, that is raised."""
        self._audience.bells.add(self._bell)
        tasks = [asyncio.create_task(self._send()), asyncio.create_task(self._listen())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for error in [task.exception() for task in done]:
                if error is not None and not isinstance(error, ChannelClosed):
                    raise error
        finally:
            self._audience.bells.discard(self._bell)
            for task in tasks:
                task.cancel()

    async def _send(self) -> None:
        audience, send = self._audience, self._channel.send
        info_version = frame_version = -1
        first, *rest = self.greeting()
        await send(encode(first, self._format))
        while True:
            self._bell.clear()
            # uvicorn would buffer megabytes before it made us wait, so count for ourselves.
            if self._sent - self._acknowledged >= UNACKNOWLEDGED_FRAMES:
                await self._await_acknowledgement()
            if frame_version != audience.frame_version:
                # All is taken before the first await, so that the frame matches the info.
                messages = [self.info(), *rest] if info_version != audience.info_version else []
                frames = [encode(message, self._format) for message in messages + self.extras()]
                frames.append(audience.frame(self._format))
                info_version, frame_version, rest = (
                    audience.info_version,
                    audience.frame_version,
                    [],
                )
                self._sent += 1
                for frame in frames:
                    await send(frame)
            await self._bell.wait()

    async def _await_acknowledgement(self) -> None:
        try:
            async with asyncio.timeout(DEAF_S):
                while self._sent - self._acknowledged >= UNACKNOWLEDGED_FRAMES:
                    await self._bell.wait()
                    self._bell.clear()
        except TimeoutError as error:
            raise ChannelClosed("no frame was acknowledged") from error

    async def _listen(self) -> None:
        allowance = Allowance(MESSAGES_PER_S, MESSAGE_BURST)
        while True:
            message = decode_client(await self._channel.recv())
            if not allowance.take():
                raise HotlapError(f"more than {MESSAGES_PER_S} messages a second")
            if isinstance(message, Ack):
                self._acknowledged = min(message.frames, self._sent)
                self._bell.set()
            else:
                self.hear(message)
            await asyncio.sleep(0)  # a backlog of messages must not hold up a tick
