"""`hotlap eval`."""

import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from hotlap.errors import HotlapError
from hotlap.files.archive import write_atomically
from hotlap.latency.budget import Budget
from hotlap.race.plan import distinct
from hotlap.tracks.catalog import SHIPPED, load_tracks
from hotlap.tracks.options import AS_IS, TrackOptions
from hotlap_cli.terminal import evaluation, options, picture_file
from hotlap_cli.terminal.options import in_panel
from hotlap_cli.terminal.output import prints_to_stderr, progress_line, require_writable, say
from hotlap_policies.cloning.dataset import demo_files, load_dataset
from hotlap_policies.drivers import load_driver, model_file
from hotlap_policies.drivers.spec import MODEL_SUFFIXES, DriverSpec
from hotlap_policies.evaluation import comparison
from hotlap_policies.evaluation.assessment import Assessment
from hotlap_policies.evaluation.delays import Delays
from hotlap_policies.evaluation.losses import IdealLap
from hotlap_policies.evaluation.marks import mark
from hotlap_policies.evaluation.runs import Trial
from hotlap_policies.network.model import load_model
from hotlap_policies.td3.box_task import play

MAX_BUDGETS = 32
MAX_DRIVERS = 200
EXIT_GATE = 3
_LATENCY, _GATE, _FILES = "Latency", "Exit with 3 unless, on each track", "Files to write"
_OF_OTHER_ENVS = {"drivers", "env", "episodes", "seed", "as_json", "no_picture"}


def evaluate(
    context: typer.Context,
    drivers: Annotated[
        list[str],
        typer.Argument(metavar="DRIVER...", help=f"{options.DRIVER_HELP} Also a folder of models."),
    ],
    tracks: options.TracksOption = None,
    starts: Annotated[int, typer.Option(help="Random standing starts on each track.")] = 10,
    laps: Annotated[
        int, typer.Option(help="From each start. The first and the later ones are reported apart.")
    ] = 1,
    budget_ms: Annotated[
        str,
        typer.Option(metavar="MS", help="The latency budget, or several, as in 10,50,100,200."),
    ] = "10",
    miss_rate: Annotated[
        float, typer.Option(help="Share of the answers to throw away at random, such as 0.05.")
    ] = 0,
    lockstep: Annotated[
        bool, in_panel(_LATENCY, "Score the driving alone, however late it answers.", "--lockstep")
    ] = False,
    delay_ms: Annotated[
        float | None, in_panel(_LATENCY, "Take each answer to come after this long.")
    ] = None,
    jitter_ms: Annotated[
        float | None, in_panel(_LATENCY, "And up to this much later, at random.")
    ] = None,
    latencies: Annotated[
        Path | None,
        in_panel(_LATENCY, "Take latencies from this output of loadtest --json.", metavar="FILE"),
    ] = None,
    min_finished: Annotated[
        float | None,
        in_panel(_GATE, "The least share of starts to finish.", metavar="SHARE", min=0, max=1),
    ] = None,
    max_lap_ratio: Annotated[
        float | None, in_panel(_GATE, "The most for a lap over the ideal lap.", metavar="R", min=0)
    ] = None,
    csv: Annotated[
        Path | None, in_panel(_FILES, "A row for each driver, budget and track.", metavar="FILE")
    ] = None,
    html: Annotated[
        Path | None, in_panel(_FILES, "A report of where time is lost.", metavar="FILE")
    ] = None,
    save_failure: Annotated[
        Path | None, in_panel(_FILES, "A replay of a run that failed.", metavar="FILE")
    ] = None,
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
        if len(drivers) > 1:
            raise HotlapError("--env takes one model")
        model = model_file(DriverSpec.parse(drivers[0]).without_budget())
        _play(model, env, episodes, seed, as_json)
        return
    options.refuse(context, ("episodes",), "is for --env; laps are counted by --starts")

    specs, setting = _specs(drivers, api_key), options.load_setting(setting_file)
    budgets = _budgets(budget_ms, specs)
    delays = _delays(context, delay_ms, jitter_ms, latencies)
    usual = Trial(starts, seed, budgets[0], miss_rate, setting, delays=delays, laps=laps)
    for path in filter(None, (csv, html, save_failure)):
        require_writable(path)
    data = load_dataset(demo_files(demos), setting) if demos else None
    variant = TrackOptions(width, scale, reverse, mirror)
    courses = data.tracks if data and not tracks and variant == AS_IS else []
    ideals = [
        IdealLap.of(one, setting.car) for one in courses or load_tracks(tracks or SHIPPED, variant)
    ]

    results, failure = [], None
    with prints_to_stderr(), progress_line() as show:
        loaded = [load_driver(spec, setting) for spec in specs]
        names = distinct(driver.name for driver in loaded)
        default = None if as_json or html else picture_file.named_after("eval", *names[:3])
        drawing = picture_file.PictureFile(picture, default, off=no_picture)
        for spec, driver, name in zip(specs, loaded, names, strict=True):
            timed, own = spec.is_foreign and not lockstep and delays is None, []
            for budget in [Budget(spec.budget_ms)] if spec.budget_ms else budgets:
                show(f"{name} under {budget.ms:g} ms")
                trial, marker = (
                    replace(usual, budget=budget, timed=timed),
                    data.mark if data else mark,
                )
                keep = save_failure is not None and failure is None
                one = Assessment.of(
                    replace(driver, name=name), trial, ideals, marker, keep_verdicts=keep
                )
                failure = failure or one.failure_replay()
                own.append(replace(one, verdicts=None))
            results.append(own)

    everyone = [one for own in results for one in own]
    if as_json:
        print(json.dumps(comparison.as_json(results), indent=2), flush=True)
    else:
        evaluation.print_assessments(results)
    for remark in comparison.remarks(results):
        (say if as_json else print)(remark)
    sys.stdout.flush()
    if csv:
        write_atomically(csv, comparison.as_csv(everyone))
    if html:
        write_atomically(html, comparison.as_html(results, ideals))
    if save_failure and failure:
        failure.save(save_failure)
        say(f"A failure on {failure.result.track}: hotlap replay {save_failure}")
    elif save_failure:
        say("No run failed, so there is no replay.")
    drawing.save(lambda: evaluation.picture(results, ideals))
    if shortfalls := [
        line for one in everyone for line in one.shortfalls(min_finished, max_lap_ratio)
    ]:
        say("\n".join(shortfalls))
        raise typer.Exit(EXIT_GATE)


def _specs(drivers: list[str], api_key: str | None) -> list[DriverSpec]:
    specs = []
    for spec in (DriverSpec.parse(text, api_key=api_key) for text in drivers):
        if spec.file is None or not spec.file.is_dir():
            specs.append(spec)
        elif files := sorted(
            f for f in spec.file.glob("[!.]*") if f.suffix.lower() in MODEL_SUFFIXES
        ):
            specs += [replace(DriverSpec.parse(str(f)), budget_ms=spec.budget_ms) for f in files]
        else:
            raise HotlapError(f"{spec.file} holds no .npz or .onnx model")
    if len(specs) > MAX_DRIVERS:
        raise HotlapError(f"an evaluation takes {MAX_DRIVERS} drivers; a league takes more")
    return specs


def _budgets(text: str, specs: list[DriverSpec]) -> list[Budget]:
    asked_ms = dict.fromkeys(options.numbers("--budget-ms", text))
    if not 1 <= len(asked_ms) <= MAX_BUDGETS:
        raise HotlapError(f"--budget-ms takes 1 to {MAX_BUDGETS} budgets")
    for spec in specs:
        if spec.budget_ms and len(asked_ms) > 1:
            raise HotlapError(
                f"{spec.name} has its own budget; drop that, or the list in --budget-ms"
            )
    return [Budget(ms) for ms in asked_ms]


def _delays(
    context: typer.Context, delay_ms: float | None, jitter_ms: float | None, file: Path | None
) -> Delays | None:
    if file is None and delay_ms is None and jitter_ms is None:
        return None
    options.refuse(context, ("lockstep",), "judges no latency, and one was given")
    if file is None:
        return Delays.even(delay_ms or 0, jitter_ms or 0)
    options.refuse(context, ("delay_ms", "jitter_ms"), "does not go with --latencies")
    return Delays.of_load_test(file)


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
