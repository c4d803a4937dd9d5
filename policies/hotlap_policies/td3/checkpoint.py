"""Files from which a run can go on: a small one of all that it has learned, and its buffer."""

import glob
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel

from hotlap.errors import HotlapError
from hotlap.files.archive import MAX_UNPACKED_BYTES, pack_archive, read_archive, write_atomically
from hotlap_policies.network.backprop import Array
from hotlap_policies.td3.job import Job
from hotlap_policies.td3.training import Trainer, TrainingStats

KIND, VERSION = "TD3 checkpoint", 2
BUFFER_KIND, BUFFER_VERSION = "TD3 buffer", 1
MAX_BUFFER_BYTES = MAX_UNPACKED_BYTES // 2  # of a larger buffer, the newest rows are saved


class Saved(BaseModel):
    job: Job
    tally: TrainingStats  # by this name in format 1
    finished: bool
    updates: int
    optimiser_steps: list[int]
    random_state: dict[str, Any]
    best_note: str | None
    scores_hold: bool = True  # False if today's evaluation would give others


def _from_format_1(meta: dict[str, Any]) -> dict[str, Any]:
    """Its traffic was a number, and its laps were judged on other tracks, none of them hard."""
    match meta:
        case {"job": {"traffic": cars, "recipe": dict(recipe)} as job}:
            job = {**job, "traffic": [str(cars)] if cars else []}
            if racing := "hold_ticks" in recipe:
                job["recipe"] = recipe | {"hard_share": 0, "impact_penalty": 0}
            return meta | {"job": job, "scores_hold": not racing}
    return meta


class _BufferMeta(BaseModel):
    env: str


@dataclass(frozen=True)
class Checkpoint:
    """The files beside a model. Episodes in progress are not kept: they begin again."""

    model: Path

    @property
    def path(self) -> Path:
        return self.beside(".checkpoint")

    @property
    def buffer_path(self) -> Path:
        return self.beside(".buffer")

    @property
    def log_path(self) -> Path:
        return self.beside(".log.csv")

    def beside(self, suffix: str) -> Path:
        return self.model.with_name(self.model.name.removesuffix(".npz") + suffix)

    def read(self) -> Saved:
        if not self.path.exists():
            raise HotlapError(f"nothing to resume: there is no {self.path}")
        return read_archive(self.path).meta(KIND, VERSION, Saved, [_from_format_1])

    def save(self, trainer: Trainer) -> None:
        saved = Saved(
            job=trainer.job,
            tally=trainer.stats,
            finished=trainer.progress >= 1,
            updates=trainer.agent.updates,
            optimiser_steps=[optimiser.steps for optimiser in trainer.agent.optimisers],
            random_state=dict(trainer.rng.bit_generator.state),
            best_note=trainer.best.note if trainer.best else None,
        )
        arrays = _arrays(trainer)
        if trainer.best:
            arrays["best"] = trainer.best.network.parameters
            arrays["best_span"] = trainer.best.actions.span
        write_atomically(self.path, pack_archive(KIND, VERSION, saved, arrays, compress=False))

    def save_buffer(self, trainer: Trainer) -> None:
        buffer, meta = trainer.buffer, _BufferMeta(env=trainer.job.env)
        rows = {"rows": buffer.newest(MAX_BUFFER_BYTES // buffer.rows[0].nbytes)}
        if trainer.job.recipe.failure_share:
            rows["failures"] = trainer.failures.newest(len(trainer.failures))
        content = pack_archive(BUFFER_KIND, BUFFER_VERSION, meta, rows, compress=False)
        write_atomically(self.buffer_path, content)

    def restore(self, trainer: Trainer) -> None:
        """Into a new trainer of the saved job."""
        archive, agent = read_archive(self.path), trainer.agent
        saved = self.read()
        for name, array in _arrays(trainer).items():
            array[:] = archive.array(name, np.float32, len(array))
        try:
            trainer.rng.bit_generator.state = saved.random_state
            for optimiser, steps in zip(agent.optimisers, saved.optimiser_steps, strict=True):
                optimiser.steps = steps
        except (KeyError, TypeError, ValueError, OverflowError) as error:
            raise HotlapError(f"{self.path}: damaged {KIND}: {error}") from error
        trainer.stats, agent.updates = saved.tally, saved.updates
        if saved.best_note is not None:
            network = agent.actor.with_tanh()
            network.parameters[:] = archive.array("best", np.float32, len(network.parameters))
            model = trainer.model()
            span = archive.array("best_span", np.float32, model.action_size)
            actions = replace(model.actions, span=span)
            trainer.best = replace(model, network=network, actions=actions, note=saved.best_note)
            same = saved.job.recipe.eval_episodes == trainer.job.recipe.eval_episodes
            if not (same and saved.scores_hold):
                stats, improved = trainer.stats, trainer.stats.improved
                stats.ranked_from = len(stats.points)
                point = trainer.evaluate(trainer.best)
                stats.baseline = point if improved is False else None
        if self.buffer_path.exists():
            archive = read_archive(self.buffer_path)
            archive.meta(BUFFER_KIND, BUFFER_VERSION, _BufferMeta)
            width = trainer.buffer.rows.shape[1]
            trainer.buffer.extend(archive.array("rows", np.float32, None, width))
            if trainer.job.recipe.failure_share:
                trainer.failures.extend(archive.array("failures", np.float32, None, width))
        trainer.restart_episodes()
        # A kill in the middle of a write leaves the unfinished file behind.
        for path in (self.path, self.buffer_path):
            for partial in path.parent.glob(f".{glob.escape(path.name)}.*.partial"):
                partial.unlink()


def _arrays(trainer: Trainer) -> dict[str, Array]:
    agent, arrays = trainer.agent, {"actor_average": trainer.average.network.parameters}
    for index, name in enumerate(("actor", "critic_1", "critic_2")):
        arrays[name] = agent.networks[index].parameters
        arrays[f"{name}_target"] = agent.targets[index].parameters
        arrays[f"{name}_adam_mean"] = agent.optimisers[index].mean
        arrays[f"{name}_adam_square"] = agent.optimisers[index].square
    return arrays
