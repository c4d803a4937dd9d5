"""A connection that watches a replay at its own place and speed."""

import asyncio
from time import perf_counter

from hotlap.errors import HotlapError
from hotlap.setting import TICK_RATE, TICK_S
from hotlap.wire.hosting import Accepted
from hotlap.wire.stream import ClientMessage, Format, RaceUpdate, Seek, ServerMessage
from hotlap_server import frames
from hotlap_server.audience import Audience
from hotlap_server.playback import Playback
from hotlap_server.viewer import Viewer


class ReplayViewer(Viewer):
    def __init__(self, channel: Accepted, format: Format, race: str, playback: Playback) -> None:
        super().__init__(channel, format, Audience(lambda: playback.frame(int(self._tick))))
        self._race, self._playback = race, playback
        self._tick, self._speed = 0.0, 1.0

    async def serve(self) -> None:
        playing = asyncio.create_task(self._play())
        try:
            await super().serve()
        finally:
            playing.cancel()

    def greeting(self) -> list[ServerMessage]:
        return [frames.hello(self._playback.replay.tape.plan), self._playback.timeline]

    def info(self) -> ServerMessage:
        return RaceUpdate(race=self._playback.info(self._race))

    def hear(self, message: ClientMessage) -> None:
        if not isinstance(message, Seek):
            raise HotlapError(f"'{message.type}' is not for a replay")
        if message.speed is not None:
            self._speed = message.speed
        if message.tick is not None:
            self._tick = min(message.tick, self._playback.ticks)
            self._audience.new_frame()

    async def _play(self) -> None:
        then = perf_counter()
        while True:
            await asyncio.sleep(TICK_S)
            now, shown = perf_counter(), int(self._tick)
            self._tick = min(
                self._tick + (now - then) * TICK_RATE * self._speed, self._playback.ticks
            )
            then = now
            if int(self._tick) != shown:
                self._audience.new_frame()
