"""`hotlap join`."""

from typing import Annotated

import typer

from hotlap.system.pauses import shorten_pauses
from hotlap.wire.address import Address
from hotlap.wire.guest import stay
from hotlap_cli.launch.stopping import run_stoppable, until
from hotlap_cli.terminal import options
from hotlap_policies.drivers import load_driver


def join(
    url: Annotated[str, typer.Argument(help="The server, such as http://127.0.0.1:8000.")],
    driver: options.DriverArgument,
    name: Annotated[
        str | None, typer.Option(help="Its name in the lobby.", show_default="the driver's")
    ] = None,
    setting_file: options.SettingFile = None,
) -> None:
    server, loaded = Address.parse(url), load_driver(driver, options.load_setting(setting_file))
    shorten_pauses()
    run_stoppable(lambda stop: until(stop, stay(server, loaded, name or loaded.name)))
