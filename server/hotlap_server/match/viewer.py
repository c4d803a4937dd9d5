"""A connection to a live race, which may claim a seat in it."""

from time import monotonic

import numpy as np

from hotlap.errors import HotlapError
from hotlap.files.action_log import LogHeader
from hotlap.wire.channel import Channel, Message
from hotlap.wire.refusal import Refused
from hotlap.wire.stream import (
    ClientMessage,
    Command,
    Format,
    Input,
    RaceUpdate,
    ServerMessage,
    Sit,
    Taped,
    encode,
)
from hotlap_server.admission.tokens import same_token
from hotlap_server.match.match import Match
from hotlap_server.match.seats import Person
from hotlap_server.streaming.hello import encoded_hello
from hotlap_server.streaming.viewer import Viewer

TAPE_PIECE_BYTES = 2**14  # a driver who comes back is sent the whole action log, a little at a time


class MatchViewer(Viewer):
    def __init__(self, channel: Channel, format: Format, match: Match) -> None:
        super().__init__(channel, format, match.audience)
        self._match = match
        self._person: Person | None = None
        self._taped_bytes: int | None = None  # None unless the action log was asked for
        self._taped_retirements: dict[int, int] | None = None

    async def serve(self) -> None:
        try:
            await super().serve()
        finally:
            if self._person is not None:
                self._person.connections -= 1
                self._person.last_seen = monotonic()
                self._match.audience.new_info()

    def hello(self) -> list[bytes]:
        return encoded_hello(self._match.live.race.plan, self._format)

    def info(self) -> list[Message]:
        match, person = self._match, self._person
        update = RaceUpdate(race=match.info())
        if person is not None:
            update.seat, update.recording = match.car_of(person.token), person.recorder.on
            update.owner = same_token(match.token, person.token)
        return [encode(update, self._format)]

    def extra(self) -> tuple[ServerMessage | None, bool]:
        race, sent = self._match.live.race, self._taped_bytes
        if self._person is None or sent is None or not race.tick:
            return None, False
        tick_bytes = race.actions.nbytes
        fresh = race.applied[sent : sent + TAPE_PIECE_BYTES // tick_bytes * tick_bytes]
        label = LogHeader.of(race) if race.retired_at != self._taped_retirements else None
        self._taped_bytes, self._taped_retirements = sent + len(fresh), race.retired_at
        actions = np.frombuffer(fresh, np.float32).tolist()
        taped = Taped(label=label, actions=actions, spans=self._person.recorder.spans)
        return taped, self._taped_bytes < len(race.applied)

    def hear(self, message: ClientMessage) -> None:
        if type(message) is Input and self._person is not None:
            self._person.hear(message)
        elif isinstance(message, Sit):
            self._sit(message)
        elif self._person is None or not isinstance(message, Command):
            raise HotlapError(f"'{message.type}' is not for a connection without a seat")
        elif (car := self._match.car_of(self._person.token)) is not None:
            self._obey(message, self._person, car)
            self._match.audience.new_info()

    def _sit(self, message: Sit) -> None:
        car = self._match.car_of(message.token)
        if car is None or self._person is not None:
            raise Refused("no_seat", "that token holds no seat in this race")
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
