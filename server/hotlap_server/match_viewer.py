"""A connection to a live race, which may claim a seat in it."""

from time import monotonic

import numpy as np

from hotlap.errors import HotlapError
from hotlap.tape import TapeLabel
from hotlap.wire.hosting import Accepted
from hotlap.wire.stream import (
    ClientMessage,
    Command,
    Format,
    Input,
    RaceUpdate,
    ServerMessage,
    Sit,
    Taped,
)
from hotlap_server import frames
from hotlap_server.match import Match
from hotlap_server.seats import Person, same_token
from hotlap_server.viewer import Viewer


class MatchViewer(Viewer):
    def __init__(self, channel: Accepted, format: Format, match: Match) -> None:
        super().__init__(channel, format, match.audience)
        self._match = match
        self._person: Person | None = None
        self._taped_bytes: int | None = None  # None unless the tape was asked for
        self._taped_retirements: dict[int, int] | None = None

    async def serve(self) -> None:
        try:
            await super().serve()
        finally:
            if self._person is not None:
                self._person.connections -= 1
                self._person.last_seen = monotonic()
                self._match.audience.new_info()

    def greeting(self) -> list[ServerMessage]:
        return [frames.hello(self._match.live.race.plan)]

    def info(self) -> ServerMessage:
        match, person = self._match, self._person
        if person is None:
            return RaceUpdate(race=match.info())
        return RaceUpdate(
            race=match.info(),
            seat=match.car_of(person.token),
            owner=same_token(match.token, person.token),
            recording=person.recorder.on,
        )

    def extras(self) -> list[ServerMessage]:
        race = self._match.live.race
        if self._person is None or self._taped_bytes is None or not race.tick:
            return []
        fresh = np.frombuffer(race.applied[self._taped_bytes :], np.float32)
        label = TapeLabel.of(race) if race.retired_at != self._taped_retirements else None
        self._taped_bytes, self._taped_retirements = len(race.applied), race.retired_at
        return [Taped(label=label, actions=fresh.tolist(), spans=self._person.recorder.spans)]

    def hear(self, message: ClientMessage) -> None:
        if isinstance(message, Sit):
            self._sit(message)
        elif self._person is None or not isinstance(message, Input | Command):
            raise HotlapError(f"'{message.type}' is not for a connection without a seat")
        elif isinstance(message, Input):
            self._person.hear(message)
        elif (car := self._match.car_of(self._person.token)) is not None:
            self._obey(message, self._person, car)
            self._match.audience.new_info()

    def _sit(self, message: Sit) -> None:
        car = self._match.car_of(message.token)
        if car is None or self._person is not None:
            raise HotlapError("that token holds no seat in this race")
        self._person = person = self._match.seats[car].person
        assert person is not None
        person.connections += 1
        self._taped_bytes = 0 if message.tape else None
        self._match.audience.new_info()

    def _obey(self, command: Command, person: Person, car: int) -> None:
        match = self._match
        match command.type:
            case "ready":
                person.ready = True
            case "start" if same_token(match.token, person.token):
                match.start()
            case "pause" | "resume":
                match.pause(command.type == "pause")
            case "record" | "stop_recording":
                person.recorder.on = command.type == "record"
            case "discard":
                person.recorder.discard(match.live.race.tick)
            case "leave":
                match.leave(car)
