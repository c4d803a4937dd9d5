"""Records a demo of a driver that is a program, with no clock and no window."""

from hotlap.errors import HotlapError
from hotlap.files.action_log import ActionLog
from hotlap.files.demo import Demo, Source
from hotlap.latency.budget import DEFAULT_BUDGET, Budget
from hotlap.policy import Driver
from hotlap.race.plan import MAX_LAPS, Entry, RacePlan
from hotlap.race.recorder import Recorder
from hotlap.race.rollout import race_rollout
from hotlap.race.rules import Race
from hotlap.setting import DEFAULT_SETTING, Setting
from hotlap.tracks.track import Track


def record(
    driver: Driver,
    track: Track,
    seconds: float,
    seed: int = 0,
    budget: Budget = DEFAULT_BUDGET,
    setting: Setting = DEFAULT_SETTING,
) -> Demo:
    """Drives for `seconds`. As in any demo, the ticks spent against a wall are left out."""
    entry = Entry(name=driver.name, budget_ms=budget.ms, model_sha256=driver.model_sha256)
    race = Race(RacePlan(track, (entry,), MAX_LAPS, seed, seconds, setting=setting))
    recorder = Recorder(on=True)
    for _ in race_rollout(race, [driver]):
        if race.turns.problems[0]:
            raise HotlapError(f"{driver.name}: {race.turns.problems[0]}")
        if race.tick:
            recorder.note(race, 0)
    recorder.note(race, 0)
    source: Source = "model" if driver.model_sha256 else "scripted"
    return Demo.cut(ActionLog.of(race), 0, recorder.spans, source, driver.name)
