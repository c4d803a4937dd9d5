"""`hotlap serve`."""

import contextlib
import os
from pathlib import Path
from typing import Annotated

import typer

from hotlap_cli.terminal import options
from hotlap_cli.terminal.output import open_page, say


def serve(
    drivers: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[DRIVER]...",
            help=f"Opponents to start beside the file's services: {options.DRIVER_HELP}",
            show_default="rules mlp td3, if there is no file",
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
    """Run the server, with a lobby and a race that is always on."""
    from hotlap.toml_file import read_toml
    from hotlap.tracks.catalog import load_tracks
    from hotlap.wire.hosting import listen
    from hotlap_cli.launch.services import SHIPPED_FIELD, Field
    from hotlap_server.admission.access import LOOPBACK, Access, network_address
    from hotlap_server.config import ServerConfig

    config = read_toml(config_file, ServerConfig) if config_file else ServerConfig()
    courses = load_tracks(tracks or config.track_specs(config_file))
    if host not in (None, *LOOPBACK, "0.0.0.0", "::"):  # the last two are a container's inside
        lan_address = lan_address or host
    lan = lan or bool(lan_address)

    with contextlib.ExitStack() as stack:
        listener = stack.enter_context(listen(host or ("0.0.0.0" if lan else "127.0.0.1"), port))
        field = Field(stack, drivers or (() if config_file else SHIPPED_FIELD), config.setting)

        import asyncio

        from hotlap.errors import HotlapError
        from hotlap_cli.launch import server as local_server
        from hotlap_cli.launch.stopping import run_stoppable, until
        from hotlap_server.lobby.lobby import Lobby
        from hotlap_server.match.runtime import Runtime
        from hotlap_server.match.seats import configured_services, new_token

        lobby = Lobby(config, courses, Runtime(local_server.open_results(config), served=True))
        lobby.resimulation.start()
        local_server.compile_physics(courses, config.setting)
        started = [service for service in field.services() if service is not None]
        if len(started) < len(field.entrants):
            raise HotlapError("people take their seats from the page; leave out 'human'")
        services = local_server.named_apart([*configured_services(config), *started])
        lobby.services |= {service.name: service for service in services}

        token = os.environ.get("HOTLAP_OPERATOR_TOKEN") or new_token()
        access = Access(operator_token=token)
        if lan:
            bound = listener.getsockname()[1]
            access = Access.for_network(lan_address or network_address(), bound, token)

        async def run(stop: asyncio.Event) -> None:
            async with local_server.serving(lobby, listener, access) as server:
                say(f"Hotlap is at {server}")
                if access.invite_url:
                    say(f"Others on the network reach it at {access.invite_url}")
                if "HOTLAP_OPERATOR_TOKEN" not in os.environ:
                    say(f"The operator's token is {token}")
                if show:
                    open_page(str(server))
                restarts = [process.keep_alive() for process in field.processes.values()]
                await until(stop, lobby.keep_a_race_on(), lobby.watch_services(), *restarts)
                await stop.wait()  # with no services, there is no race to keep on

        run_stoppable(run)
