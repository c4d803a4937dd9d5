"""Drives a finished model, and says in plain words how it did and what would help."""

import math
import secrets
from collections.abc import Generator

import numpy as np

from hotlap.arrays import Doubles
from hotlap.files.replay import Replay
from hotlap.latency.budget import Budget
from hotlap.race.plan import Entry, RacePlan
from hotlap.race.rollout import run_offline
from hotlap.setting import TICK_RATE
from hotlap.tracks.catalog import SHIPPED, load_tracks
from hotlap.tracks.track import Track
from hotlap.wire.garage import (
    REPLAY_PREFIX,
    YARDSTICK_TRACK,
    Caller,
    Failure,
    Mark,
    Report,
    Score,
    Trace,
    TrackLines,
)
from hotlap_policies.cloning.dataset import Dataset, distinct_tracks, same_track
from hotlap_policies.cloning.diagnosis import ENOUGH_S
from hotlap_policies.evaluation.laps import evaluate
from hotlap_policies.evaluation.line import Likeness, Line, centre_at
from hotlap_policies.evaluation.marks import (
    MAX_LAP_RATIO,
    MAX_LATERAL,
    MIN_FINISHED,
    MarkedReport,
    mark,
)
from hotlap_policies.evaluation.runs import Runs, Trial
from hotlap_policies.garage.events import SavedReplay
from hotlap_policies.network.model import Model

POINTS = 160  # of each drawn line
DRAWN_TRACKS = 5
BEFORE_FAILURE_S, AFTER_FAILURE_S = 5, 3


def lap_replay(
    model: Model, name: str, caller: Caller, track: Track, seed: int, seconds: float
) -> SavedReplay:
    entry = Entry(name=name, budget_ms=caller.budget_ms)
    plan = RacePlan(track, (entry,), 1, seed, seconds, setting=caller.setting)
    race = run_offline(plan, [model.driver(name)])
    return SavedReplay(REPLAY_PREFIX + secrets.token_hex(12), Replay.of(race, race.result()).pack())


def examine(
    model: Model, caller: Caller, data: Dataset | None = None
) -> Generator[SavedReplay, None, Report]:
    """A clone is marked where its `data` was driven, and any other model on the shipped tracks."""
    shipped = load_tracks(SHIPPED)
    home = data.tracks if data else shipped
    trial = Trial(budget=Budget(caller.budget_ms), setting=caller.setting)
    runs = evaluate(model.driver("model"), distinct_tracks([*home, *shipped]), trial)
    reports = [data.mark(one) if data else mark(one) for one in runs]
    common = [
        next(r for one, r in zip(runs, reports, strict=True) if same_track(one.track, track))
        for track in shipped
    ]
    own = reports[: len(home)]
    marks, likeness = (
        _marks(own, is_clone=data is not None),
        Likeness.mean([r.likeness for r in own]),
    )

    failure, failed = None, [one for one in runs if (one.crashed | one.stalled).any()]
    if failed:
        worst = failed[0]
        start = min(np.flatnonzero(worst.crashed | worst.stalled), key=lambda at: worst.ticks[at])
        seconds, seed = worst.ticks[start] / TICK_RATE, trial.start_seeds()[start]
        replay = lap_replay(
            model, "the model", caller, worst.track, seed, seconds + AFTER_FAILURE_S
        )
        yield replay
        failure = Failure(
            track=worst.track.name,
            what="crashes" if worst.crashed[start] else "stalls",
            replay=replay.id,
            tick=max(round((seconds - BEFORE_FAILURE_S) * TICK_RATE), 0),
        )
    score = Score(
        marks_met=sum(one.met is True for one in marks),
        marks=sum(one.met is not None for one in marks),
        finished=sum(one.finished for one in common),
        starts=sum(one.starts for one in common),
        lap_s=common[SHIPPED.index(YARDSTICK_TRACK)].lap_s,
        time_ratio=likeness.pace if likeness else None,
        line_m=likeness.line_m if likeness else None,
    )
    return Report(
        score=score,
        marks=marks,
        advice=_advice(failure, own, data),
        failure=failure,
        lines=[_lines(one, data) for one in runs[: min(len(home), DRAWN_TRACKS)]],
        curve=[],
        kept_at=None,
    )


def _marks(reports: list[MarkedReport], *, is_clone: bool) -> list[Mark]:
    """Each is met only if it is met on every track, so each names the worst."""
    least = min(reports, key=lambda one: one.finished)
    widest = max(reports, key=lambda one: one.lateral)
    timed = [one for one in reports if one.demo_lap_s]
    finishes = (
        f"It finishes: on {least.name}, {least.finished} of {least.starts} starts lap without a "
        f"crash. The mark is {MIN_FINISHED * least.starts:.0f}."
    )
    central = f"It keeps to the middle: on {widest.name} it is {widest.lateral:.0%} of the road's "
    central += f"width away from it. The mark is under {MAX_LATERAL:.0%}"
    marks = [
        Mark(met=least.marks.finishes, text=finishes),
        Mark(
            met=widest.marks.stays_central if is_clone else None,
            text=central + ("." if is_clone else ", and only for clones: a racing line is wide."),
        ),
    ]
    if not timed:
        why = "you have driven no whole lap without a crash" if is_clone else "it is no clone"
        return [*marks, Mark(met=None, text=f"It keeps your pace: not judged, since {why}.")]
    slowest = max(timed, key=lambda one: one.lap_ratio or math.inf)
    lap = f"it laps in {slowest.lap_s:.1f} s" if slowest.lap_s else "it ends no lap"
    pace = f"It keeps your pace: on {slowest.name} {lap}, and you in {slowest.demo_lap_s:.1f} s. "
    pace += f"The mark is {MAX_LAP_RATIO} times yours."
    return [*marks, Mark(met=slowest.marks.keeps_pace, text=pace)]


def _advice(failure: Failure | None, own: list[MarkedReport], data: Dataset | None) -> list[str]:
    if data is None:
        return ["Coach it again, from this model, to go on learning."] if failure else []
    advice = []
    if failure and failure.track not in [one.name for one in own]:
        advice.append(
            f"You have not driven {failure.track}. Drive two laps there, and clone again."
        )
    elif failure:
        advice.append(
            f"Correct it on {failure.track}: let it drive, take the wheel before that spot, and "
            "clone again."
        )
    if failure and failure.what == "crashes" and data.actions[:, 1].min() > 0:
        advice.append("You never brake, so it cannot either. Brake before the tightest corners.")
    if any(not one.marks.stays_central for one in own):
        advice.append("It runs wide of the middle. If you do too, drive some laps nearer to it.")
    if data.seconds < ENOUGH_S:
        advice.append(
            f"It knows only {int(data.seconds)} s of your driving. Three minutes do better."
        )
    return advice


def _lines(runs: Runs, data: Dataset | None) -> TrackLines:
    track = runs.track
    stations = (np.arange(POINTS) + 0.5) * track.length_m / POINTS

    def trace(line: Line) -> Trace:
        def sampled(means: Doubles) -> list[float | None]:
            values = np.interp(stations, line.stations_m, means).round(2).tolist()
            return [value if math.isfinite(value) else None for value in values]

        return Trace(offsets_m=sampled(line.offsets_m), speeds_mps=sampled(line.speeds_mps))

    failed = runs.crashed | runs.stalled
    return TrackLines(
        track=track.name,
        length_m=track.length_m,
        outline=centre_at(track, stations)[0].round(1).tolist(),
        widths_m=np.interp(stations, track.stations[:-1], track.widths).round(1).tolist(),
        failures_at=[
            line[-1].tolist() for line, bad in zip(runs.lines, failed, strict=True) if bad
        ],
        model=trace(Line.of_runs(runs)),
        demonstrator=trace(data.clean.line(track)) if data else None,
    )
