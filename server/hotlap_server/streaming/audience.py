"""Tells a race's connections that there is something new. A tick never waits for any of them."""

import asyncio
from collections.abc import Callable

from hotlap.wire.channel import Message
from hotlap.wire.stream import Format


class Audience:
    """Holds only the latest frame, which is encoded once, and only if it is wanted."""

    def __init__(self, encode_frame: Callable[[Format], Message]) -> None:
        self.frame_version = self.info_version = 0
        self.viewers: list[Callable[[], None]] = []  # each sends what its client lacks
        self._encode_frame = encode_frame
        self._encoded: dict[Format, Message] = {}
        self._showing = False

    def new_frame(self) -> None:
        """Viewers are served in the next pass of the event loop, after this beat's requests."""
        self.frame_version += 1
        self._encoded.clear()
        if self.viewers and not self._showing:
            self._showing = True
            asyncio.get_running_loop().call_soon(self._show)

    def new_info(self) -> None:
        self.info_version += 1
        self.new_frame()

    def frame(self, format: Format) -> Message:
        if format not in self._encoded:
            self._encoded[format] = self._encode_frame(format)
        return self._encoded[format]

    def _show(self) -> None:
        self._showing = False
        for show in self.viewers:
            show()
