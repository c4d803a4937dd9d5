"""What `hotlap train td3` shows and saves: before training, during it and after it."""

import contextlib
import json
import shlex
import signal
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from hotlap.errors import HotlapError
from hotlap.latency.budget import Budget
from hotlap_cli.terminal.cloning import require_replaceable
from hotlap_cli.terminal.output import prints_to_stderr, say
from hotlap_cli.terminal.picture_file import PictureFile
from hotlap_policies.cloning import recipe as cloning_recipe
from hotlap_policies.cloning import training as cloning
from hotlap_policies.cloning.dataset import demo_files, load_dataset
from hotlap_policies.cloning.driving_test import DrivingTest
from hotlap_policies.drivers import PRETRAINED, SHIPPED_MODELS
from hotlap_policies.network.model import Model, load_model
from hotlap_policies.td3.checkpoint import Checkpoint
from hotlap_policies.td3.imitation import start_from
from hotlap_policies.td3.job import HOTLAP_ID, Job, is_hotlap
from hotlap_policies.td3.learning_curve import curve, write_log
from hotlap_policies.td3.recipe import Recipe
from hotlap_policies.td3.training import Trainer, make_task

CHECKPOINT_EVERY_S = 10
BUFFER_EVERY_S = 120
LOG_SUFFIX = ".log.csv"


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
    teacher = None if resume else _teacher(job, init, demos)
    with prints_to_stderr(), contextlib.closing(make_task(job)) as task:
        trainer = Trainer(job, task)
        if resume:
            checkpoint.restore(trainer)
            say(f"Resuming at step {trainer.stats.steps:,}, {trainer.progress:.0%} of the way.")
        elif teacher:
            start_from(trainer, teacher, init or "the demos")
            say(f"It starts from: {trainer.stats.baseline}")
        with _stop_on_signal() as stop:
            if not resume:
                checkpoint.buffer_path.unlink(missing_ok=True)
            checkpoint.save(trainer)
            say(f"Training on {job.env}. Ctrl-C stops, and keeps the best so far.")
            _loop(trainer, checkpoint, stop)
            points = trainer.stats.points
            if not points or points[-1].steps < trainer.stats.steps:
                trainer.evaluate()
            _save(trainer, checkpoint)
            if trainer.progress < 1:
                checkpoint.save_buffer(trainer)
            else:
                checkpoint.buffer_path.unlink(missing_ok=True)
    return trainer


def conclude(trainer: Trainer, checkpoint: Checkpoint, drawing: PictureFile, as_json: bool) -> None:
    stats, out, log = trainer.stats, checkpoint.model, checkpoint.beside(LOG_SUFFIX)
    if stats.dropped:
        say(f"{stats.dropped:,} transitions were not finite, and were left out.")
    drawing.save(lambda: curve(f"{out.stem}: TD3 on {trainer.job.env}", stats))
    say(f"Log: {log}")
    if trainer.progress < 1:
        say(f"Stopped. To go on: hotlap train td3 --resume --out {shlex.quote(str(out))}")
    if as_json:
        result = {"model": str(out), "log": str(log), "updates": trainer.agent.updates}
        result |= {"best": stats.best and stats.best.model_dump(), **stats.model_dump()}
        print(json.dumps(result, indent=2))
        return
    print(f"{out}: {stats.best}")
    if is_hotlap(trainer.job.env):
        print(f"Race it: hotlap race rules {shlex.quote(str(out))}")


def _teacher(job: Job, init: str | None, demos: list[Path]) -> Model | None:
    if init:
        return load_model(PRETRAINED / f"{init}.npz" if init in SHIPPED_MODELS else Path(init))
    if not demos:
        return None
    if not is_hotlap(job.env):
        raise HotlapError(f"--demos is for {HOTLAP_ID}; for {job.env}, use --init")
    data = load_dataset(demo_files(demos), job.setting)
    say(f"Cloning {data.summary}.")
    driving_test = DrivingTest.of(data, [], Budget(job.budget_ms))
    cloner = cloning.Trainer(data, cloning_recipe.Recipe(seed=job.seed), driving_test, None)
    for _ in cloner.run():
        pass
    return cloner.best.model if cloner.best else None


def _loop(trainer: Trainer, checkpoint: Checkpoint, stop: threading.Event) -> None:
    columns = BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}")
    quiet = not sys.stderr.isatty()
    saved = buffer_saved = time.monotonic()
    with Progress(*columns, console=Console(stderr=True), transient=True, disable=quiet) as bar:
        row = bar.add_task("", total=1)
        for point in trainer.run():
            stats, now = trainer.stats, time.monotonic()
            place = f"{stats.seconds:4.0f} s, {stats.steps:9,} steps"
            bar.update(row, completed=trainer.progress, description=place)
            if point or now - saved > CHECKPOINT_EVERY_S:
                _save(trainer, checkpoint)
                saved = now
            if now - buffer_saved > BUFFER_EVERY_S:
                checkpoint.save_buffer(trainer)
                buffer_saved = now
            if point:
                say(f"{place}: {point}{', kept' * (point is stats.best)}")
                if warning := stats.recent.warning(trainer.job.recipe.early_steps):
                    say(warning)
            if stop.is_set():
                break


def _save(trainer: Trainer, checkpoint: Checkpoint) -> None:
    checkpoint.save(trainer)
    if trainer.best:
        trainer.best.save(checkpoint.model)
        write_log(trainer.stats.points, checkpoint.beside(LOG_SUFFIX))


@contextlib.contextmanager
def _stop_on_signal() -> Iterator[threading.Event]:
    """A KeyboardInterrupt could land in the middle of an update. A second signal ends it all."""
    stop, signals = threading.Event(), (signal.SIGINT, signal.SIGTERM)

    def on_signal(*_: object) -> None:
        stop.set()
        for number in signals:
            signal.signal(number, signal.SIG_DFL)

    before = [signal.signal(number, on_signal) for number in signals]
    try:
        yield stop
    finally:
        for number, handler in zip(signals, before, strict=True):
            signal.signal(number, handler)
