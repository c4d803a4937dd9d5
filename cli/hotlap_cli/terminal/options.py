"""Options that several commands share."""

from collections.abc import Container
from pathlib import Path
from typing import Annotated, Any

import typer

from hotlap.errors import HotlapError
from hotlap.setting import DEFAULT_SETTING, Setting
from hotlap.toml_file import read_toml

DRIVER_HELP = (
    "rules, keyboard, mlp, td3, planner, a model file, file.py:NAME, ws://... or http://..."
)
TRACK_HELP = "oval, meadow, chicane, hairpins, eight, random:SEED, hard:SEED or a file."
_TRACK_PANEL = "Track variants"

DriverArgument = Annotated[str, typer.Argument(metavar="DRIVER", help=DRIVER_HELP)]
TrackOption = Annotated[str, typer.Option("--track", metavar="TRACK", help=TRACK_HELP)]
TracksOption = Annotated[
    list[str] | None,
    typer.Option(
        "--track",
        metavar="TRACK",
        help=f"{TRACK_HELP} Also a folder. May be repeated.",
        show_default="the shipped tracks",
    ),
]
Width = Annotated[
    float | None,
    typer.Option(
        help="Metres from wall to wall, in place of the track's own.", rich_help_panel=_TRACK_PANEL
    ),
]
Scale = Annotated[
    float | None,
    typer.Option(help="Multiply every length by this.", rich_help_panel=_TRACK_PANEL),
]
Reverse = Annotated[
    bool, typer.Option("--reverse", help="Drive it the other way.", rich_help_panel=_TRACK_PANEL)
]
Mirror = Annotated[
    bool, typer.Option("--mirror", help="Swap left and right.", rich_help_panel=_TRACK_PANEL)
]
BudgetMs = Annotated[float, typer.Option(help="The latency budget, 1 to 1000 ms.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="Picks the starts.")]
Contact = Annotated[bool, typer.Option("--contact", help="Cars see and hit each other.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
SettingFile = Annotated[
    Path | None,
    typer.Option("--setting", metavar="FILE", help="TOML file with other rays or another car."),
]
Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[
    int, typer.Option(min=0, max=65535, help="The port to listen on; 0 takes a free one.")
]
ApiKey = Annotated[str | None, typer.Option(metavar="KEY", help="Sent to each service named.")]


def in_panel(panel: str | None, text: str, *names: str, **more: Any) -> Any:
    """An option that `--help` shows under that heading."""
    return typer.Option(*names, help=text, rich_help_panel=panel, **more)


def refuse(context: typer.Context, names: Container[str], reason: str) -> None:
    """An option that would do nothing is a mistake, and is not passed over in silence."""
    for option in context.command.params:
        source = context.get_parameter_source(option.name or "")
        if option.name in names and source is not None and source.name == "COMMANDLINE":
            raise HotlapError(f"{option.opts[0]} {reason}")


def numbers(option: str, text: str) -> tuple[float, ...]:
    """Reads a list such as 10,50,100."""
    try:
        return tuple(float(word) for word in text.replace(",", " ").split())
    except ValueError as error:
        message = f"{text!r} is not numbers with commas between them"
        raise typer.BadParameter(message, param_hint=option) from error


def load_setting(path: Path | None) -> Setting:
    return DEFAULT_SETTING if path is None else read_toml(path, Setting)
