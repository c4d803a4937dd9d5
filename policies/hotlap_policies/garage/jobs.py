"""What each kind of job does. It pauses often, to tell its progress or let another go first."""

import contextlib
import io
import itertools
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import TypeAlias

from hotlap.files.demo import Demo
from hotlap.files.replay import load_replay
from hotlap.latency.budget import Budget
from hotlap.tracks.catalog import load_track
from hotlap.wire.codec import unpack
from hotlap.wire.garage import YARDSTICK_TRACK, CloneOptions, CurvePoint
from hotlap_policies.cloning import training as cloning
from hotlap_policies.cloning.dataset import Dataset, Trajectory
from hotlap_policies.cloning.driving_test import DrivingTest
from hotlap_policies.cloning.recipe import Recipe
from hotlap_policies.garage.events import Progress, SavedReplay
from hotlap_policies.garage.examination import examine, lap_replay
from hotlap_policies.garage.store import Job, Product
from hotlap_policies.garage.uploads import require_small, unpack_model
from hotlap_policies.network.model import CAR_ACTIONS
from hotlap_policies.td3 import job as td3_job
from hotlap_policies.td3 import training as td3
from hotlap_policies.td3.imitation import start_from

TEST_DRIVES = 8
# About a minute on an idle core. A limit in seconds would give a busy class worse drivers.
COACHING_STEPS = 3_000_000
COACHING = {"evaluations": 6, "eval_episodes": 40, "workers": 0}
WATCHED_S = 75  # of a lap at each evaluation


Event: TypeAlias = Progress | SavedReplay | Product


def run(job: Job) -> Iterator[Event]:
    if job.kind == "clone":
        yield from _clone(job)
    elif job.kind == "coached":
        yield from _coach(job)
    else:
        yield Product((yield from examine(unpack_model(job.input), job.caller)))


def _clone(job: Job) -> Iterator[Event]:
    lesson, setting = unpack(job.input), job.caller.setting
    options = CloneOptions(**lesson["options"])
    sizes = (setting.state_size, *options.hidden, CAR_ACTIONS)
    require_small(sum((a + 1) * b for a, b in itertools.pairwise(sizes)), "that network")
    trajectories = []
    for race in lesson["races"]:
        log = load_replay(Path("race"), io.BytesIO(race["replay"])).log
        demo = Demo.cut(log, race["car"], race["spans"], "human", job.caller.name)
        trajectories.append(Trajectory("race", demo.s, demo.a, demo))
    data, usual = Dataset(tuple(trajectories), setting), Recipe()
    recipe = Recipe(
        hidden=tuple(options.hidden),
        smoothing=options.smoothing,
        bucket_edges=usual.bucket_edges * options.resampling,
        recovery=usual.recovery * options.recovery,
        hold_out="none",
        epochs=options.epochs,
        patience=options.epochs,
        drive_every=-(-options.epochs // TEST_DRIVES),
    )
    test, curve = DrivingTest.of(data, [], Budget(job.caller.budget_ms)), []
    trainer = cloning.Trainer(data, recipe, test)
    for epoch in trainer.run():
        point = CurvePoint(
            at=epoch.number,
            training_loss=round(epoch.training_loss, 5),
            validation_loss=round(epoch.validation_loss, 5),
        )
        if epoch.failed_runs is not None:
            point.finished, point.drives = test.runs - epoch.failed_runs, test.runs
            point.time_ratio = epoch.likeness.pace if epoch.likeness else None
        curve.append(point)
        yield Progress(epoch.number / (options.epochs + 1), point)

    assert trainer.best is not None
    report = yield from examine(trainer.best.model, job.caller, data)
    report.curve, report.kept_at = curve, trainer.best.epoch
    facts = [f"{int(data.seconds)} s of driving", "layers " + ", ".join(map(str, options.hidden))]
    facts += [f"{options.epochs} epochs", f"smoothing {options.smoothing:g}"]
    facts += [f"no {name}" for name in ("resampling", "recovery") if not getattr(options, name)]
    yield Product(report, trainer.best.model.pack(), "; ".join(facts))


def _coach(job: Job) -> Iterator[Event]:
    caller, start, curve = job.caller, unpack(job.input), []
    fields = {"steps": COACHING_STEPS, "budget_ms": caller.budget_ms, "setting": caller.setting}
    plan = td3_job.Job.of(fields | {"seed": secrets.randbelow(2**31)}, COACHING)
    watched, drives = load_track(YARDSTICK_TRACK), COACHING["eval_episodes"]
    with contextlib.closing(td3.make_task(plan)) as task:
        trainer = td3.Trainer(plan, task)
        if start["content"]:
            start_from(trainer, unpack_model(start["content"]), start["name"])
        for point in itertools.chain(list(trainer.stats.points), trainer.run()):
            if point is None:
                yield Progress(trainer.progress)
                continue
            name = f"after {trainer.progress:.0%} of the coaching"
            yield (replay := lap_replay(trainer.model(), name, caller, watched, 0, WATCHED_S))
            finished = round((point.finished or 0) * drives)
            curve.append(
                CurvePoint(
                    at=point.steps,
                    finished=finished,
                    drives=drives,
                    time_ratio=point.lap_ratio,
                    replay=replay.id,
                )
            )
            yield Progress(trainer.progress, curve[-1])

    best, first = trainer.stats.best, trainer.stats.points[0]
    assert trainer.best is not None and best is not None
    report = yield from examine(trainer.best, caller)
    report.curve, report.kept_at = curve, best.steps
    if start["content"] and best is first:
        report.advice.append(
            f"Coaching found nothing better, so this drives as {start['name']} does."
        )
    yield Product(report, trainer.best.pack(), f"TD3 from {start['name']}")
