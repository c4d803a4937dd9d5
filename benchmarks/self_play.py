"""What `--traffic self` changes: one car among three of a rival, over three laps with contact.

The rival is `--rival`, or else the shipped `td3`. The learner starts from the shipped `td3`.
"""

import multiprocessing

from benchmarks.inputs import Inputs
from hotlap.race.plan import Entry, RacePlan
from hotlap.race.result import CarResult
from hotlap.race.rollout import run_offline
from hotlap.tracks.catalog import SHIPPED, load_track
from hotlap_cli.terminal.output import print_table
from hotlap_policies.drivers import load_driver
from support.processes import hotlap_json

SECONDS, LAPS, SEEDS = 120, 3, 4


def raced(driver: str, rival: str, place: int, track: str, seed: int) -> CarResult:
    field = [driver if seat == place else rival for seat in range(4)]
    entries = tuple(Entry(name=f"car {seat}", budget_ms=10) for seat in range(4))
    plan = RacePlan(load_track(track), entries, LAPS, seed, contact=True)
    drivers = {name: load_driver(name) for name in set(field)}
    return run_offline(plan, [drivers[name] for name in field]).result().cars[place]


def run(inputs: Inputs) -> None:
    learner, rival = inputs.scratch / "self.npz", str(inputs.rival or "td3")
    options = "--init", "td3", *["--traffic", "self"] * 3, "--set", "traffic_share=0.7"
    hotlap_json("train", "td3", "--out", learner, "--seconds", SECONDS, *options)
    starts = [(track, seed) for track in SHIPPED for seed in range(SEEDS)]
    rows = []
    with multiprocessing.get_context("spawn").Pool() as pool:
        for name, driver in (("the rival", rival), ("td3", "td3"), ("self-play", str(learner))):
            last, pole = (
                pool.starmap(raced, [(driver, rival, place, *start) for start in starts])
                for place in (3, 0)
            )
            wins = (sum(car.position == 1 for car in cars) for cars in (last, pole))
            gained = sum(4 - car.position for car in last) / len(last)
            touches = (sum(getattr(car, n) for car in last + pole) for n in ("contacts", "crashes"))
            rows.append([name, *wins, f"{gained:.1f}", *touches])
    columns = ["<driver", "wins from last", "pole held", "places gained", "contacts", "crashes"]
    print_table(f"{len(starts)} races from last place, and as many from pole", columns, rows)
