"""The bodies of the server's HTTP API."""

import itertools
from typing import Annotated, Literal, TypeAlias

from pydantic import AfterValidator, BaseModel, Field, StringConstraints, model_validator

from hotlap.physics.starts import MAX_SEED
from hotlap.race.plan import MAX_LAPS, MAX_RACE_S, BudgetMs
from hotlap.race.result import RaceResult
from hotlap.toml_file import Strict

MAX_NAME = 40
MAX_LOBBY_CARS = 16

Pace: TypeAlias = Literal["easy", "medium", "full"]
THROTTLE_CAPS: dict[Pace, float] = {"easy": 0.45, "medium": 0.62, "full": 1.0}

Phase: TypeAlias = Literal["waiting", "countdown", "running", "paused", "finished", "cancelled"]


def _one_line(name: str) -> str:
    if any(c < " " or "\x7f" <= c <= "\x9f" or "\u2028" <= c <= "\u202e" for c in name):
        raise ValueError("a name may not hold control characters")
    return name


Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME),
    AfterValidator(_one_line),
]
Point: TypeAlias = tuple[float, float]


class _Request(Strict):
    @model_validator(mode="before")
    @classmethod
    def _few_keys(cls, fields: object) -> object:
        """Each unknown key becomes a complaint, and a thousand of them would hold up a tick."""
        if isinstance(fields, dict):
            return dict(itertools.islice(fields.items(), len(cls.model_fields) + 1))
        return fields


class OpponentChoice(_Request):
    name: str
    pace: Pace = "full"
    budget_ms: BudgetMs | None = None  # the match's, unless given


class MatchRequest(_Request):
    track: str
    laps: int = Field(default=2, ge=1, le=MAX_LAPS)
    opponents: list[OpponentChoice] = Field(default=[], max_length=MAX_LOBBY_CARS, fail_fast=True)
    driver: Name | None = None  # takes a seat for a person of this name
    pupil: str | None = None  # an opponent that drives that seat until the person takes the wheel
    budget_ms: BudgetMs | None = None  # the server's, unless given
    seed: int = Field(default=0, ge=0, le=MAX_SEED)
    contact: bool = False
    lockstep: bool = False
    time_limit_s: float | None = Field(default=None, gt=0, le=MAX_RACE_S)


class SeatRequest(_Request):
    driver: Name


class Ticket(BaseModel):
    race: str
    token: str  # holds the seat, if one was asked for; its creator's token also ends the race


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
    cancelled_because: str | None = None  # if it was not its own people who called it off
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


class LobbyInfo(BaseModel):
    version: int
    budget_ms: float
    invite_url: str | None  # where others reach this server, if it is open to a network
    opponents: list[OpponentInfo]
    featured: str | None  # the race that is always on
    races: list[RaceInfo]


class StoredCar(BaseModel):
    name: str
    human: bool
    position: int
    status: str
    time_s: float | None
    best_lap_s: float | None


class StoredRace(BaseModel):
    id: str
    finished_at: float  # seconds since 1970
    track: str
    laps: int
    contact: bool
    cars: list[StoredCar]


class BestLap(BaseModel):
    name: str
    human: bool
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
