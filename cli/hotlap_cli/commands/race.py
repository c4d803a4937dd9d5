"""`hotlap race`."""

import asyncio
import contextlib
from pathlib import Path
from typing import Annotated

import typer

from hotlap.errors import HotlapError
from hotlap.latency.budget import Budget
from hotlap.tracks.catalog import load_track
from hotlap.tracks.options import TrackOptions
from hotlap.wire.hosting import listen
from hotlap_cli.launch.match import Car, LocalMatch, assemble, hosting
from hotlap_cli.launch.services import SHIPPED_FIELD
from hotlap_cli.launch.stopping import run_stoppable, until
from hotlap_cli.terminal import options
from hotlap_cli.terminal.output import open_page, require_writable, say
from hotlap_cli.terminal.race import follow
from hotlap_cli.terminal.result import print_result
from hotlap_policies.drivers.spec import DriverSpec
from hotlap_server.lobby.lobby import SERVER_STOPPED
from hotlap_server.match.match import Conditions

DEMO_S, RESULT_S = 3.0, 0.5


def race(
    drivers: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[DRIVER]...",
            help=f"{options.DRIVER_HELP}, or human. DRIVER@50ms has its own budget.",
            show_default="rules mlp td3",
        ),
    ] = None,
    track: options.TrackOption = "chicane",
    laps: Annotated[int, typer.Option(help="How many laps.")] = 2,
    budget_ms: options.BudgetMs = 10,
    seed: options.Seed = 0,
    time_limit: Annotated[
        float | None, typer.Option(metavar="S", help="End after this many seconds of race time.")
    ] = None,
    contact: options.Contact = False,
    lockstep: Annotated[
        bool, typer.Option("--lockstep", help="Judge no lateness, and run as fast as possible.")
    ] = False,
    headless: Annotated[bool, typer.Option("--headless", help="Do not open the page.")] = False,
    replay: Annotated[Path | None, typer.Option(metavar="FILE", help="Save the replay.")] = None,
    as_json: options.Json = False,
    port: options.Port = 0,
    api_key: options.ApiKey = None,
    setting_file: options.SettingFile = None,
    width: options.Width = None,
    scale: options.Scale = None,
    reverse: options.Reverse = False,
    mirror: options.Mirror = False,
) -> None:
    setting, budget = options.load_setting(setting_file), Budget(budget_ms)
    course = load_track(track, TrackOptions(width, scale, reverse, mirror))
    if replay is not None:
        require_writable(replay)

    conditions = Conditions(course, setting, laps, seed, time_limit, contact, lockstep)
    cars = [Car.of(DriverSpec.parse(text, api_key=api_key)) for text in drivers or SHIPPED_FIELD]

    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(listen("127.0.0.1", port))
        local = LocalMatch(conditions, cars, budget)
        match = assemble(stack, local)

        async def run(stop: asyncio.Event) -> bool:
            async with hosting(match, local, listener) as (lobby, links):
                if match.people:
                    lobby.resimulation.start()  # for their demos
                for link in links:
                    say(f"{'Drive' if link.token else 'Watch'} at {link}")
                if not headless:
                    open_page(str(links[0]))
                await until(stop, follow(match))
                match.stop(SERVER_STOPPED)
                # The server ends with this race, so a page must first fetch what was recorded.
                if any(person.recorder.ticks and person.connected for person in match.people):
                    await asyncio.sleep(DEMO_S)
                    await lobby.resimulation.idle()
                elif not (headless or stop.is_set()):
                    await asyncio.sleep(RESULT_S)
            return stop.is_set()

        interrupted = run_stoppable(run)

    if match.replay is not None:
        result = match.replay.result
        print(result.model_dump_json(indent=2)) if as_json else print_result(result)
        if replay is not None:
            match.replay.save(replay)
    if interrupted:
        raise KeyboardInterrupt
    if match.replay is None:
        raise HotlapError(f"the race did not start: {match.ended_because}")
