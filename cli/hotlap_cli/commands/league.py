"""`hotlap league`."""

import functools
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Annotated

import typer

from hotlap.errors import HotlapError
from hotlap.latency.budget import Budget
from hotlap.tracks.catalog import SHIPPED, load_tracks
from hotlap_cli.launch.service_process import isolated
from hotlap_cli.terminal import options
from hotlap_cli.terminal.output import print_table, progress_line, require_writable, say
from hotlap_policies.league import heat, scrutiny, tables, workers
from hotlap_policies.league.draw import SMALL_HEAT, League
from hotlap_policies.league.entries import read_entries
from hotlap_policies.league.season import Runner, run_season
from hotlap_policies.league.standings import standings


def league(
    entries: Annotated[
        Path, typer.Argument(help="A folder or zip of models, or a TOML list of drivers.")
    ],
    tracks: options.TracksOption = None,
    seeds: Annotated[int, typer.Option(help="Starts on each track.")] = 3,
    out: Annotated[
        Path,
        typer.Option(
            metavar="DIR", help="For standings and replays. An unfinished league there resumes."
        ),
    ] = Path("league"),
    laps: Annotated[int, typer.Option(help="Laps of a heat.")] = 1,
    budget_ms: options.BudgetMs = 10,
    contact: options.Contact = False,
    crash_penalty: Annotated[
        float, typer.Option(metavar="S", min=0, max=3600, help="Seconds added for each crash.")
    ] = 0,
    live: Annotated[
        bool, typer.Option("--live", help="Race in real time, and judge lateness.")
    ] = False,
    run_python: Annotated[
        bool, typer.Option("--run-python", help="Run the folder's .py files, with your own rights.")
    ] = False,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=61, help="Cores to use.", show_default="all")
    ] = None,
    ray: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster.")
    ] = None,
    as_json: options.Json = False,
    setting_file: options.SettingFile = None,
) -> None:
    if live and ray:
        raise HotlapError("--live needs one machine to itself; leave out --ray")
    require_writable(out / "standings.csv")
    setting, cores = options.load_setting(setting_file), jobs or min(os.cpu_count() or 1, 61)
    courses, budget = tuple(load_tracks(tracks or SHIPPED)), Budget(budget_ms)
    found = read_entries(
        entries, out, run_python=run_python, left_out=lambda why: say(f"Left out {why}")
    )
    try_entry = functools.partial(scrutiny.try_entry, setting=setting, isolate=isolated)
    with ThreadPoolExecutor(cores) as pool:
        competitors = scrutiny.flag_copies(list(pool.map(try_entry, found)), setting)
    for competitor in competitors:
        if competitor.problem:
            say(f"{competitor.name} cannot race: {competitor.problem}")
    if all(competitor.problem for competitor in competitors):
        raise HotlapError("no entry can race")

    # Live, each entry has a core to itself; the server's own share is small.
    live_cars = min(max(cores, 2), SMALL_HEAT) if live else None
    plan = League(competitors, courses, seeds, laps, budget, contact, live_cars, setting)
    run_heat = functools.partial(heat.run_heat, isolate=isolated)
    runner: Runner = functools.partial(workers.on_cores, run_heat, cores=cores)
    if ray:
        runner = functools.partial(workers.on_ray, run_heat, address=ray)
    elif live:
        from hotlap_cli.launch.heats import run_live  # noqa: PLC0415 - it loads the server

        runner = functools.partial(run_live, budget=budget)
    with progress_line() as show:
        results = run_season(
            plan, out, runner, lambda done, total: show(f"{done} of {total} heats")
        )

    table = standings(plan, results, crash_penalty)
    tables.write_tables(out, plan, table, results, crash_penalty)
    if as_json:
        print(json.dumps({"standings": [standing.model_dump() for standing in table]}, indent=2))
    else:
        print_table(f"Standings after heat {len(results)}", tables.COLUMNS, tables.rows(table))
    say(f"Standings, heats and replays are in {out}")
