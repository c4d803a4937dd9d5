"""`hotlap policy`."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from hotlap.latency.budget import Budget
from hotlap.system.pauses import shorten_pauses
from hotlap.wire.dialling import public_address
from hotlap.wire.hosting import address_of, hosted, listen
from hotlap.wire.policy.addresses import dialler
from hotlap.wire.policy.link import Service
from hotlap_cli.launch.stopping import run_stoppable
from hotlap_cli.terminal import options
from hotlap_cli.terminal.output import say
from hotlap_policies.drivers import load_driver
from hotlap_policies.serving.conformance import check_service
from hotlap_policies.serving.service import Slowness, create_app

_SLOW = "Slow on purpose"


def policy(
    driver: options.DriverArgument,
    host: options.Host = "127.0.0.1",
    port: options.Port = 9000,
    check: Annotated[
        bool,
        typer.Option("--check", help="Instead of serving, test the service at that address."),
    ] = False,
    budget_ms: Annotated[
        float, typer.Option(help="The budget that --check times it against.")
    ] = 10,
    api_key: Annotated[
        str | None,
        typer.Option(
            metavar="KEY", envvar="HOTLAP_API_KEY", help="Required of callers; --check sends it."
        ),
    ] = None,
    certificate: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Serve wss:// with this PEM file of chain and key."),
    ] = None,
    setting_file: options.SettingFile = None,
    delay_ms: Annotated[float, typer.Option(help="Add to each answer.", rich_help_panel=_SLOW)] = 0,
    jitter_ms: Annotated[
        float, typer.Option(help="Add up to this much more, at random.", rich_help_panel=_SLOW)
    ] = 0,
    stall: Annotated[
        float,
        typer.Option(metavar="S", help="Freeze for this many seconds.", rich_help_panel=_SLOW),
    ] = 0,
    stall_every: Annotated[
        float,
        typer.Option(
            metavar="S", help="Seconds from one freeze to the next.", rich_help_panel=_SLOW
        ),
    ] = 10,
) -> None:
    if check:
        _check(driver, budget_ms, api_key, setting_file)
        return

    slowness = Slowness(delay_ms, jitter_ms, stall, stall_every)
    with listen(host, port) as listener:
        loaded = load_driver(driver, options.load_setting(setting_file))
        app = create_app(loaded, slowness if delay_ms or jitter_ms or stall else None, api_key)

        async def run(stop: asyncio.Event) -> None:
            async with hosted(app, listener, certificate):
                shorten_pauses()
                say(
                    f"{loaded.name} is at {'wss' if certificate else 'ws'}://{address_of(listener)}"
                )
                await stop.wait()

        run_stoppable(run)


def _check(url: str, budget_ms: float, api_key: str | None, setting_file: Path | None) -> None:
    service = Service(public_address(url), dialler(url, api_key))
    setting = options.load_setting(setting_file)
    for subject, problem in asyncio.run(check_service(service, Budget(budget_ms), setting)):
        print(f"FAIL {subject}: {problem}" if problem else f"ok   {subject}")
        if problem:
            raise typer.Exit(1)
