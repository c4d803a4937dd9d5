"""A training run with its files: how it starts, and what it saves as it goes."""

import csv
import io
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from hotlap.errors import HotlapError
from hotlap.files.archive import write_atomically
from hotlap.latency.budget import Budget
from hotlap_policies.cloning import recipe as cloning_recipe
from hotlap_policies.cloning import training as cloning
from hotlap_policies.cloning.dataset import demo_files, load_dataset
from hotlap_policies.cloning.driving_test import DrivingTest
from hotlap_policies.network.model import Model
from hotlap_policies.td3.checkpoint import Checkpoint
from hotlap_policies.td3.job import HOTLAP_ID, Job, is_hotlap
from hotlap_policies.td3.task import Evaluation
from hotlap_policies.td3.training import Point, Trainer

CHECKPOINT_EVERY_S = 10
BUFFER_EVERY_S = 120
LOG_COLUMNS = ("steps", "updates", "seconds", *Evaluation.model_fields, "critic_loss")

log = logging.getLogger(__name__)


def clone_of(demos: Sequence[Path], job: Job) -> Model:
    """For the run to start from."""
    if not is_hotlap(job.env):
        raise HotlapError(f"--demos is for {HOTLAP_ID}; for {job.env}, use --init")
    data = load_dataset(demo_files(demos), job.setting)
    log.info("Cloning %s.", data.summary)
    test = DrivingTest.of(data, [], Budget(job.budget_ms))
    cloner = cloning.Trainer(data, cloning_recipe.Recipe(seed=job.seed), test)
    for _ in cloner.run():
        pass
    assert cloner.best is not None
    return cloner.best.model


def run_saving(
    trainer: Trainer, checkpoint: Checkpoint, should_stop: Callable[[], bool]
) -> Iterator[Point | None]:
    """As `Trainer.run`, but it leaves every file up to date when it ends or is stopped."""
    checkpoint.save(trainer)
    saved = buffer_saved = time.monotonic()
    for point in trainer.run():
        now = time.monotonic()
        if point or now - saved > CHECKPOINT_EVERY_S:
            _save(trainer, checkpoint)
            saved = now
        if now - buffer_saved > BUFFER_EVERY_S:
            checkpoint.save_buffer(trainer)
            buffer_saved = now
        yield point
        if should_stop():
            break
    points = trainer.stats.points
    if not points or points[-1].steps < trainer.stats.steps:
        trainer.evaluate()
    _save(trainer, checkpoint)
    if trainer.progress < 1:
        checkpoint.save_buffer(trainer)
    else:
        checkpoint.buffer_path.unlink(missing_ok=True)


def _save(trainer: Trainer, checkpoint: Checkpoint) -> None:
    checkpoint.save(trainer)
    if trainer.best:
        trainer.best.save(checkpoint.model)
        text = io.StringIO()
        writer = csv.DictWriter(text, LOG_COLUMNS)
        writer.writeheader()
        writer.writerows(point.model_dump() for point in trainer.stats.points)
        write_atomically(checkpoint.log_path, text.getvalue().encode())
