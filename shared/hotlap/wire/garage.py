"""The bodies of the garage's API, which the race server offers under `/api/garage`."""

from typing import Annotated, Literal, TypeAlias

from pydantic import BaseModel, Field, StringConstraints

from hotlap.race.plan import MAX_LAPS, BudgetMs
from hotlap.setting import Setting
from hotlap.wire.api import Name, Point, RequestBody

CALLER_HEADER = "Hotlap-Caller"
REPLAY_PREFIX = "garage-"  # of the ids under which the server shows the garage's replays
YARDSTICK_TRACK = "chicane"  # on which all models are timed
MAX_UPLOAD_BYTES = 2**20
MAX_LESSON_BYTES = 2**24  # the races that one clone learns from

Kind: TypeAlias = Literal["clone", "coached", "uploaded"]
ModelName = Annotated[Name, StringConstraints(max_length=24)]


class Caller(BaseModel):
    """Whom the race server vouches for in a request to the garage, and what its races are like."""

    driver: str | None  # their id
    name: str = ""
    operator: bool = False
    setting: Setting
    budget_ms: float


class CloneOptions(RequestBody):
    hidden: list[Annotated[int, Field(ge=1, le=128)]] = Field(
        default=[32, 32], min_length=1, max_length=3
    )
    epochs: int = Field(default=40, ge=1, le=120)
    resampling: bool = True
    recovery: bool = True
    smoothing: float = Field(default=0.7, ge=0, le=0.95)


class CloneRequest(RequestBody):
    left_out: list[str] = Field(default=[], max_length=200, fail_fast=True)  # races
    options: CloneOptions = CloneOptions()


class CoachRequest(RequestBody):
    model: str | None = None  # to start from


class ModelChange(RequestBody):
    name: ModelName | None = None
    hand_in: Literal[True] | None = None


class FinalRequest(RequestBody):
    track: str
    laps: int = Field(default=2, ge=1, le=MAX_LAPS)
    budget_ms: BudgetMs | None = None
    contact: bool = False


class DrivenRace(BaseModel):
    race: str
    track: str
    finished_at: float
    seconds: float  # that a clone can learn from
    corrected: bool  # they corrected a model in it
    used: bool


class Driving(BaseModel):
    races: list[DrivenRace]
    seconds: float  # in those that are used
    enough: bool
    advice: str


class CurvePoint(BaseModel):
    """An epoch of cloning, or an evaluation in coaching."""

    at: float  # the epoch, or the steps so far
    training_loss: float | None = None
    validation_loss: float | None = None
    finished: int | None = None  # of the test drives, if there were any
    drives: int | None = None
    time_ratio: float | None = None  # to the demonstrator's, or in coaching to the ideal lap
    replay: str | None = None  # of a lap at this point


class JobInfo(BaseModel):
    id: str
    kind: Kind  # of the model that it is about
    state: Literal["queued", "running", "paused", "done", "failed"]
    place: int | None = None  # in the queue, from 1
    progress: float = 0.0
    curve: list[CurvePoint] = []
    problem: str | None = None
    model: str | None = None


class Mark(BaseModel):
    met: bool | None  # None if it does not apply
    text: str


class Score(BaseModel):
    """What models are compared by."""

    marks_met: int
    marks: int
    finished: int  # starts on the shipped tracks, which are the same for every model
    starts: int
    lap_s: float | None  # its median on the yardstick
    time_ratio: float | None  # to its demonstrator's
    line_m: float | None  # from their line


class Trace(BaseModel):
    """At even steps along a lap. None where the driver has not been."""

    offsets_m: list[float | None]  # to the right of the middle
    speeds_mps: list[float | None]


class TrackLines(BaseModel):
    track: str
    length_m: float
    outline: list[Point]
    widths_m: list[float]
    failures_at: list[Point]
    model: Trace
    demonstrator: Trace | None


class Failure(BaseModel):
    track: str
    what: Literal["crashes", "stalls"]
    replay: str
    tick: int  # from which to watch


class Report(BaseModel):
    score: Score
    marks: list[Mark]
    advice: list[str]
    failure: Failure | None
    lines: list[TrackLines]
    curve: list[CurvePoint]
    kept_at: float | None  # the point of the curve that the model is from


class ModelInfo(BaseModel):
    id: str
    driver: str  # the owner's id
    owner: str
    name: str
    label: str  # its name as an opponent
    kind: Kind
    about: str  # how it was made
    made_at: float
    hand_in: bool  # the one that its owner chose, or else their latest
    fits: bool  # it was made for this server's setting
    score: Score | None  # None until it has been examined


class Overview(BaseModel):
    models: list[ModelInfo]  # the newest first
    jobs: list[JobInfo]


class Listed(BaseModel):
    """A model as the race server needs to know it."""

    id: str
    driver: str
    label: str
    hand_in: bool


class Catalogue(BaseModel):
    version: str
    models: list[Listed] | None  # None if the asker has this version


class Pupil(BaseModel):
    driver: str
    name: str
    renamed: bool  # by the operator
