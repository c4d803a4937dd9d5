"""What the window knows of a race, gathered from the stream."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

from hotlap.setting import TICK_RATE
from hotlap.wire.api import ENDED, RaceInfo
from hotlap.wire.stream import CarFrame, Frame, Hello, RaceUpdate
from hotlap_client.playhead import Playhead

HISTORY_S = 10


class Sample(NamedTuple):
    tick: int
    latency_ms: float | None
    missed: bool


@dataclass
class CarHistory:
    """Times are those of `perf_counter`."""

    samples: deque[Sample] = field(default_factory=lambda: deque(maxlen=HISTORY_S * TICK_RATE))
    crashed_at: float = float("-inf")
    lapped_at: float = float("-inf")


class RaceState:
    def __init__(
        self, hello: Hello, update: RaceUpdate, frame: Frame, followed: int | None = None
    ) -> None:
        self.hello, self.update, self.frame = hello, update, frame
        self.playhead = Playhead()
        self.histories: list[CarHistory] = []
        self._chosen = followed

    @property
    def race(self) -> RaceInfo:
        return self.update.race

    @property
    def seat(self) -> int | None:
        return self.update.seat

    @property
    def own(self) -> CarFrame | None:
        return None if self.seat is None else self.frame.cars[self.seat]

    @property
    def followed(self) -> int:
        """The car that the camera and the instruments show."""
        return (self.seat or 0) if self._chosen is None else self._chosen % len(self.frame.cars)

    @property
    def is_over(self) -> bool:
        """For the person at this window: others may still be racing."""
        out = self.own is not None and self.own.status != "running"
        return out or self.race.phase in ENDED

    @property
    def standings(self) -> list[int]:
        cars = self.frame.cars
        return sorted(range(len(cars)), key=lambda car: cars[car].position)

    def follow_next(self) -> None:
        self._chosen = self.followed + 1

    def advance(self, update: RaceUpdate, frame: Frame, arrived: float) -> None:
        """Takes a frame with the update that came before it, so that the two always agree."""
        if len(frame.cars) != len(self.histories):
            self.histories = [CarHistory() for _ in frame.cars]
        elif frame.tick > self.frame.tick:
            for history, was, car in zip(self.histories, self.frame.cars, frame.cars, strict=True):
                history.samples.append(Sample(frame.tick, car.latency_ms, car.misses > was.misses))
                if car.crashes + car.contacts > was.crashes + was.contacts:
                    history.crashed_at = arrived
                if car.lap > was.lap:
                    history.lapped_at = arrived
        self.update, self.frame = update, frame
        self.playhead.add(frame, arrived)
