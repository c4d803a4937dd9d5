"""The `hotlap` command."""

import importlib.metadata
import io
import logging
import os
import pkgutil
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from hotlap.errors import HotlapError
from hotlap.system.open_files import raise_limit

# For each command: its function within `hotlap_cli.commands`, and what `--help` says of it.
COMMANDS = {
    "race": ("race:race", "Race drivers, and print the result."),
    "drive": ("drive:drive", "Drive in a window, alone or against models, and record demos."),
    "serve": ("serve:serve", "Run the server, with a lobby and a race that is always on."),
    "policy": ("policy:policy", "Serve one driver under the policy protocol."),
    "join": ("join:join", "Dial in to a running server, and wait in its lobby as an opponent."),
    "push": ("push:push", "Put a model into a server's garage, where anyone there can race it."),
    "garage": ("garage:garage", "Train and serve people's models for a server that runs apart."),
    "eval": (
        "evaluate:evaluate",
        "Drive laps from several random starts; mark, compare and explain the result.",
    ),
    "takeover": (
        "takeover:takeover",
        "Hand a model the wheel in three stages: shadow, capped throttle, full speed.",
    ),
    "loadtest": (
        "loadtest:loadtest",
        "Put a policy service under the load of many cars, and see whether it holds its budget.",
    ),
    "league": ("league:league", "Race many drivers over many tracks, and write the standings."),
    "replay": (
        "replay:replay",
        "Watch a replay, make a video of it, or check that its result follows from its actions.",
    ),
    "export": ("export:export", "Write one of Hotlap's models as ONNX, for any runtime."),
    "demo record": (
        "demo:record",
        "Record a scripted demo of a program's driving. For your own, see `hotlap drive --record`.",
    ),
    "demo show": ("demo:show", "Report each demo's laps, crashes and steering, and draw its line."),
    "train mlp": (
        "train_mlp:train_mlp",
        "Clone the driving in some demos, and say whether the clone can drive.",
    ),
    "train td3": (
        "train_td3:train_td3",
        "Learn to race by trial and error, or to solve any Gymnasium environment with box spaces.",
    ),
    "track check": ("track:check", "Measure each track, or say why it cannot be driven."),
    "track show": ("track:show", "Draw a track as the cars will meet it, and save the picture."),
}
GROUPS = {
    "demo": "Record and inspect demos.",
    "train": "Train a driver.",
    "track": "Check and draw tracks.",
}


def load_command(path: str) -> Any:
    """Imports it now. A module's `Command`, if it has one, parses its arguments."""
    (target, summary), lone = COMMANDS[path], typer.Typer(add_completion=False)
    function = pkgutil.resolve_name(f"hotlap_cli.commands.{target}")
    parser = getattr(sys.modules[function.__module__], "Command", None)
    lone.command(path.split()[-1], cls=parser, help=summary)(function)
    return typer.main.get_command(lone)


class _Lazy(TyperGroup):
    """Lists stand-ins, so that only the command that is run is imported."""

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        name, command, rest = super().resolve_command(ctx, args)
        path = f"{ctx.info_name} {name}" if ctx.parent else name
        return name, load_command(path) if path in COMMANDS else command, rest


def _show_version(asked: bool) -> None:
    if asked:
        print(f"hotlap {importlib.metadata.version('hotlap')}")
        raise typer.Exit


def _hotlap(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    """Race learned policies against people, under a latency budget that is really enforced."""


def _app() -> typer.Typer:
    common: dict[str, Any] = {"cls": _Lazy, "no_args_is_help": True}
    app = typer.Typer(
        callback=_hotlap, add_completion=False, pretty_exceptions_enable=False, **common
    )
    groups = {name: typer.Typer(help=summary, **common) for name, summary in GROUPS.items()}
    for name, group in groups.items():
        app.add_typer(group, name=name)
    for path, (_, summary) in COMMANDS.items():
        within, _, name = path.rpartition(" ")
        groups.get(within, app).command(name, help=summary)(lambda: None)
    return app


def main() -> None:
    # Our matrices are small, and idle BLAS threads spin on cores that a tick loop needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ["PYTHONSAFEPATH"] = "1"  # or a child would import a user's own random.py
    if isinstance(sys.stdout, io.TextIOWrapper):  # names and JSON, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    raise_limit()
    logging.basicConfig(format="%(message)s")
    for package in ("hotlap", "hotlap_policies"):
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        sys.exit(_app()(prog_name="hotlap", standalone_mode=False))
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(130)
    except Exception as error:
        if isinstance(error, HotlapError):
            message, code = str(error), 1
        elif hasattr(error, "format_message"):  # a usage error, whose class typer keeps private
            message, code = error.format_message(), 2
        else:
            raise
        if message:
            print(f"hotlap: {message}", file=sys.stderr)
        sys.exit(code)
