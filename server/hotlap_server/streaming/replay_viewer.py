"""A connection that watches a replay at its own place and speed."""

import asyncio
from collections.abc import Sequence
from time import perf_counter

from hotlap.errors import HotlapError
from hotlap.setting import TICK_RATE, TICK_S
from hotlap.wire.channel import Buffer, Channel, Message
from hotlap.wire.stream import ClientMessage, Format, Seek
from hotlap_server.admission.turnstile import Turnstile
from hotlap_server.streaming.audience import Audience
from hotlap_server.streaming.playback import Playback
from hotlap_server.streaming.viewer import Viewer


class ReplayViewer(Viewer):
    def __init__(
        self, channel: Channel, format: Format, playback: Playback, turnstile: Turnstile
    ) -> None:
        super().__init__(channel, format, Audience(lambda _: self._frame))
        self._playback, self._turnstile = playback, turnstile
        self._frame, self._shown_tick = playback.frame(), 0
        self._tick, self._speed = 0.0, 1.0
        self._sought = False

    async def serve(self) -> None:
        playing = asyncio.create_task(self._play())
        try:
            await super().serve()
        finally:
            playing.cancel()

    def hello(self) -> Sequence[Buffer]:
        return [part.data for part in self._playback.hello]

    def info(self) -> list[Message]:
        return self._playback.info

    def hear(self, message: ClientMessage) -> None:
        if not isinstance(message, Seek):
            raise HotlapError(f"'{message.type}' is not for a replay")
        if message.speed is not None:
            self._speed = message.speed
        if message.tick is not None:
            self._tick, self._sought = min(message.tick, self._playback.ticks), True

    async def _play(self) -> None:
        playback, then = self._playback, perf_counter()
        while True:
            await asyncio.sleep(then + TICK_S - perf_counter())
            now, sought, self._sought = perf_counter(), self._sought, False
            if not sought:
                played = (now - then) * TICK_RATE * self._speed
                self._tick = min(self._tick + played, playback.ticks)
            then, wanted = now, int(self._tick)
            if sought or wanted != self._shown_tick:
                await self._turnstile.wait()
                while not playback.approach(wanted):
                    await self._turnstile.wait()
                self._frame, self._shown_tick = playback.frame(), wanted
                self._audience.new_frame()
