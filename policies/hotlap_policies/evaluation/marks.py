"""The three marks that say whether a driver can drive a track."""

from pydantic import BaseModel, computed_field

from hotlap_policies.evaluation.line import Likeness, Line
from hotlap_policies.evaluation.runs import Runs, TrackReport, report

MIN_FINISHED = 0.8  # share of the starts
MAX_LATERAL = 0.15  # mean offset from the middle, over the width
MAX_LAP_RATIO = 1.3  # median lap over the demonstrator's


class Marks(BaseModel):
    finishes: bool
    stays_central: bool
    keeps_pace: bool | None  # None where the demos hold no whole lap of this track
    in_time: bool | None = None  # it holds its budget; None where that was not judged

    @classmethod
    def of(cls, own: TrackReport, demo_lap_s: float | None) -> "Marks":
        limit_s = None if demo_lap_s is None else MAX_LAP_RATIO * demo_lap_s
        return cls(
            finishes=own.finished / own.starts >= MIN_FINISHED,
            stays_central=own.lateral < MAX_LATERAL,
            keeps_pace=None if limit_s is None else own.lap_s is not None and own.lap_s <= limit_s,
        )

    @computed_field  # type: ignore[prop-decorator]
    @property
    def passed(self) -> bool:
        return False not in (self.finishes, self.stays_central, self.keeps_pace, self.in_time)


class MarkedReport(TrackReport):
    demo_lap_s: float | None  # the demonstrator's median
    lap_ratio: float | None
    marks: Marks
    likeness: Likeness | None  # None where the demos cover too little of this track


def mark(
    runs: Runs, demo_lap_s: float | None = None, demo_line: Line | None = None
) -> MarkedReport:
    own = report(runs)
    ratio = own.lap_s / demo_lap_s if own.lap_s and demo_lap_s else None
    marks = Marks.of(own, demo_lap_s)
    likeness = Line.of_runs(runs).likeness_to(demo_line) if demo_line else None
    return MarkedReport(
        **dict(own), demo_lap_s=demo_lap_s, lap_ratio=ratio, marks=marks, likeness=likeness
    )
