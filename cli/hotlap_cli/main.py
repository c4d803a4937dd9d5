"""The `hotlap` command."""

import io
import logging
import os
import sys

import typer

from hotlap_cli.commands import (
    demo,
    drive,
    evaluate,
    join,
    league,
    loadtest,
    policy,
    race,
    replay,
    serve,
    takeover,
    track,
    train_mlp,
    train_td3,
)

app = typer.Typer(
    help="Race learned policies against people, under a latency budget that is really enforced.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
train = typer.Typer(help="Train a driver.", no_args_is_help=True)

app.command("race")(race.race)
app.command("drive", cls=drive.DriveCommand)(drive.drive)
app.command("serve")(serve.serve)
app.command("policy")(policy.policy)
app.command("join")(join.join)
app.add_typer(demo.app, name="demo")
app.add_typer(train, name="train")
train.command("mlp")(train_mlp.train_mlp)
train.command("td3")(train_td3.train_td3)
app.add_typer(track.app, name="track")
app.command("eval")(evaluate.evaluate)
app.command("takeover")(takeover.takeover)
app.command("loadtest")(loadtest.loadtest)
app.command("league")(league.league)
app.command("replay")(replay.replay)


def main() -> None:
    # Our matrices are small, and idle BLAS threads spin on cores that a tick loop needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ["PYTHONSAFEPATH"] = "1"  # or a child would import a user's own random.py
    if isinstance(sys.stdout, io.TextIOWrapper):  # names and JSON, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    logging.basicConfig(format="%(message)s")
    for package in ("hotlap", "hotlap_policies"):
        logging.getLogger(package).setLevel(logging.INFO)
    try:
        sys.exit(app(prog_name="hotlap", standalone_mode=False))
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(130)
    except Exception as error:
        from hotlap.errors import HotlapError

        if isinstance(error, HotlapError):
            message, code = str(error), 1
        elif hasattr(error, "format_message"):  # a usage error, whose class typer keeps private
            message, code = error.format_message(), 2
        else:
            raise
        if message:
            print(f"hotlap: {message}", file=sys.stderr)
        sys.exit(code)
