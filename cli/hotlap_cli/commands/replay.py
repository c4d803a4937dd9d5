"""`hotlap replay`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from hotlap.files.replay import load_replay
from hotlap_cli.terminal import options
from hotlap_cli.terminal.result import print_result


def replay(
    file: Annotated[Path, typer.Argument(help="A replay, from `race --replay` or the page.")],
    verify: Annotated[
        bool, typer.Option("--verify", help="Simulate it again and compare, instead of watching.")
    ] = False,
    as_json: options.Json = False,
    headless: Annotated[bool, typer.Option("--headless", help="Do not open the page.")] = False,
    port: options.Port = 0,
) -> None:
    loaded = load_replay(file)
    if verify:
        loaded.verify()
    if as_json:
        print(json.dumps(loaded.result.model_dump(mode="json") | {"verified": verify}, indent=2))
    elif verify:
        print_result(loaded.result)
        print("The replay verifies.")
    else:
        from hotlap_cli.launch.replay import watch  # noqa: PLC0415 - it loads the server

        watch(loaded, port, headless=headless)
