"""`hotlap train mlp`."""

import enum
from pathlib import Path
from typing import Annotated

import typer

from hotlap.errors import HotlapError
from hotlap.latency.budget import Budget
from hotlap.tracks.catalog import load_tracks
from hotlap_cli.terminal import cloning, options, picture_file
from hotlap_cli.terminal.options import in_panel
from hotlap_cli.terminal.output import prints_to_stderr
from hotlap_policies.cloning.dataset import demo_files, load_dataset
from hotlap_policies.cloning.driving_test import DrivingTest
from hotlap_policies.cloning.recipe import Recipe
from hotlap_policies.cloning.training import Trainer
from hotlap_policies.drivers import load_driver

DEFAULT_OUT = Path("models/clone.npz")
USUAL = Recipe()
_NETWORK, _ROWS, _DESCENT, _DRIVING = "Network", "Rows", "Descent", "Test drives and teacher"


class Activation(enum.StrEnum):
    relu = "relu"
    leaky_relu = "leaky_relu"


def _listed(numbers: tuple[float, ...]) -> str:
    return ",".join(map(str, numbers))


def train_mlp(
    context: typer.Context,
    demos: Annotated[
        list[Path] | None, typer.Argument(metavar="DEMO...", help="Demo files or folders.")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="The model file.", show_default=f"{DEFAULT_OUT}, or clone-2.npz..."
        ),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same model.")] = 0,
    check_gradients: Annotated[
        bool,
        typer.Option(
            "--check-gradients",
            help="First compare backpropagation with central differences. Needs no demos.",
        ),
    ] = False,
    picture: picture_file.Picture = None,
    no_picture: picture_file.NoPicture = False,
    as_json: options.Json = False,
    setting_file: options.SettingFile = None,
    hidden: Annotated[
        str, in_panel(_NETWORK, "Units in each hidden layer.", metavar="N,N")
    ] = _listed(USUAL.hidden),
    activation: Annotated[Activation, in_panel(_NETWORK, "Of the hidden units.")] = Activation.relu,
    log_rays: Annotated[
        bool, in_panel(_NETWORK, "Show it the logarithm of each distance.")
    ] = USUAL.log_rays,
    min_throttle: Annotated[
        float | None,
        in_panel(_NETWORK, "Its lowest throttle.", show_default="0 if the demos brake, else 0.4"),
    ] = None,
    smoothing: Annotated[
        float, in_panel(_NETWORK, "Share of the previous steering kept each tick.")
    ] = USUAL.smoothing,
    reaction_ms: Annotated[
        float | None,
        in_panel(
            _ROWS, "Pair each state with the action this much later.", show_default="measured"
        ),
    ] = None,
    steer_weight: Annotated[
        float, in_panel(_ROWS, "A steering error counts 1 + this x |steer| times.")
    ] = USUAL.steer_weight,
    bucket_edges: Annotated[
        str, in_panel(_ROWS, "Of |steer|, for resampling; 'none' for none.", metavar="X,X")
    ] = _listed(USUAL.bucket_edges),
    mirror: Annotated[bool, in_panel(_ROWS, "Learn each row's mirror image too.")] = USUAL.mirror,
    scramble: Annotated[
        float, in_panel(_ROWS, "Share of rows shown another row's previous steering.")
    ] = USUAL.scramble,
    recovery: Annotated[
        float, in_panel(_ROWS, "Share of rows that show the way back to the demos' line.")
    ] = USUAL.recovery,
    validation_share: Annotated[
        float, in_panel(_ROWS, "Share of the rows to keep back, in whole laps.")
    ] = USUAL.validation_share,
    hold_out: Annotated[
        str, in_panel(_ROWS, "A track to keep back whole, or auto, or none.", metavar="NAME")
    ] = "auto",
    learning_rate: Annotated[float, in_panel(_DESCENT, "Adam's.")] = USUAL.learning_rate,
    batch: Annotated[
        int | None,
        in_panel(_DESCENT, "Rows in a step.", show_default="64, or 32 under 20,000 rows"),
    ] = None,
    clip: Annotated[float, in_panel(_DESCENT, "The gradient's greatest length.")] = USUAL.clip,
    epochs: Annotated[int, in_panel(_DESCENT, "At most this many.")] = USUAL.epochs,
    patience: Annotated[
        int, in_panel(_DESCENT, "Stop after this many epochs without a gain.")
    ] = USUAL.patience,
    drive_every: Annotated[
        int, in_panel(_DRIVING, "Epochs between test drives.")
    ] = USUAL.drive_every,
    match_pace: Annotated[
        bool, in_panel(_DRIVING, "Scale its speed until it takes as long as the demos do.")
    ] = USUAL.match_pace,
    track: Annotated[
        list[str] | None,
        in_panel(_DRIVING, "One that it must drive, besides the demos'. May be repeated."),
    ] = None,
    budget_ms: Annotated[float, in_panel(_DRIVING, "The latency budget of test drives.")] = 10,
    teacher: Annotated[
        str | None,
        in_panel(_DRIVING, "Then let this driver correct the clone (DAgger).", metavar="DRIVER"),
    ] = None,
    rounds: Annotated[int, in_panel(_DRIVING, "Rounds with the teacher.")] = USUAL.rounds,
) -> None:
    given = {name: context.params[name] for name in Recipe.model_fields}
    edges = "" if bucket_edges == "none" else bucket_edges
    given |= {"activation": activation.value, "bucket_edges": edges}
    recipe = USUAL.changed(given, lambda name: "--" + name.replace("_", "-"))
    if check_gradients:
        cloning.check_gradients(recipe, options.load_setting(setting_file), as_json and not demos)
        if not demos:
            return
    if not demos:
        raise HotlapError("name some demos, as in `hotlap train mlp demos/`")

    out = out or picture_file.unused(DEFAULT_OUT)
    cloning.require_replaceable(out)
    drawing = picture_file.PictureFile(picture, picture_file.beside(out), off=no_picture)
    setting = options.load_setting(setting_file) if setting_file else None
    data = load_dataset(demo_files(demos, but=out), setting)
    driving_test = DrivingTest.of(data, load_tracks(track or []), Budget(budget_ms))
    with prints_to_stderr():
        coach = None if teacher is None else load_driver(teacher, data.setting)
        trainer = Trainer(data, recipe, driving_test, coach)
        finished = cloning.train(trainer, out)
    cloning.conclude(trainer, out, drawing, as_json)
    if not finished:
        raise typer.Exit(130)
