"""The bodies of the server's HTTP API."""

import itertools
from typing import Annotated, Literal, TypeAlias

from pydantic import AfterValidator, BaseModel, Field, StringConstraints, model_validator

from hotlap.physics.starts import MAX_SEED
from hotlap.race.plan import MAX_CARS, MAX_LAPS, MAX_RACE_S, BudgetMs
from hotlap.race.result import RaceResult
from hotlap.toml_file import Strict

MAX_NAME = 40
MAX_LOBBY_CARS = 16

Pace: TypeAlias = Literal["easy", "medium", "full"]
THROTTLE_CAPS: dict[Pace, float] = {"easy": 0.45, "medium": 0.62, "full": 1.0}

Whose: TypeAlias = Literal["all", "people", "mine"]  # races of the history
Phase: TypeAlias = Literal["waiting", "countdown", "running", "paused", "finished", "cancelled"]
ENDED = ("finished", "cancelled")


def _one_line(name: str) -> str:
    if any(c < " " or "\x7f" <= c <= "\x9f" or "\u2028" <= c <= "\u202e" for c in name):
        raise ValueError("a name may not hold control characters")
    return name


Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME),
    AfterValidator(_one_line),
]
# A driver's secret, which its client makes up: `secrets.token_urlsafe(16)` will do.
Key = Annotated[str, StringConstraints(pattern="^[A-Za-z0-9_-]{20,64}$")]
Point: TypeAlias = tuple[float, float]


class RequestBody(Strict):
    @model_validator(mode="before")
    @classmethod
    def _few_keys(cls, fields: object) -> object:
        """Each unknown key becomes a complaint, and a thousand of them would hold up a tick."""
        if isinstance(fields, dict):
            return dict(itertools.islice(fields.items(), len(cls.model_fields) + 1))
        return fields


class OpponentChoice(RequestBody):
    name: str
    pace: Pace = "full"
    budget_ms: BudgetMs | None = None  # the match's, unless given


class StoredLap(RequestBody):
    race: str = Field(pattern="^[0-9a-f]{1,32}$")
    car: int = Field(ge=0, lt=MAX_CARS)
    lap: int = Field(ge=0, lt=MAX_LAPS)  # from 0


class RaceSettings(RequestBody):
    """What the host of a party can change between its races."""

    track: str
    laps: int = Field(default=2, ge=1, le=MAX_LAPS)
    opponents: list[OpponentChoice] = Field(default=[], max_length=MAX_LOBBY_CARS, fail_fast=True)
    pupil: str | None = None  # an opponent that drives the host's car until they take the wheel
    budget_ms: BudgetMs | None = None  # the server's, unless given
    seed: int = Field(default=0, ge=0, le=MAX_SEED)
    contact: bool = False
    time_limit_s: float | None = Field(default=None, gt=0, le=MAX_RACE_S)
    ghost: StoredLap | None = None  # for clients to draw; it is no car of the race


class MatchRequest(RaceSettings):
    driver: Name | None = None  # takes a seat for a person of this name, who hosts a new party
    key: Key | None = None  # the caller's; else the server makes one up, and returns it as `token`
    invite: bool = False  # do not start before someone has joined
    lockstep: bool = False

    @property
    def settings(self) -> RaceSettings:
        return RaceSettings(**{name: getattr(self, name) for name in RaceSettings.model_fields})


class SeatRequest(RequestBody):
    driver: Name
    key: Key | None = None


class Ticket(BaseModel):
    race: str
    token: str  # the caller's key, which holds the seat if one was asked for, and ends the race


class Invitation(BaseModel):
    """Where a party's link leads."""

    race: str  # a member's own; for anyone else, the latest
    member: bool


class DriverInfo(BaseModel):
    name: str | None  # None until a race of theirs is stored
    party: str | None  # the one that they are in


class CarInfo(BaseModel):
    name: str
    human: bool  # a person holds the seat
    pupil: bool  # a policy drives it while that person does not
    budget_ms: float | None
    throttle_cap: float
    ready: bool
    connected: bool


class RaceInfo(BaseModel):
    id: str
    phase: Phase
    track: str
    laps: int
    contact: bool
    lockstep: bool
    cars: list[CarInfo]
    joinable: bool
    notices: list[str]  # such as a service that cannot make its budget
    ended_because: str | None = None  # if it was called off, or cut short
    stored: bool = False  # it has a replay, which may still grow
    next_race: str | None  # the rematch, or the next race of those that are always on
    result: RaceResult | None


class TrackInfo(BaseModel):
    name: str
    length_m: float
    outline: list[Point]  # a coarse centre line, for a small picture


class OpponentInfo(BaseModel):
    name: str
    guest: bool  # it dialled in
    up: bool = True  # the server can reach it
    garage: Literal["mine", "others"] | None = None  # whose it is, if it is a model of the garage


class LobbyInfo(BaseModel):
    version: int
    budget_ms: float
    invite_url: str | None  # where others reach this server, if it is open to a network
    opponents: list[OpponentInfo]
    featured: str | None  # the race that is always on
    races: list[RaceInfo]
    garage: Literal["up", "down"] | None = None  # None if this server has none


class StoredCar(BaseModel):
    name: str
    human: bool
    position: int
    status: str
    time_s: float | None
    best_lap_s: float | None
    laps_s: list[float]
    mine: bool  # the caller sat in it
    recorded_s: float  # of the caller's demo


class StoredRace(BaseModel):
    id: str
    finished_at: float  # seconds since 1970
    track: str
    laps: int
    contact: bool
    cars: list[StoredCar]
    ended_because: str | None  # if it was cut short
    under_way: bool = False  # this is the race so far


class BestLap(BaseModel):
    place: int
    name: str
    human: bool
    mine: bool
    lap_s: float
    race: str
    car: int
    lap: int  # from 0


class Board(BaseModel):
    """The best lap of each driver, among laps that were driven under the same conditions."""

    track: str
    budget_ms: float
    contact: bool
    lockstep: bool
    laps: list[BestLap]


class Tally(BaseModel):
    """Who won the races that had both people and policies, by the quickest opponent's pace."""

    pace: Pace
    humans: int
    models: int


class Ghost(BaseModel):
    name: str
    track: str
    lap_s: float
    poses: list[tuple[float, float, float, float]]  # x, y and heading, each tick of the lap
