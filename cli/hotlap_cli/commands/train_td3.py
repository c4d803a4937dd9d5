"""`hotlap train td3`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from hotlap.errors import HotlapError
from hotlap_cli.terminal import options, picture_file, td3
from hotlap_cli.terminal.options import in_panel
from hotlap_policies.td3.checkpoint import Checkpoint
from hotlap_policies.td3.job import Job

DEFAULT_OUT = Path("models/racer.npz")
_RACING, _START = "Only for Hotlap-v0", "Where to start from"


def train_td3(
    out: Annotated[
        Path | None,
        in_panel(
            None,
            "The model file. Its log, curve and checkpoint go beside it.",
            metavar="FILE",
            show_default=f"{DEFAULT_OUT}, or racer-2.npz...",
        ),
    ] = None,
    seconds: Annotated[
        float | None, in_panel(None, "How long to train.", show_default="60, or a preset's steps")
    ] = None,
    steps: Annotated[
        int | None, in_panel(None, "How many actions to take. This repeats exactly.")
    ] = None,
    seed: Annotated[int | None, in_panel(None, "Of all that is random.", show_default="0")] = None,
    env: Annotated[
        str | None,
        in_panel(
            None, "A Gymnasium environment with box spaces.", metavar="ID", show_default="Hotlap-v0"
        ),
    ] = None,
    changes: Annotated[
        list[str] | None,
        in_panel(
            None,
            "Change a hyperparameter, as in actor=128,128 or learning_rate=3e-4. May be repeated.",
            "--set",
            metavar="NAME=VALUE",
        ),
    ] = None,
    show_recipe: Annotated[
        bool,
        in_panel(
            None, "Print the hyperparameters that --set can change, and stop.", "--show-recipe"
        ),
    ] = False,
    picture: picture_file.Picture = None,
    no_picture: picture_file.NoPicture = False,
    as_json: options.Json = False,
    resume: Annotated[
        bool, in_panel(_START, "Go on from the checkpoint beside --out.", "--resume")
    ] = False,
    init: Annotated[
        str | None, in_panel(_START, "A model file, mlp or td3, to improve on.", metavar="MODEL")
    ] = None,
    demos: Annotated[
        list[Path] | None,
        in_panel(_START, "Demos to clone and then improve on. May be repeated.", metavar="DEMO"),
    ] = None,
    track: Annotated[
        list[str] | None,
        in_panel(
            _RACING,
            "A track or folder to train and be judged on. May be repeated.",
            "--track",
            metavar="TRACK",
            show_default="generated tracks",
        ),
    ] = None,
    budget_ms: Annotated[
        float | None, in_panel(_RACING, "The latency budget to train for.", show_default="10")
    ] = None,
    traffic: Annotated[
        list[str] | None,
        in_panel(
            _RACING,
            "Cars to start behind: a driver, self for earlier versions of the learner, "
            "or a number of `rules` of falling pace. May be repeated.",
            metavar="DRIVER",
            show_default="none",
        ),
    ] = None,
    setting_file: options.SettingFile = None,
) -> None:
    if init and demos:
        raise HotlapError("start from --init or from --demos, not from both")
    if resume and out is None:
        raise HotlapError("--resume needs the --out of the run to go on with")
    if bad := [change for change in changes or [] if "=" not in change]:
        raise HotlapError(f"--set takes NAME=VALUE, not {bad[0]!r}")
    hyperparameters = dict(change.split("=", 1) for change in changes or [])
    given: dict[str, Any] = {
        "env": env,
        "seed": seed,
        "seconds": seconds,
        "steps": steps,
        "tracks": track and tuple(track),
        "budget_ms": budget_ms,
        "traffic": traffic and tuple(name for name in traffic if name != "0"),
        "setting": setting_file and options.load_setting(setting_file),
    }
    given = {name: value for name, value in given.items() if value is not None}
    checkpoint = Checkpoint(out or picture_file.unused(DEFAULT_OUT))
    job = (
        checkpoint.read().job.continued(given, hyperparameters)
        if resume
        else Job.of(given, hyperparameters)
    )
    if show_recipe:
        td3.show_recipe(job.recipe, as_json)
        return

    td3.require_room(checkpoint, resume)
    drawing = picture_file.PictureFile(
        picture, picture_file.beside(checkpoint.model), off=no_picture
    )
    trainer = td3.train(job, checkpoint, resume=resume, init=init, demos=demos or [])
    td3.conclude(trainer, checkpoint, drawing, as_json)
    if trainer.progress < 1:
        raise typer.Exit(130)
