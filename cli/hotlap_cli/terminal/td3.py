"""What `hotlap train td3` shows: before training, during it and after it."""

import contextlib
import json
import shlex
import sys
import threading
from collections.abc import Iterable
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from hotlap.errors import HotlapError
from hotlap.system.signals import stop_requests
from hotlap_cli.terminal.cloning import require_replaceable
from hotlap_cli.terminal.output import prints_to_stderr, say
from hotlap_cli.terminal.picture_file import PictureFile
from hotlap_policies.drivers import model_file
from hotlap_policies.drivers.spec import DriverSpec
from hotlap_policies.network.model import load_model
from hotlap_policies.td3.checkpoint import Checkpoint
from hotlap_policies.td3.imitation import start_from
from hotlap_policies.td3.job import Job, is_hotlap
from hotlap_policies.td3.learning_curve import curve
from hotlap_policies.td3.recipe import Recipe
from hotlap_policies.td3.run import clone_of, run_saving
from hotlap_policies.td3.training import Point, Trainer, make_task


def show_recipe(recipe: Recipe, as_json: bool) -> None:
    if as_json:
        print(recipe.model_dump_json(indent=2))
        return
    for name, value in recipe:
        print(f"{name}={','.join(map(str, value)) if isinstance(value, tuple) else value}")


def require_room(checkpoint: Checkpoint, resume: bool) -> None:
    require_replaceable(checkpoint.model)
    if not resume and checkpoint.path.exists() and not checkpoint.read().finished:
        raise HotlapError(
            f"{checkpoint.path} holds an unfinished run: add --resume, or delete that file"
        )


def train(
    job: Job, checkpoint: Checkpoint, *, resume: bool, init: str | None, demos: list[Path]
) -> Trainer:
    """Trains until the job's limit or Ctrl-C, and leaves every file up to date."""
    teacher = None
    if init and not resume:
        teacher = load_model(model_file(DriverSpec.parse(init).without_budget()))
    elif demos and not resume:
        teacher = clone_of(demos, job)
    with prints_to_stderr(), contextlib.closing(make_task(job)) as task:
        trainer = Trainer(job, task)
        if resume:
            checkpoint.restore(trainer)
            say(f"Resuming at step {trainer.stats.steps:,}, {trainer.progress:.0%} of the way.")
        elif teacher:
            start_from(trainer, teacher, init or "the demos")
            say(f"It starts from: {trainer.stats.baseline}")
        if not resume:
            checkpoint.buffer_path.unlink(missing_ok=True)
        stop = threading.Event()  # a KeyboardInterrupt could land in the middle of an update
        with stop_requests(stop.set):
            say(f"Training on {job.env}. Ctrl-C stops, and keeps the best so far.")
            _show_progress(trainer, run_saving(trainer, checkpoint, stop.is_set))
    return trainer


def conclude(trainer: Trainer, checkpoint: Checkpoint, drawing: PictureFile, as_json: bool) -> None:
    stats, out, log = trainer.stats, checkpoint.model, checkpoint.log_path
    if stats.dropped:
        say(f"{stats.dropped:,} transitions were not finite, and were left out.")
    if stats.improved is False:
        say(f"Training found nothing better than the model it started from, so {out} is no better.")
    drawing.save(lambda: curve(f"{out.stem}: TD3 on {trainer.job.env}", stats))
    say(f"Log: {log}")
    if trainer.progress < 1:
        say(f"Stopped. To go on: hotlap train td3 --resume --out {shlex.quote(str(out))}")
    if as_json:
        result = {"model": str(out), "log": str(log), "updates": trainer.agent.updates}
        result |= {"best": stats.best and stats.best.model_dump(), **stats.model_dump()}
        result["improved"] = stats.improved
        print(json.dumps(result, indent=2))
        return
    print(f"{out}: {stats.best}")
    if is_hotlap(trainer.job.env):
        print(f"Race it: hotlap race rules {shlex.quote(str(out))}")


def _show_progress(trainer: Trainer, points: Iterable[Point | None]) -> None:
    columns = BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}")
    quiet = not sys.stderr.isatty()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=quiet) as bar:
        row = bar.add_task("", total=1)
        for point in points:
            stats = trainer.stats
            place = f"{stats.seconds:4.0f} s, {stats.steps:9,} steps"
            bar.update(row, completed=trainer.progress, description=place)
            if point:
                say(f"{place}: {point}{', kept' * (point is stats.best)}")
                if warning := stats.recent.warning(trainer.job.recipe.early_steps):
                    say(warning)
