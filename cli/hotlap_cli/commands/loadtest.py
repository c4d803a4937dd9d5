"""`hotlap loadtest`."""

import asyncio
import contextlib
import dataclasses
import json
from pathlib import Path
from typing import Annotated, Literal

import typer

from hotlap.errors import HotlapError
from hotlap.files.archive import write_atomically
from hotlap.latency.budget import Budget
from hotlap.race.plan import distinct
from hotlap.system.pauses import shorten_pauses
from hotlap_cli.launch.services import Services
from hotlap_cli.terminal import options
from hotlap_cli.terminal.output import print_table, progress_line, require_writable, say
from hotlap_policies.drivers.spec import DriverSpec
from hotlap_policies.loadtest import report
from hotlap_policies.loadtest.load import Load
from hotlap_policies.loadtest.trial import try_service

EXIT_TOO_MANY_MISSES, EXIT_NOT_VALID = 3, 4


def loadtest(
    targets: Annotated[
        list[str],
        typer.Argument(metavar="URL|DRIVER...", help="Services to test in turn, and compare."),
    ],
    cars: Annotated[
        int, typer.Option(help="Cars, each at a race's rate; with --find-max, the first guess.")
    ] = 1,
    budget_ms: options.BudgetMs = 10,
    seconds: Annotated[float, typer.Option(help="How long a run lasts.")] = 10,
    arrivals: Annotated[
        Literal["aligned", "staggered", "poisson"],
        typer.Option(help="All at once as a server sends them, evenly spread, or at random."),
    ] = "aligned",
    batch: Annotated[
        bool, typer.Option(help="Share one connection if the service allows it, as a race does.")
    ] = True,
    find_max: Annotated[
        bool, typer.Option("--find-max", help="Search for the most cars that hold the budget.")
    ] = False,
    max_miss_rate: Annotated[
        float | None,
        typer.Option(
            min=0,
            max=1,
            help="It holds up to this share of misses. Exit with 3 if not, or 4 without a verdict.",
            show_default="0.01, and exit with 0",
        ),
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a report with charts.")
    ] = None,
    as_json: options.Json = False,
    seed: Annotated[int, typer.Option(min=0, help="Of the Poisson arrivals.")] = 0,
    api_key: options.ApiKey = None,
    setting_file: options.SettingFile = None,
) -> None:
    setting = options.load_setting(setting_file)
    load = Load(cars, Budget(budget_ms), seconds, arrivals, batch, seed, setting)
    if max_miss_rate is not None:
        load = dataclasses.replace(load, max_miss_rate=max_miss_rate)
    if html is not None:
        require_writable(html)
    specs = [DriverSpec.parse(text, api_key=api_key) for text in targets]
    if any(spec.kind == "human" for spec in specs):
        raise HotlapError("a person cannot be load-tested")
    runs = []
    with contextlib.ExitStack() as stack:
        started = Services(stack, dict(enumerate(specs)), setting)
        services = [started[at] for at in range(len(specs))]
        names, show = distinct(one.name for one in services), stack.enter_context(progress_line())
        shorten_pauses()
        for name, service, spec in zip(names, services, specs, strict=True):
            own = dataclasses.replace(load, budget=Budget(spec.budget_ms or budget_ms))
            runs.append(asyncio.run(try_service(name, service, own, show, search=find_max)))

    summaries = [summary for summary, _ in runs]
    for summary in summaries:
        (say if as_json else print)(report.verdict(summary))
    if as_json:
        everything = {"targets": [summary.model_dump() for summary in summaries]}
        print(json.dumps(summaries[0].model_dump() | everything, indent=2))
    else:
        print_table(f"{summaries[0].seconds:g} s of load", *report.comparison(summaries))
    if html is not None:
        write_atomically(html, report.html_report(runs))
    if max_miss_rate is not None:
        if not all(summary.valid for summary in summaries):
            raise typer.Exit(EXIT_NOT_VALID)
        if not all(summary.holds for summary in summaries):
            raise typer.Exit(EXIT_TOO_MANY_MISSES)
