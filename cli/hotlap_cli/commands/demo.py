"""`hotlap demo record` and `hotlap demo show`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
import typer

from hotlap.errors import HotlapError
from hotlap.files.demo import load_demo
from hotlap.latency.budget import Budget
from hotlap.setting import TICK_RATE
from hotlap.tracks.catalog import load_track
from hotlap.tracks.options import TrackOptions
from hotlap_cli.terminal import options, picture_file
from hotlap_cli.terminal.output import fixed, print_table, prints_to_stderr, require_writable, say
from hotlap_policies.cloning import recording
from hotlap_policies.cloning.dataset import SteeringMix, Trajectory, demo_files, load_dataset
from hotlap_policies.drivers import load_driver
from hotlap_policies.drivers.spec import DriverSpec

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def record(
    driver: options.DriverArgument,
    track: options.TrackOption = "meadow",
    seconds: Annotated[float, typer.Option(help="How long to drive, in the race's time.")] = 100,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="The demo file. In a folder, it is named by track and number.",
            show_default="demos/",
        ),
    ] = None,
    seed: options.Seed = 0,
    budget_ms: options.BudgetMs = 10,
    as_json: options.Json = False,
    setting_file: options.SettingFile = None,
    width: options.Width = None,
    scale: options.Scale = None,
    reverse: options.Reverse = False,
    mirror: options.Mirror = False,
) -> None:
    spec, setting = DriverSpec.parse(driver), options.load_setting(setting_file)
    if spec.kind == "human":
        raise HotlapError("to record your own driving, run `hotlap drive --record demos`")
    out = out or Path("demos")
    is_folder = out.is_dir() or not (out.suffix or out.exists())
    require_writable(out / "demo.npz" if is_folder else out)
    if not is_folder and out.exists() and out.stat().st_size:
        _require_replaceable(out)
    course = load_track(track, TrackOptions(width, scale, reverse, mirror))
    budget = Budget(spec.budget_ms or budget_ms)
    with prints_to_stderr():
        loaded = load_driver(spec, setting)
        demo = recording.record(loaded, course, seconds, seed, budget, setting)
    if is_folder:
        out = demo.save_in(out)
    else:
        demo.save(out)
    _print([Trajectory(str(out), demo.s, demo.a, demo)], as_json)


def show(
    demos: Annotated[list[Path], typer.Argument(metavar="DEMO...", help="Files or folders.")],
    picture: picture_file.Picture = None,
    no_picture: picture_file.NoPicture = False,
    as_json: options.Json = False,
    setting_file: options.SettingFile = None,
) -> None:
    setting = options.load_setting(setting_file) if setting_file else None
    files = demo_files(demos)
    name = files[0].stem if len(files) == 1 else "demos"
    default = None if as_json else picture_file.named_after(name)
    drawing = picture_file.PictureFile(picture, default, off=no_picture)
    # One at a time: to be looked at, demos need not share a setting.
    datasets = [load_dataset([file], setting) for file in files]
    trajectories = [data.trajectories[0] for data in datasets]
    _print(trajectories, as_json)

    def draw() -> "Figure":
        from hotlap_policies.cloning.pictures import demos_picture  # noqa: PLC0415

        return demos_picture(trajectories, max(data.setting.car.top_speed_mps for data in datasets))

    drawing.save(draw)


def _require_replaceable(out: Path) -> None:
    """A program's demo can be recorded again. Nothing else is replaced."""
    try:
        source = load_demo(out).label.source
    except HotlapError as error:
        raise HotlapError(f"--out would replace something that is no demo: {error}") from error
    if source == "human":
        raise HotlapError(f"--out would replace {out}, which a person drove")


def _facts(trajectory: Trajectory) -> dict[str, Any]:
    label = trajectory.demo.label if trajectory.demo else None
    return {
        "file": trajectory.name,
        "track": label and label.tape.track,
        "driver": label and label.driver,
        "source": label and label.source,
        "correction": trajectory.is_correction,
        "rows": len(trajectory.states),
        "seconds": len(trajectory.states) / TICK_RATE,
        "laps_s": label and label.laps_s,
        "crashes": label and label.crashes,
        "steering": SteeringMix.of(trajectory.actions).model_dump(),
    }


def _print(trajectories: list[Trajectory], as_json: bool) -> None:
    demos = [_facts(trajectory) for trajectory in trajectories]
    if as_json:
        print(json.dumps({"demos": demos}, indent=2))
        return
    print_table(
        f"{sum(demo['seconds'] for demo in demos):.0f} s of driving",
        [
            "<file",
            "<driven by",
            "s",
            "laps",
            "best s",
            "crashes",
            "straight, medium,\nfull steering",
        ],
        (
            [
                demo["file"],
                demo["source"] and demo["source"] + ", correcting" * demo["correction"],
                fixed(demo["seconds"], 0),
                None if demo["laps_s"] is None else len(demo["laps_s"]),
                fixed(min(demo["laps_s"] or [], default=None)),
                demo["crashes"],
                " ".join(f"{share:4.0%}" for share in demo["steering"].values()),
            ]
            for demo in demos
        ),
    )
    if warning := SteeringMix.of(np.concatenate([one.actions for one in trajectories])).warning:
        say(warning)
