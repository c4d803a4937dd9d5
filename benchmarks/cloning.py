"""Does five minutes of scripted keyboard driving give a clone that drives, and how soon?

For each of five seeds it records new demos, times the whole default `hotlap train mlp`, and marks
the clone on the demos' tracks and on one that it has not seen. The demo of that last track only
sets the lap time to beat.
"""

from pathlib import Path
from time import perf_counter

from benchmarks.inputs import Inputs
from hotlap.tracks.catalog import load_track
from hotlap_cli.terminal.output import fixed, print_table
from hotlap_policies.cloning.recording import record
from hotlap_policies.drivers import load_driver
from support.processes import hotlap_json

SEEDS = range(1, 6)
DEMO_TRACKS = ("meadow", "chicane", "hairpins")
UNSEEN_TRACK = "eight"
SECONDS = 100  # on each track


def one_seed(seed: int, folder: Path) -> list[object]:
    demos, unseen, model = folder / "demos", folder / "unseen", folder / "clone.npz"
    for track in (*DEMO_TRACKS, UNSEEN_TRACK):
        demo = record(load_driver("keyboard"), load_track(track), SECONDS, seed)
        demo.save_in(unseen if track == UNSEEN_TRACK else demos)
    if seed == SEEDS[0]:  # fills the compiler's cache, and matplotlib's
        hotlap_json("train", "mlp", demos, "--out", model, "--epochs", 1)

    began = perf_counter()
    training = hotlap_json("train", "mlp", demos, "--out", model, "--seed", seed)
    seconds = perf_counter() - began
    marked = hotlap_json("eval", model, "--demos", demos, "--demos", unseen, "--seed", seed)
    tracks = {track["name"]: track for track in marked["tracks"]}
    return [
        seed,
        fixed(seconds, 1),
        len(training["epochs"]),
        *(
            f"{t['finished']}/{t['starts']} {t['lateral']:.1%} {fixed(t['lap_ratio'])}"
            for t in map(tracks.get, (*DEMO_TRACKS, UNSEEN_TRACK))
        ),
        # A pace that could not be judged does not count as met.
        "met"
        if all(t["marks"]["passed"] and t["marks"]["keeps_pace"] for t in tracks.values())
        else "MISSED",
    ]


def run(inputs: Inputs) -> None:
    print_table(
        "Clones of scripted demos: finishes, offset, lap ratio",
        ["seed", "s", "epochs", *DEMO_TRACKS, f"{UNSEEN_TRACK} (unseen)", "<marks"],
        [one_seed(seed, inputs.scratch / str(seed)) for seed in SEEDS],
    )
