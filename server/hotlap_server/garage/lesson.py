"""Chooses the races that a driver's clone learns from."""

import math
from collections.abc import Container, Sequence

from hotlap.wire.codec import pack
from hotlap.wire.garage import MAX_LESSON_BYTES, CloneOptions, DrivenRace, Driving
from hotlap.wire.refusal import Refused
from hotlap_server.results.store import Results

LEAST_S, GOOD_S, MOST_S = 40, 180, 900
MOST_RACES = 20
SHORTEST_S = 2  # of a race, unless it holds corrections


def choose(races: Sequence[DrivenRace], left_out: Container[str], tracks: Sequence[str]) -> Driving:
    """The newest, up to the most that a clone takes."""
    races = [race for race in races if race.corrected or race.seconds >= SHORTEST_S]
    seconds = 0.0
    used: list[str] = []  # their tracks
    for race in races:
        race.used = race.race not in left_out and seconds < MOST_S and len(used) < MOST_RACES
        if race.used:
            seconds += race.seconds
            used.append(race.track)
    new = [track for track in tracks if track not in used]
    if seconds < LEAST_S:
        where = next((track for track in used if track in tracks), tracks[0])
        advice = f"Drive {math.ceil(LEAST_S - seconds)} s more without crashing, best on {where}."
    elif seconds < GOOD_S:
        more = f"{math.ceil(GOOD_S - seconds)} s more on {(new or tracks)[0]}"
        advice = f"That is enough for a first clone. {more} would make a better one."
    else:
        advice = f"It will not have seen {new[0]}." if new else ""
    return Driving(races=list(races), seconds=seconds, enough=seconds >= LEAST_S, advice=advice)


def packed_lesson(results: Results, driver: str, driving: Driving, options: CloneOptions) -> bytes:
    """The garage cuts the demos from these, since that takes a simulation of each race."""
    if not driving.enough:
        raise Refused("nothing_recorded", driving.advice)
    races = []
    for race in (one.race for one in driving.races if one.used):
        car, spans = results.drivers.ticks(race, driver, "driven")
        races.append({"replay": results.packed_replay(race), "car": car, "spans": spans})
    packed = pack({"options": options.model_dump(), "races": races})
    if len(packed) > MAX_LESSON_BYTES:
        most = MAX_LESSON_BYTES // 2**20
        raise Refused("too_large", f"these races take over {most} MiB; leave the longest out")
    return packed
