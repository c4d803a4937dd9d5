"""`hotlap serve`."""

import asyncio
import contextlib
import os
from collections.abc import Callable, Coroutine
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from hotlap.errors import HotlapError
from hotlap.race.plan import distinct
from hotlap.system.open_files import require_sockets
from hotlap.toml_file import read_toml
from hotlap.tracks.catalog import load_tracks
from hotlap.wire.hosting import listen
from hotlap_cli.launch.garage import KEY_VARIABLE, start_garage
from hotlap_cli.launch.server import open_results, serving
from hotlap_cli.launch.services import SHIPPED_FIELD, Services
from hotlap_cli.launch.stopping import run_stoppable, until
from hotlap_cli.terminal import options
from hotlap_cli.terminal.output import open_page, say
from hotlap_policies.drivers.spec import DriverSpec
from hotlap_server.admission.access import LOOPBACK, Access, network_address
from hotlap_server.admission.tokens import new_token
from hotlap_server.config import ServerConfig
from hotlap_server.garage.link import GarageLink
from hotlap_server.lobby.lobby import Lobby
from hotlap_server.match.runtime import Runtime
from hotlap_server.party.parties import Parties
from hotlap_server.warm_up import compile_physics

NETWORK_SOCKETS = 900  # its limits on viewers, replays and guests, and its own connections
OPPONENTS = (*SHIPPED_FIELD, "planner")


def serve(
    drivers: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[DRIVER]...",
            help=f"Opponents to start beside the file's services: {options.DRIVER_HELP}",
            show_default=f"{' '.join(OPPONENTS)}, if there is no file",
        ),
    ] = None,
    config_file: Annotated[
        Path | None,
        typer.Option("--config", metavar="FILE", help="TOML file of services, tracks and more."),
    ] = None,
    tracks: options.TracksOption = None,
    host: Annotated[
        str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")
    ] = None,
    port: options.Port = 8000,
    lan: Annotated[bool, typer.Option("--lan", help="Open it to the local network.")] = False,
    lan_address: Annotated[
        str | None,
        typer.Option(
            envvar="HOTLAP_LAN", help="Like --lan, with this name or number in invitations."
        ),
    ] = None,
    show: Annotated[bool, typer.Option("--open", help="Open the page.")] = False,
) -> None:
    config = read_toml(config_file, ServerConfig) if config_file else ServerConfig()
    courses = load_tracks(tracks or config.track_specs(config_file))
    if host not in (None, *LOOPBACK, "0.0.0.0", "::"):  # the last two are a container's inside
        lan_address = lan_address or host
    if lan := lan or bool(lan_address):
        require_sockets(NETWORK_SOCKETS, "a server for a network")
    specs = [DriverSpec.parse(text) for text in drivers or (() if config_file else OPPONENTS)]
    if any(spec.kind == "human" for spec in specs):
        raise HotlapError("people take their seats from the page; leave out 'human'")

    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(listen(host or ("0.0.0.0" if lan else "127.0.0.1"), port))
        started = Services(stack, dict(enumerate(specs)), config.setting)
        lobby = Lobby(config, courses, Runtime(open_results(config), served=True))
        lobby.resimulation.start()
        garage, upkeep = _garage(stack, lobby)
        compile_physics(courses, config.setting)
        own = [replace(started[at], budget_ms=spec.budget_ms) for at, spec in enumerate(specs)]
        services = config.dialled_services() + own
        for name, service in zip(distinct(one.name for one in services), services, strict=True):
            lobby.services[name] = replace(service, name=name)

        given_token = os.environ.get("HOTLAP_OPERATOR_TOKEN", "").strip()
        token = given_token or new_token()
        access = Access(operator_token=token)
        if lan:
            bound = listener.getsockname()[1]
            access = Access.for_network(lan_address or network_address(), bound, token)

        async def run(stop: asyncio.Event) -> None:
            async with serving(Parties(lobby), listener, access, garage=garage) as server:
                say(f"Hotlap is at {server}")
                if access.invite_url:
                    say(f"Others on the network reach it at {access.invite_url}")
                if not given_token:
                    say(f"The operator's token is {token}")
                if show:
                    open_page(str(server))
                restarts = [process.keep_alive() for process in started.processes.values()]
                restarts += [task() for task in upkeep]
                await until(stop, lobby.keep_a_race_on(), lobby.watch_services(), *restarts)
                await stop.wait()  # with no services, there is no race to keep on

        run_stoppable(run)


def _garage(
    stack: contextlib.ExitStack, lobby: Lobby
) -> tuple[GarageLink | None, list[Callable[[], Coroutine[Any, Any, None]]]]:
    """The link to it, and what must run for as long as the server does."""
    choice = lobby.config.garage
    if isinstance(choice, str):
        link = GarageLink(lobby, lambda: choice, os.environ.get(KEY_VARIABLE))
        return link, [link.watch]
    if not choice:
        return None, []
    address, keep_alive = start_garage(stack, key := new_token())
    link = GarageLink(lobby, address, key)
    return link, [link.watch, keep_alive]
