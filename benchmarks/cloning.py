"""Does five minutes of scripted keyboard driving give a clone that drives, and how soon?

    python benchmarks/cloning.py [FOLDER OF CIRCUITS] [--json] [--train="OPTIONS"]

For each of five seeds it records new demos, times the whole default `hotlap train mlp`, and marks
the clone on the demos' tracks and on one that it has not seen. The demo of that last track only
sets the lap time to beat. Then the shipped `mlp` drives the circuits, if any are given.
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from hotlap.tracks.catalog import load_track
from hotlap_cli.output import figure, print_table, say
from hotlap_policies.cloning.recording import record
from hotlap_policies.drivers import load_driver

SEEDS = range(1, 6)
DEMO_TRACKS = ("meadow", "chicane", "hairpins")
UNSEEN_TRACK = "eight"
SECONDS = 100  # on each track
TARGET_S = 20
TARGET_FINISHED = 0.95


def hotlap(*arguments: object) -> dict:
    command = [sys.executable, "-P", "-m", "hotlap_cli", *map(str, arguments), "--json"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return json.loads(done.stdout)


def cpu_of_children() -> float:
    """Always 0 on Windows."""
    return os.times().children_user + os.times().children_system


def one_seed(seed: int, folder: Path, options: list[str]) -> dict:
    demos, unseen, model = folder / "demos", folder / "unseen", folder / "clone.npz"
    for track in (*DEMO_TRACKS, UNSEEN_TRACK):
        demo = record(load_driver("keyboard"), load_track(track), SECONDS, seed)
        demo.save_in(unseen if track == UNSEEN_TRACK else demos)
    if seed == SEEDS[0]:  # fills the compiler's cache, and matplotlib's
        hotlap("train", "mlp", demos, "--out", model, "--epochs", 1)

    began, cpu_before = time.perf_counter(), cpu_of_children()
    training = hotlap("train", "mlp", demos, "--out", model, "--seed", seed, *options)
    seconds, cpu_s = time.perf_counter() - began, cpu_of_children() - cpu_before
    tracks = hotlap("eval", model, "--demos", demos, "--demos", unseen, "--seed", seed)["tracks"]
    return {
        "seed": seed,
        "seconds": seconds,
        "cpu_s": cpu_s,
        "epochs": len(training["epochs"]),
        "tracks": tracks,
        # A pace that could not be judged does not count as met.
        "meets_marks": all(all(track["marks"].values()) for track in tracks),
    }


def print_seeds(seeds: list[dict]) -> None:
    names = [track["name"] for track in seeds[0]["tracks"]]
    print_table(
        f"Clones of scripted demos: finished, offset, lap ratio. {UNSEEN_TRACK} is unseen.",
        ["seed", "s", "CPU s", "epochs", *names, "<marks"],
        (
            [
                one["seed"],
                figure(one["seconds"], 1),
                figure(one["cpu_s"], 1),
                one["epochs"],
                *(
                    f"{t['finished']}/{t['starts']} {t['lateral']:.1%} {figure(t['lap_ratio'])}"
                    for t in one["tracks"]
                ),
                "met" if one["meets_marks"] else "MISSED",
            ]
            for one in seeds
        ),
    )
    met, slowest = sum(one["meets_marks"] for one in seeds), max(one["seconds"] for one in seeds)
    print(f"{met} of {len(seeds)} seeds meet all marks. Slowest: {slowest:.1f} s, of {TARGET_S}.\n")


def print_circuits(tracks: list[dict]) -> None:
    print_table(
        "The shipped mlp",
        ["<circuit", "finished", "lap s", "offset"],
        (
            [t["name"], f"{t['finished']}/{t['starts']}", figure(t["lap_s"]), f"{t['lateral']:.1%}"]
            for t in tracks
        ),
    )
    finished, starts = (sum(track[key] for track in tracks) for key in ("finished", "starts"))
    print(f"{finished} of {starts} starts finish; the target is {TARGET_FINISHED:.0%}.")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("circuits", nargs="?", type=Path)
    parser.add_argument("--train", default="", help="more options, to see what they change")
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()

    circuits = None
    if arguments.circuits:
        circuits = hotlap("eval", "mlp", "--track", arguments.circuits)["tracks"]
    seeds = []
    for seed in SEEDS:
        say(f"seed {seed}")
        with tempfile.TemporaryDirectory() as folder:
            seeds.append(one_seed(seed, Path(folder), shlex.split(arguments.train)))
    if arguments.json:
        print(json.dumps({"seeds": seeds, "circuits": circuits}, indent=2))
        return
    print_seeds(seeds)
    if circuits:
        print_circuits(circuits)


if __name__ == "__main__":
    main()
