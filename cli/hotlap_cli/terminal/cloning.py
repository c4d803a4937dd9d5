"""What `hotlap train mlp` shows: before training, during it and after it."""

import json
import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from hotlap.errors import HotlapError
from hotlap.setting import Setting
from hotlap_cli.terminal.marks import describe_likeness, marks_legend, print_marks
from hotlap_cli.terminal.output import print_table, require_writable, say
from hotlap_cli.terminal.picture_file import PictureFile
from hotlap_policies.cloning import loss
from hotlap_policies.cloning.dataset import SteeringMix
from hotlap_policies.cloning.diagnosis import TrainingReport, examine
from hotlap_policies.cloning.recipe import Recipe
from hotlap_policies.cloning.training import Trainer, gradient_gaps
from hotlap_policies.network.model import load_model

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def require_replaceable(out: Path) -> None:
    """A slip of the tab key must not cost anyone a demo."""
    require_writable(out)
    if out.exists() and out.stat().st_size:
        try:
            load_model(out)
        except HotlapError as error:
            raise HotlapError(f"--out would replace something that is no model: {error}") from error


def check_gradients(recipe: Recipe, setting: Setting, as_json: bool) -> None:
    gaps = gradient_gaps(recipe, setting.state_size)
    worst = max(gaps.values())
    if as_json:
        print(json.dumps({"gaps": gaps, "passed": worst <= loss.TOLERANCE}, indent=2))
    for name, gap in gaps.items():
        say(f"{name:>10}: worst relative gap {gap:.1e}")
    if not worst <= loss.TOLERANCE:
        raise HotlapError(f"backpropagation is off by {worst:.1e}, over {loss.TOLERANCE:g}")
    say("All gradients agree with central differences to 1e-6.")


def train(trainer: Trainer, out: Path) -> bool:
    """False if Ctrl-C cut the run short."""
    _introduce(trainer)
    console = Console(stderr=True)
    columns = BarColumn(20), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    try:
        with Progress(
            *columns, console=console, transient=True, disable=not sys.stderr.isatty()
        ) as bar:
            task = bar.add_task("", total=trainer.most_epochs)
            for epoch in trainer.run_saving(out):
                line = (
                    f"epoch {epoch.number:3}: loss {epoch.training_loss:.4f}, "
                    f"validation {epoch.validation_loss:.4f}"
                )
                bar.update(task, advance=1, description=line)
                if epoch.failed_runs is not None:
                    line += f", {epoch.failed_runs}/{trainer.driving_test.runs} test drives fail"
                    line += f"; {describe_likeness(epoch.likeness)}" if epoch.likeness else ""
                    say(line + ", taught" * bool(epoch.round) + ", saved" * epoch.is_best)
    except KeyboardInterrupt:
        if trainer.best is None:
            raise
        say(f"Stopped. {out} holds the best so far, from epoch {trainer.best.epoch}.")
        return False
    return True


def conclude(trainer: Trainer, out: Path, drawing: PictureFile, as_json: bool) -> None:
    summary, runs = examine(trainer)
    if as_json:
        print(json.dumps({"model": str(out), **summary.model_dump()}, indent=2))
    else:
        _print_report(summary, out)

    def draw() -> "Figure":
        from hotlap_policies.cloning.pictures import training_picture  # noqa: PLC0415

        return training_picture(out.stem, summary, runs)

    drawing.save(draw)


def _introduce(trainer: Trainer) -> None:
    data, split = trainer.data, trainer.split
    mix = SteeringMix.of(data.actions)
    tracks = ", ".join(track.name for track in data.tracks)
    say(f"{len(data.states):,} rows: {data.summary}{f' on {tracks}' if tracks else ''}.")
    say(f"Steering: {mix.straight:.0%} straight, {mix.medium:.0%} medium, {mix.full:.0%} full.")
    if mix.warning:
        say(mix.warning)
    times = ", ".join(f"{ms} ms ({name})" for name, ms in trainer.reaction_ms.items())
    say(f"Reaction time: {times}. Each state is paired with the action that long after it.")
    other = f", and all of {split.other_track.name}" if split.other_track else ""
    say(f"Kept back for validation: {split.laps.sum():,} rows in whole {split.by}{other}.")
    if trainer.recipe.mirror and trainer.coding.mirror is None:
        say("No row is mirrored: the driver keeps to one side, or the rays are not symmetric.")


def _print_report(summary: TrainingReport, out: Path) -> None:
    print_table(
        "Each layer's outputs",
        ["layer", "units", "dead", "mean", "spread"],
        (
            [number, layer.units, layer.dead, f"{layer.mean:.2f}", f"{layer.spread:.2f}"]
            for number, layer in enumerate(summary.layers, 1)
        ),
    )
    unseen = summary.unseen
    rows = [unseen.model_copy(update={"name": f"{unseen.name} (unseen)"})] if unseen else []
    print_marks(f"{out}, from epoch {summary.best_epoch}", summary.tracks + rows)
    print(marks_legend(), end="\n\n")
    if summary.can_drive:
        print(f"It can drive. Race it: hotlap race human {shlex.quote(str(out))}")
        if unseen and not unseen.marks.passed:
            print(f"It fails on {unseen.name}, which it has not seen. Demos on more tracks help.")
    else:
        print("It cannot drive yet.", *summary.faults, sep="\n  ")
        print("Likely causes:", *summary.causes, sep="\n  ")
    sys.stdout.flush()
