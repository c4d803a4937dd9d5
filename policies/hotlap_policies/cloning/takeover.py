"""The stages in which a model has the wheel: first held back, then at full speed."""

from pydantic import BaseModel

from hotlap.latency.budget import Budget
from hotlap.policy import Driver
from hotlap.race.plan import Entry, RacePlan
from hotlap.race.result import CarResult
from hotlap.race.rollout import run_offline
from hotlap.setting import Setting
from hotlap.tracks.track import Track

LAPS = 2
THROTTLE_CAPS = {2: 0.7, 3: 1.0}  # by stage; stage 1 is the shadow test


class StageReport(BaseModel):
    throttle_cap: float
    laps_s: list[float]
    crashes: int
    corrections: list[str]  # the demos of the moments in which a person took the wheel
    faults: list[str]
    passed: bool

    @classmethod
    def judge(cls, car: CarResult, throttle_cap: float, corrections: list[str]) -> "StageReport":
        faults = []
        if len(car.laps_s) < LAPS:
            faults.append(f"It finished {len(car.laps_s)} of {LAPS} laps.")
        if car.crashes:
            faults.append("It crashed once." if car.crashes == 1 else f"{car.crashes} crashes.")
        if corrections:
            faults.append("You took the wheel. Train again, with those corrections.")
        return cls(
            throttle_cap=throttle_cap,
            laps_s=car.laps_s,
            crashes=car.crashes,
            corrections=corrections,
            faults=faults,
            passed=not faults,
        )


def drive_alone(
    driver: Driver, track: Track, throttle_cap: float, seed: int, budget: Budget, setting: Setting
) -> StageReport:
    """With no clock, no window and nobody to correct it."""
    entry = Entry(name=driver.name, budget_ms=budget.ms, throttle_cap=throttle_cap)
    race = run_offline(RacePlan(track, (entry,), LAPS, seed, setting=setting), [driver])
    return StageReport.judge(race.result().cars[0], throttle_cap, [])
