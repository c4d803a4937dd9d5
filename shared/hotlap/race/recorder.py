"""Chooses the ticks of a car's race that are worth learning from."""

from collections.abc import Sequence
from typing import TypeAlias

from hotlap.race.rules import Race
from hotlap.setting import TICK_RATE

DISCARD_TICKS = 5 * TICK_RATE
RUN_UP_TICKS = 2 * TICK_RATE  # before a crash, in which the mistake was made

Span: TypeAlias = tuple[int, int]  # from the first tick up to, not including, the second


class Recorder:
    def __init__(self, *, on: bool = False) -> None:
        self.on = on
        self.spans: list[Span] = []
        self.ticks = 0  # within the spans
        self.crashes: list[int] = []  # the ticks on which they began
        self._was_touching = False
        self._rescues = 0

    def note(self, race: Race, car: int, *, driving: bool = True) -> None:
        """Call after each step. It is left out if the car was crashed, stopped or not racing."""
        tick, columns = race.world.tick - 1, race.world.columns
        touching, rescues = columns["touching"][car], columns["rescues"][car]
        crashed = self._was_touching or touching or rescues != self._rescues
        if crashed and not self._was_touching:
            self.crashes.append(tick)
        self._was_touching, self._rescues = touching, rescues
        if not (self.on and driving) or crashed or not race.was_driven(car):
            return
        self.ticks += 1
        if self.spans and self.spans[-1][1] == tick:
            self.spans[-1] = (self.spans[-1][0], tick + 1)
        else:
            self.spans.append((tick, tick + 1))

    def discard(self) -> int:
        """Forgets the last five seconds that were recorded, and returns how many ticks it was."""
        before, kept = self.ticks, max(self.ticks - DISCARD_TICKS, 0)
        while self.ticks > kept:
            first, end = self.spans.pop()
            cut = min(end - first, self.ticks - kept)
            self.ticks -= cut
            if first < end - cut:
                self.spans.append((first, end - cut))
        return before - kept


def without_run_ups(spans: Sequence[Span], crashes: Sequence[int]) -> list[Span]:
    """Both are in order. No span holds a crash, so only its end can lead into one."""
    kept = []
    for first, end in spans:
        crash = next((tick for tick in crashes if tick >= end), None)
        end = end if crash is None else min(end, crash - RUN_UP_TICKS)
        if first < end:
            kept.append((first, end))
    return kept
