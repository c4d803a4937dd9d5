"""Whether a race counts in the tally of humans against models, and for whom."""

import math
from typing import Literal, NamedTuple

from hotlap.files.replay import Replay
from hotlap.latency.verdict import Outcome
from hotlap.setting import TICK_RATE
from hotlap.wire.api import THROTTLE_CAPS, Pace

MAX_MISSED_SHARE = 0.1  # of its turns; beating a model that missed more is no win


class Duel(NamedTuple):
    pace: Pace  # of the quickest model that took part
    winner: Literal["humans", "models"]


def duel_of(replay: Replay) -> Duel | None:
    """The first over the line decides it. People who all retire behind a model have lost."""
    entries, cars = replay.log.label.entries, replay.result.cars
    people = [car for car, entry in enumerate(entries) if entry.is_human]
    models = [car for car, entry in enumerate(entries) if not entry.is_human]
    if not (people and models) or any(entry.corrected for entry in entries):
        return None

    winners = {car for car, told in enumerate(cars) if told.time_s and told.position == 1}
    if not winners and all(cars[car].status == "retired" for car in people):
        furthest_m = max(0, *(cars[car].distance_m for car in people))
        winners = {car for car in models if cars[car].distance_m > furthest_m}
    if winners and winners <= set(models):
        return Duel(_quickest_pace(replay, models), "models")
    if winners and winners <= set(people) and (beaten := set(models) - set(absent_models(replay))):
        return Duel(_quickest_pace(replay, list(beaten)), "humans")
    return None


def absent_models(replay: Replay) -> list[int]:
    """Those that were down or late too often, up to the moment when the race was won."""
    won_s = min((car.time_s for car in replay.result.cars if car.time_s), default=None)
    ticks = math.ceil(won_s * TICK_RATE) if won_s else replay.result.ticks
    misses = (replay.outcomes[:ticks] >= Outcome.LATE).sum(axis=0)
    label = replay.log.label
    return [
        car
        for car, entry in enumerate(label.entries)
        if not entry.is_human
        and (
            misses[car] * entry.turn_ticks > MAX_MISSED_SHARE * ticks
            or label.retired_at.get(car, ticks) < ticks
        )
    ]


def _quickest_pace(replay: Replay, models: list[int]) -> Pace:
    quickest = max(replay.log.label.entries[car].throttle_cap for car in models)
    return next(pace for pace, cap in THROTTLE_CAPS.items() if cap >= quickest)
