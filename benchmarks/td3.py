"""A minute of `hotlap train td3`: on circuits it never saw, and on one that it is given."""

from time import perf_counter

import numpy as np

from benchmarks.inputs import Inputs
from benchmarks.laps import laps_of
from hotlap_cli.terminal.output import print_table
from hotlap_policies.drivers import load_driver
from support.processes import hotlap_json

SEEDS = range(1, 6)
SECONDS = 60


def run(inputs: Inputs) -> None:
    rows = []
    for seed in SEEDS:
        model, began = inputs.scratch / f"{seed}.npz", perf_counter()
        told = hotlap_json("train", "td3", "--out", model, "--seconds", SECONDS, "--seed", seed)
        wall_s, laps = perf_counter() - began, laps_of(load_driver(str(model)), inputs)
        rows.append([wall_s, told["updates"], 100 * laps.finished, laps.ratio])
    print_table(
        f"TD3 after --seconds {SECONDS}",
        ["<seed", "whole command, s", "updates", "finishes, %", "lap ratio"],
        (
            [name, f"{row[0]:.0f}", f"{row[1]:,.0f}", f"{row[2]:.1f}", f"{row[3]:.3f}"]
            for name, row in zip([*SEEDS, "median"], [*rows, np.median(rows, axis=0)], strict=True)
        ),
    )
    tuned = inputs.scratch / "tuned.npz"
    options = "--init", "td3", "--track", inputs.specs[-1], "--seconds", SECONDS
    hotlap_json("train", "td3", "--out", tuned, *options)
    for name in "td3", str(tuned):
        laps = laps_of(load_driver(name), inputs)
        print(
            f"{'td3' if name == 'td3' else 'After a minute there'} on {inputs.tracks[-1].name}: "
            f"{np.isfinite(laps.ratios[-1]).mean():.0%} finish, lap ratio {laps.medians[-1]:.3f}"
        )
