"""The shipped `td3` from the back of the grid, behind three `rules`: three laps with contact."""

import multiprocessing

from benchmarks.inputs import Inputs
from hotlap.race.plan import Entry, RacePlan
from hotlap.race.result import CarResult
from hotlap.race.rollout import run_offline
from hotlap.tracks.catalog import SHIPPED, load_track
from hotlap_cli.terminal.output import print_table
from hotlap_policies.drivers import load_driver

FIELD = ("rules", "rules", "rules", "td3")
LAPS = 3


def last_car(track: str, seed: int) -> CarResult:
    entries = tuple(Entry(name=name, budget_ms=10) for name in FIELD)
    plan = RacePlan(load_track(track), entries, LAPS, seed, contact=True)
    return run_offline(plan, [load_driver(name) for name in FIELD]).result().cars[-1]


def run(inputs: Inputs) -> None:
    rows = []
    with multiprocessing.get_context("spawn").Pool() as pool:
        for name, tracks, seeds in (("circuits", inputs.specs, 2), ("shipped tracks", SHIPPED, 4)):
            cars = pool.starmap(last_car, [(one, seed) for one in tracks for seed in range(seeds)])
            wins = sum(car.position == 1 for car in cars)
            touches = sum(car.contacts for car in cars), sum(car.crashes for car in cars)
            rows.append([name, len(cars), wins, f"{wins / len(cars):.0%}", *touches])
    print_table("td3 in traffic", ["<where", "races", "wins", "share", "contacts", "crashes"], rows)
