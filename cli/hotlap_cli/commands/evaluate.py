"""`hotlap eval`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hotlap.errors import HotlapError
from hotlap.latency.budget import Budget
from hotlap.tracks.catalog import SHIPPED, load_tracks
from hotlap.tracks.options import AS_IS, TrackOptions
from hotlap_cli.terminal import options, picture_file
from hotlap_cli.terminal.marks import marks_legend, print_marks
from hotlap_cli.terminal.output import prints_to_stderr, say
from hotlap_policies.cloning.dataset import demo_files, load_dataset
from hotlap_policies.drivers import load_driver, model_file
from hotlap_policies.drivers.spec import DriverSpec
from hotlap_policies.evaluation import laps
from hotlap_policies.evaluation.marks import mark
from hotlap_policies.evaluation.runs import Trial
from hotlap_policies.network.model import load_model
from hotlap_policies.td3.box_task import play

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_BUDGETS = 32
_OF_OTHER_ENVS = {"driver", "env", "episodes", "seed", "as_json", "no_picture"}


def evaluate(
    context: typer.Context,
    driver: options.DriverArgument,
    tracks: options.TracksOption = None,
    starts: Annotated[int, typer.Option(help="Random standing starts on each track.")] = 10,
    budget_ms: Annotated[
        str,
        typer.Option(metavar="MS", help="The latency budget, or several, as in 10,50,100,200."),
    ] = "10",
    miss_rate: Annotated[
        float, typer.Option(help="Share of the answers to throw away at random, such as 0.05.")
    ] = 0,
    demos: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="DEMO",
            help="Demo files or folders, whose lap times set the third mark. May be repeated. "
            "Without --track, their tracks are driven.",
        ),
    ] = None,
    env: Annotated[
        str | None,
        typer.Option(
            metavar="ID", help="Score a model file on this Gymnasium environment instead."
        ),
    ] = None,
    episodes: Annotated[
        int, typer.Option(min=1, max=100_000, help="With --env: how many, seeded from --seed up.")
    ] = 100,
    seed: options.Seed = 0,
    picture: picture_file.Picture = None,
    no_picture: picture_file.NoPicture = False,
    as_json: options.Json = False,
    api_key: options.ApiKey = None,
    setting_file: options.SettingFile = None,
    width: options.Width = None,
    scale: options.Scale = None,
    reverse: options.Reverse = False,
    mirror: options.Mirror = False,
) -> None:
    if env is not None:
        options.refuse(
            context, context.params.keys() - _OF_OTHER_ENVS, "is for laps, not for --env"
        )
        _play(model_file(DriverSpec.parse(driver).without_budget()), env, episodes, seed, as_json)
        return
    options.refuse(context, ("episodes",), "is for --env; laps are counted by --starts")

    spec, setting = DriverSpec.parse(driver, api_key=api_key), options.load_setting(setting_file)
    asked_ms = options.numbers("--budget-ms", budget_ms)
    if not 1 <= len(asked_ms) <= MAX_BUDGETS:
        raise HotlapError(f"--budget-ms takes 1 to {MAX_BUDGETS} budgets")
    if spec.budget_ms and len(asked_ms) > 1:
        raise HotlapError(f"{driver} has its own budget; drop that, or the list in --budget-ms")
    budgets_ms = [spec.budget_ms] if spec.budget_ms else list(dict.fromkeys(asked_ms))
    trials = [Trial(starts, seed, Budget(ms), miss_rate, setting) for ms in budgets_ms]
    data = load_dataset(demo_files(demos), setting) if demos else None
    variant = TrackOptions(width, scale, reverse, mirror)
    courses = data.tracks if data and not tracks and variant == AS_IS else []
    courses = courses or load_tracks(tracks or SHIPPED, variant)

    with prints_to_stderr():
        loaded = load_driver(spec, setting)
        default = None if as_json else picture_file.named_after("eval", loaded.name)
        drawing = picture_file.PictureFile(picture, default, off=no_picture)
        runs = [laps.evaluate(loaded, courses, trial) for trial in trials]
    reports = [[data.mark(one) if data else mark(one) for one in each] for each in runs]

    missing = f", missing {miss_rate * 100:g}% of its turns" if miss_rate else ""
    titles = [f"{loaded.name} under {ms:g} ms{missing}" for ms in budgets_ms]
    if as_json:
        budgets = [
            {"budget_ms": ms, "tracks": [one.model_dump() for one in each]}
            for ms, each in zip(budgets_ms, reports, strict=True)
        ]
        result = {"driver": loaded.name, "miss_rate": miss_rate, **budgets[0], "budgets": budgets}
        print(json.dumps(result, indent=2))
    else:
        for title, each in zip(titles, reports, strict=True):
            print_marks(title, each)
        print(marks_legend(), flush=True)
    if not miss_rate and (misses := sum(one.misses for one in reports[0])):
        say(f"{misses} answers of {loaded.name} were not finite, and were not applied.")

    def draw() -> "Figure":
        from hotlap_policies.evaluation.pictures import latency_picture, runs_picture  # noqa: PLC0415

        if len(trials) > 1:
            return latency_picture(f"{loaded.name} against latency{missing}", budgets_ms, reports)
        return runs_picture(titles[0], runs[0])

    drawing.save(draw)


def _play(path: Path, env: str, episodes: int, seed: int, as_json: bool) -> None:
    with prints_to_stderr():
        played = play(load_model(path), env, episodes, seed)
    if as_json:
        statistics = played.model_dump(include={"mean", "best", "median_length", "smoothness"})
        print(
            json.dumps(
                {"env": env, "episodes": episodes, "std": played.spread, **statistics}, indent=2
            )
        )
    else:
        print(f"{path} on {env}, {episodes} episodes: {played}")
