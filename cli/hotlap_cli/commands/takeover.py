"""`hotlap takeover`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from hotlap.errors import HotlapError
from hotlap.latency.budget import Budget
from hotlap.tracks.catalog import load_track
from hotlap.tracks.options import AS_IS, TrackOptions
from hotlap_cli.launch.takeover import TITLES, Takeover, describe
from hotlap_cli.terminal import options, picture_file
from hotlap_cli.terminal.output import require_writable, say
from hotlap_policies.cloning.dataset import load_dataset
from hotlap_policies.drivers import model_file, racing_model
from hotlap_policies.drivers.spec import DriverSpec


def takeover(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model file, mlp or td3.")],
    demo: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Shadow this demo, and run all stages with no window."),
    ] = None,
    track: Annotated[
        str | None,
        typer.Option(
            "--track",
            metavar="TRACK",
            help=options.TRACK_HELP,
            show_default="the demo's, or chicane",
        ),
    ] = None,
    stage: Annotated[int, typer.Option(min=1, max=3, help="The stage to begin at.")] = 1,
    keep_going: Annotated[
        bool, typer.Option("--keep-going", help="Go on after a stage that it fails.")
    ] = False,
    record: Annotated[
        Path, typer.Option(metavar="DIR", help="Where your lap and your corrections are saved.")
    ] = Path("demos"),
    budget_ms: options.BudgetMs = 10,
    seed: options.Seed = 0,
    picture: picture_file.Picture = None,
    no_picture: picture_file.NoPicture = False,
    as_json: options.Json = False,
    width: options.Width = None,
    scale: options.Scale = None,
    reverse: options.Reverse = False,
    mirror: options.Mirror = False,
) -> None:
    spec = DriverSpec.parse(model).without_budget()
    loaded, setting = racing_model(model_file(spec))
    trajectory = load_dataset([demo], setting).trajectories[0] if demo else None
    if trajectory is None:
        require_writable(record / "demo.npz")
    variant = TrackOptions(width, scale, reverse, mirror)
    course = trajectory.track if trajectory else None
    if course and track is None and variant != AS_IS:
        raise HotlapError("to vary the track, name it with --track")
    if track or course is None:
        course = load_track(track or "chicane", variant)
    default = None if as_json else picture_file.named_after("shadow", spec.name)
    drawing = picture_file.PictureFile(picture, default, off=no_picture)
    session = Takeover(
        spec, loaded, setting, course, Budget(budget_ms), seed, trajectory, record, drawing
    )

    stages = []
    for number in range(stage, len(TITLES) + 1):
        outcome = session.run(number)
        stages.append({"stage": number, "name": TITLES[number], **outcome.model_dump()})
        (say if as_json else print)(describe(number, outcome))
        if not (outcome.passed or keep_going):
            break
    passed = all(one["passed"] for one in stages)
    if as_json:
        print(json.dumps({"passed": passed, "track": course.name, "stages": stages}, indent=2))
    elif passed:
        print(f"{spec.name} has the wheel on {course.name}.")
    if not passed:
        raise typer.Exit(1)
