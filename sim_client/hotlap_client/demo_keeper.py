"""Gathers a race's log from the stream, so that a demo can be saved without the server."""

import tempfile
from array import array
from pathlib import Path

import numpy as np

from hotlap.errors import HotlapError
from hotlap.files.action_log import ActionLog, LogHeader
from hotlap.files.demo import Demo
from hotlap.race.recorder import Span
from hotlap.wire.stream import Hello, RaceUpdate, ServerMessage, Taped


class DemoKeeper:
    """Keeps one file for one race. Saving again brings that file up to date."""

    def __init__(self, folder: Path) -> None:
        self.path: Path | None = None
        self._folder = folder
        self._hello: Hello | None = None
        self._label: LogHeader | None = None
        self._car = 0
        self._actions = array("f")
        self._spans: list[Span] = []
        self._starts_over = self._unsaved = False

    def hear(self, message: ServerMessage) -> None:
        if isinstance(message, Hello):
            # A new connection is sent the log from its start. Until it is, the old one stands.
            self._hello, self._starts_over = message, True
        elif isinstance(message, RaceUpdate) and message.seat is not None:
            self._car = message.seat
        elif isinstance(message, Taped):
            if self._starts_over:
                self._actions, self._starts_over = array("f"), False
            self._unsaved |= bool(message.actions or message.label) or message.spans != self._spans
            self._actions.extend(message.actions)
            self._label, self._spans = message.label or self._label, message.spans

    def save(self) -> str | None:
        """Returns a sentence for the driver, if there was anything new to save."""
        if not self._unsaved or self._hello is None or self._label is None:
            return None
        self._unsaved = False
        if not self._spans:
            if self.path is not None:  # all that it held has since been discarded
                self.path.unlink(missing_ok=True)
                self.path = None
            return None
        entries = self._label.entries
        actions = np.array(self._actions, np.float32).reshape(-1, len(entries), 2)
        log = ActionLog(
            self._label, np.array(self._hello.left), np.array(self._hello.right), actions
        )
        demo = Demo.cut(log, self._car, self._spans, "human", entries[self._car].name)
        excuse = ""
        try:
            if self.path is None:
                self.path = demo.save_in(self._folder)
            else:
                demo.save(self.path)
        except HotlapError as error:  # laps cannot be driven again, so they go somewhere
            self.path, excuse = (
                demo.save_in(Path(tempfile.mkdtemp(prefix="hotlap-"))),
                f" ({error})",
            )
        return f"Saved {len(demo.s)} ticks as {self.path}{excuse}"
