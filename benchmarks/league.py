"""A class's league, from the command to the standings: forty models, every circuit, three seeds.

The models are the two shipped ones with their weights shaken, so some are quick and some crash.
"""

from dataclasses import replace
from time import perf_counter

import numpy as np

from benchmarks.inputs import Inputs
from hotlap_policies.drivers import PRETRAINED
from hotlap_policies.drivers.spec import SHIPPED_MODELS
from hotlap_policies.network.model import load_model
from support.processes import running

MODELS, SEEDS = 40, 3
MOST_SHAKE = 0.1  # the spread of the factor on each weight


def run(inputs: Inputs) -> None:
    rng, entries, out = np.random.default_rng(0), inputs.scratch / "entries", inputs.scratch / "out"
    for number in range(MODELS):
        model = load_model(PRETRAINED / f"{SHIPPED_MODELS[number % 2]}.npz")
        network = model.network.copy()
        network.parameters *= rng.normal(1, MOST_SHAKE * number / MODELS, len(network.parameters))
        replace(model, network=network).save(entries / f"student-{number:02}.npz")

    began = perf_counter()
    with running(
        "league", entries, "--seeds", SEEDS, "--out", out, *inputs.track_options
    ) as league:
        assert league.process.wait() == 0, league.stderr
    seconds = perf_counter() - began
    print(f"League of {MODELS} models, {len(inputs.specs)} tracks, {SEEDS} seeds: {seconds:.0f} s")
