"""Runs the benchmarks that are named, or else the speed benchmarks. See docs/benchmarks.md."""

import argparse
import importlib
import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks.inputs import Inputs
from hotlap.errors import HotlapError

SPEED = (
    "simulator",
    "serving",
    "lockstep",
    "server",
    "holdups",
    "league",
    "evaluation",
    "start_up",
)
OTHERS = (
    "cloning",
    "likeness",
    "garage",
    "load_testers",
    "td3",
    "shipped",
    "traffic",
    "departures",
    "self_play",
    "planner",
    "results",
    "sb3",
    "page",
    "window",
    "soak",
)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(SPEED + OTHERS))
    parser.add_argument("--circuits", type=Path, help="a folder of tracks; else generated ones")
    parser.add_argument("--racing-lines", type=Path, help="a folder of x,y files, named like them")
    parser.add_argument("--rival", type=Path, help="a model for self_play to race")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - {*SPEED, *OTHERS}:
        parser.error(f"no benchmark is called {min(unknown)}")

    print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}\n")
    for name in arguments.names or SPEED:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["HOTLAP_DATA"] = folder
            inputs = Inputs(
                arguments.circuits, arguments.racing_lines, Path(folder), arguments.rival
            )
            try:
                importlib.import_module(f"benchmarks.{name}").run(inputs)
            except HotlapError as error:
                sys.exit(f"{name}: {error}")
        print(flush=True)


if __name__ == "__main__":
    main()
