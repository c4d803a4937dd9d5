"""`hotlap eval`."""

import json
from typing import Annotated

import typer

from hotlap_cli import options
from hotlap_cli.output import figure, print_table, prints_to_stderr


def evaluate(
    driver: options.DriverArgument,
    tracks: options.TracksOption = None,
    starts: Annotated[int, typer.Option(help="Random standing starts on each track.")] = 10,
    budget_ms: options.BudgetMs = 10,
    seed: options.Seed = 0,
    as_json: options.Json = False,
    setting_file: options.SettingFile = None,
    width: options.Width = None,
    scale: options.Scale = None,
    reverse: options.Reverse = False,
    mirror: options.Mirror = False,
) -> None:
    """Drive one lap from each of several random starts, in this process."""
    from hotlap.budget import Budget
    from hotlap.tracks.catalog import SHIPPED, load_tracks
    from hotlap.tracks.options import TrackOptions
    from hotlap_cli.field import Entrant
    from hotlap_policies import evaluation
    from hotlap_policies.drivers import load_driver

    entrant, setting = Entrant.parse(driver), options.load_setting(setting_file)
    trial = evaluation.Trial(starts, seed, Budget(entrant.budget_ms or budget_ms), setting=setting)
    courses = load_tracks(tracks or SHIPPED, TrackOptions(width, scale, reverse, mirror))
    with prints_to_stderr():
        loaded = load_driver(entrant.driver, setting)
        reports = [evaluation.report(runs) for runs in evaluation.evaluate(loaded, courses, trial)]
    if as_json:
        print(json.dumps({"tracks": [report.model_dump() for report in reports]}, indent=2))
        return
    print_table(
        f"{loaded.name} under {trial.budget.ms:g} ms",
        ["<track", "finished", "median lap s", "lateral"],
        (
            [r.name, f"{r.finished}/{r.starts}", figure(r.lap_s), f"{r.lateral:.0%}"]
            for r in reports
        ),
    )
