"""A connection to a live race, which may be a driver's."""

import asyncio

import numpy as np

from hotlap.errors import HotlapError
from hotlap.files.action_log import LogHeader
from hotlap.setting import TICK_RATE
from hotlap.wire.channel import Channel, Message
from hotlap.wire.refusal import Refused
from hotlap.wire.stream import (
    ClientMessage,
    Command,
    Format,
    Input,
    ServerMessage,
    Sit,
    Taped,
    encode,
)
from hotlap_server.admission.tokens import driver_id
from hotlap_server.match.match import Match
from hotlap_server.match.seats import Person
from hotlap_server.party.cards import drivers_update, viewers_update
from hotlap_server.party.live_party import Line, LiveParty
from hotlap_server.streaming.hello import encoded_hello
from hotlap_server.streaming.viewer import Viewer

TAPE_PIECE_BYTES = 2**14  # a driver who comes back is sent the whole action log, a little at a time
PING_S = 5.0  # a phone that falls asleep closes nothing, and must not pass for being here


class MatchViewer(Viewer):
    def __init__(
        self, channel: Channel, format: Format, match: Match, party: LiveParty | None
    ) -> None:
        super().__init__(channel, format, match.audience)
        self._match, self._party = match, party
        self._line: Line | None = None
        self._person: Person | None = None
        self._spoke = False
        self._watching: asyncio.Task[None] | None = None
        self._taped_bytes: int | None = None  # None unless the action log was asked for
        self._taped_retirements: dict[int, int] | None = None

    async def serve(self) -> None:
        try:
            await super().serve()
        finally:
            if self._party and self._line and self._watching:
                self._watching.cancel()
                self._party.hang_up(self._line)

    def hello(self) -> list[bytes]:
        return encoded_hello(self._match.live.race.plan, self._format)

    def info(self) -> list[Message]:
        if self._party is None or self._line is None:
            return [encode(viewers_update(self._match), self._format)]
        self._person = self._match.person(self._line.driver)
        return [encode(drivers_update(self._party, self._line), self._format)]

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
        self._spoke, party, line = True, self._party, self._line
        if type(message) is Input and line is not None:
            if line.has_wheel and self._person is not None:
                self._person.hear(message)
        elif isinstance(message, Sit):
            self._sit(message)
        elif party is None or line is None or not isinstance(message, Command):
            raise HotlapError(f"'{message.type}' is not for a connection without a seat")
        elif message.type == "take_wheel":
            party.take_wheel(line)
        elif line.has_wheel and party.places.get(line.driver) is self._match:
            self._obey(message, party, line.driver)
            self._match.audience.new_info()

    def _sit(self, message: Sit) -> None:
        driver, party = driver_id(message.token), self._party
        person = self._match.person(driver)
        if party is None or self._line or not (person or driver in party.places):
            raise Refused("no_seat", "that token holds no seat in this race")
        self._line, self._person = Line(self._match, driver), person
        self._taped_bytes = 0 if message.tape else None
        self._watching = asyncio.create_task(self._watch_line())
        party.take_wheel(self._line)

    def _obey(self, command: Command, party: LiveParty, driver: str) -> None:
        match, person = self._match, self._match.person(driver)
        match command.type:
            case "ready" | "unready":
                party.set_ready(driver, command.type == "ready")
            case "start":
                party.hurry(driver)
            case "leave":
                party.leave(driver)
            case "pause" | "resume" if person:
                match.pause(command.type == "pause")
            case "record" | "stop_recording" if person:
                person.recorder.on = command.type == "record"
            case "discard" if person:
                if person.recorder.ticks:
                    match.record.amend(person)
                party.party.members[driver].news.append(_discard(person))

    async def _watch_line(self) -> None:
        """In a running race, the rules see to a silent driver."""
        while True:
            self._spoke = False
            answered = await self._channel.answers_ping(PING_S)
            if not (answered or self._spoke or self._match.phase == "running"):
                self._channel.hang_up()
            if self._channel.error is not None:
                return


def _discard(person: Person) -> str:
    ticks, recorder = person.recorder.discard(), person.recorder
    if not ticks:
        return "Nothing is recorded, so nothing was discarded"
    kept = f"{recorder.ticks / TICK_RATE:.1f} s are kept" if recorder.ticks else "none is left"
    return f"Discarded the last {ticks / TICK_RATE:.1f} s of the recording; {kept}"
