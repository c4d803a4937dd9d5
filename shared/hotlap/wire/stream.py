"""The messages between the server and those who watch or drive: msgpack, or the same as JSON."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeAlias, TypeVar

import orjson
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from hotlap.errors import first_problem
from hotlap.files.action_log import LogHeader
from hotlap.race.recorder import Span
from hotlap.race.scoring import Status
from hotlap.setting import Setting
from hotlap.toml_file import Strict
from hotlap.wire.api import Point, RaceInfo
from hotlap.wire.codec import WireError, pack, unpack
from hotlap.wire.party import Card, PartyInfo

VERSION = 1
UNACKNOWLEDGED_FRAMES = 30  # the server sends no more until the client acknowledges some
ACK_EVERY = 10
MAX_CLIENT_MESSAGE_BYTES = 1024


class Hello(BaseModel):
    """The first message."""

    type: Literal["hello"] = "hello"
    version: int = VERSION
    setting: Setting
    length_m: float
    left: list[Point]
    right: list[Point]
    start_line: tuple[Point, Point]  # its left and right end


class RaceUpdate(BaseModel):
    """The second message, and again whenever any of it changes."""

    type: Literal["race"] = "race"
    race: RaceInfo
    seat: int | None = None  # the receiver's car
    owner: bool = False  # the receiver is the party's host
    recording: bool = False
    known: bool = False  # the receiver's `sit` has been accepted
    party: PartyInfo | None = None  # for its members
    card: Card | None = None
    can_pause: bool = False
    leave_warning: str | None = None  # ask before leaving, in these words
    go_to: str | None = None  # the receiver now belongs in that race
    news: list[str] = []  # each is sent once


@dataclass  # which is checked when it is read, but costs little to make
class CarFrame:
    x: float
    y: float
    heading: Point  # a unit vector
    state: list[float]
    action: Point  # applied in the step that led here
    status: Status
    position: int
    distance_m: float
    gap_s: float | None  # behind the leader
    lap: int  # laps completed
    lap_s: float  # time in the present lap
    last_lap_s: float | None
    best_lap_s: float | None
    crashes: int
    contacts: int
    touching: bool  # a wall
    stopped: bool = False  # braking because its driver is silent
    latency_ms: float | None = None  # the latest that is known
    misses: int = 0
    unverified: int = 0  # turns that could not be timed
    gone: bool = False  # its service could not be reached at its latest turn
    recorded_ticks: int = 0
    input_id: int = 0  # of the latest `input` that has been applied


class Frame(BaseModel):
    """A client that falls behind gets the latest, and none of those between."""

    type: Literal["frame"] = "frame"
    tick: int
    countdown_s: float
    cars: list[CarFrame]


class Taped(BaseModel):
    """More of the action log, so that a driver can keep a demo even if the server is lost."""

    type: Literal["tape"] = "tape"
    label: LogHeader | None  # when it is new or has changed
    actions: list[float]  # (ticks, cars, 2) flattened, following on from the last message
    spans: list[Span]  # all the ticks that are recorded so far


class Timeline(BaseModel):
    """Sent once for a replay, after `race`."""

    type: Literal["timeline"] = "timeline"
    ticks: int
    speeds_mps: list[list[float]]  # per car, evenly spaced over the race
    misses: list[list[int]]  # per car, likewise: how many fell in each stretch
    crashes: list[list[int]]  # per car, the ticks


class Sit(Strict):
    """Says which driver this is. Of a driver's connections, the latest has the wheel."""

    type: Literal["sit"] = "sit"
    token: str
    tape: bool = False  # asks for `tape` messages


class Ack(Strict):
    type: Literal["ack"] = "ack"
    frames: int = Field(ge=0)  # received on this connection in all


class Input(Strict):
    """Holds for half a second, so send it again at least five times a second."""

    type: Literal["input"] = "input"
    steer: float
    throttle: float
    id: int = Field(default=0, ge=0, lt=2**53)
    hands_on: bool = True  # false lets a pupil drive


class Command(Strict):
    type: Literal[
        "ready", "unready", "start", "take_wheel", "leave",
        "pause", "resume", "record", "stop_recording", "discard",
    ]  # fmt: skip


class Ping(Strict):
    """Asks for the latest frame again, to tell a race that stands still from a dead server."""

    type: Literal["ping"] = "ping"


class Seek(Strict):
    """For a replay: go to a tick, set the speed (0 pauses), or both."""

    type: Literal["seek"] = "seek"
    tick: int | None = Field(default=None, ge=0)
    speed: float | None = Field(default=None, ge=0, le=16)


ServerMessage: TypeAlias = Hello | RaceUpdate | Frame | Taped | Timeline
ClientMessage: TypeAlias = Sit | Ack | Input | Command | Ping | Seek
Format: TypeAlias = Literal["json", "msgpack"]

_FROM_SERVER: TypeAdapter[ServerMessage] = TypeAdapter(
    Annotated[ServerMessage, Field(discriminator="type")]
)
_FROM_CLIENT: TypeAdapter[ClientMessage] = TypeAdapter(
    Annotated[ClientMessage, Field(discriminator="type")]
)


def encode(message: BaseModel, format: Format = "msgpack") -> bytes | str:
    if format == "json":
        return message.model_dump_json()
    return pack(message.model_dump(mode="json"))


def encode_frame(
    tick: int, countdown_s: float, cars: list[CarFrame], format: Format
) -> bytes | str:
    """As `encode` does a `Frame`, but without checking and dumping, which cost more than a tick."""
    fields = {"type": "frame", "tick": tick, "countdown_s": countdown_s, "cars": [*map(vars, cars)]}
    return orjson.dumps(fields).decode() if format == "json" else pack(fields)


def decode_server(frame: bytes | str) -> ServerMessage:
    return _decode(_FROM_SERVER, frame)


def decode_client(frame: bytes | str) -> ClientMessage:
    if len(frame) > MAX_CLIENT_MESSAGE_BYTES:
        raise WireError(f"a message may hold at most {MAX_CLIENT_MESSAGE_BYTES} bytes")
    return _decode(_FROM_CLIENT, frame)


Message = TypeVar("Message")


def _decode(adapter: TypeAdapter[Message], frame: bytes | str) -> Message:
    try:
        if isinstance(frame, str):
            return adapter.validate_json(frame)
        return adapter.validate_python(unpack(frame))
    except ValidationError as error:
        raise WireError(f"bad message: {first_problem(error)}") from error
