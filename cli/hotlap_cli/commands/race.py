"""`hotlap race`."""

import contextlib
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from hotlap_cli.terminal import options
from hotlap_cli.terminal.output import fixed, open_page, print_table, require_writable, say

if TYPE_CHECKING:
    from hotlap.race.result import RaceResult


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
    """Race drivers, and print the result."""
    from hotlap.errors import HotlapError
    from hotlap.latency.budget import Budget
    from hotlap.tracks.catalog import load_track
    from hotlap.tracks.options import TrackOptions
    from hotlap_cli.launch.services import SHIPPED_FIELD, Field

    setting, budget = options.load_setting(setting_file), Budget(budget_ms)
    course = load_track(track, TrackOptions(width, scale, reverse, mirror))
    if replay is not None:
        require_writable(replay)

    with contextlib.ExitStack() as stack:
        field = Field(stack, drivers or SHIPPED_FIELD, setting, lockstep=lockstep)

        # The slow imports come now, while the services load.
        import asyncio

        from hotlap.wire.hosting import listen
        from hotlap_cli.launch import match as local_race
        from hotlap_cli.launch import server as local_server
        from hotlap_cli.launch.stopping import run_stoppable, until
        from hotlap_server.config import ServerConfig
        from hotlap_server.lobby.lobby import Lobby
        from hotlap_server.match.match import Conditions, Match
        from hotlap_server.match.runtime import Runtime

        listener = stack.enter_context(listen("127.0.0.1", port))
        config = ServerConfig(budget_ms=budget.ms, setting=setting)
        lobby = Lobby(config, [course], Runtime(local_server.results_if_possible(config)))
        local_server.compile_physics([course], setting)
        conditions = Conditions(course, setting, laps, seed, time_limit, contact, lockstep)
        match = Match(conditions, local_race.seats_for(field.services(api_key), budget.ms))

        async def run(stop: asyncio.Event) -> bool:
            async with local_server.serving(lobby, listener) as server:
                if match.people:
                    lobby.resimulation.start()  # for their demos
                lobby.open(match)
                links = local_race.links(server, match)
                for link in links:
                    say(f"{'Drive' if link.token else 'Watch'} at {link}")
                if not headless:
                    open_page(str(links[0]))
                await until(stop, local_race.follow(match))
                if not headless and not stop.is_set():
                    # For the page to be sent the result, and to fetch what was recorded.
                    await asyncio.sleep(5 if any(p.recorder.ticks for p in match.people) else 0.5)
                    await until(stop, lobby.resimulation.idle())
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
        raise HotlapError("the race did not start")


def print_result(result: "RaceResult") -> None:
    cars = sorted(result.cars, key=lambda car: car.position)
    print_table(
        f"{result.track}, {result.laps} lap{'s' * (result.laps > 1)}",
        ["", "<driver", "time s", "best lap", "crashes", "budget", "p50 ms", "p99 ms", "misses"],
        (
            [
                car.position,
                car.name,
                fixed(car.time_s, 3) if car.time_s else f"{car.status} at {car.distance_m:.0f} m",
                fixed(min(car.laps_s, default=None), 3),
                car.crashes,
                car.budget_ms and f"{car.budget_ms:g} ms",
                fixed(car.latency_ms.p50),
                fixed(car.latency_ms.p99),
                f"{car.misses}/{car.requests}" if car.budget_ms else None,
            ]
            for car in cars
        ),
    )
    for car in cars:
        if car.problem:
            print(f"{car.name} last missed because {car.problem}")
        if car.unverified:
            fate = "counted" if result.unverified_applied else "were neither applied nor misses"
            print(f"{car.name}: {car.unverified} answers could not be timed, and {fate}")
    print(f"{result.ticks} ticks, {result.overruns} overruns, state hash {result.state_hash}")
