"""What `--traffic self` changes: one car among three of a rival, over three laps with contact.

The rival is `--rival`, or else the shipped `td3`. The learner starts from the shipped `td3`, and
its last actor races, whether or not the run would have kept it.
"""

import contextlib
import multiprocessing

from benchmarks.inputs import Inputs
from hotlap.race.plan import Entry, RacePlan
from hotlap.race.result import CarResult
from hotlap.race.rollout import run_offline
from hotlap.tracks.catalog import SHIPPED, load_track
from hotlap_cli.terminal.output import print_table
from hotlap_policies.drivers import PRETRAINED, load_driver
from hotlap_policies.network.model import Model, load_model
from hotlap_policies.td3.imitation import start_from
from hotlap_policies.td3.job import Job
from hotlap_policies.td3.training import Trainer, make_task

STEPS, LAPS, SEEDS = 6_000_000, 3, 4


def raced(driver: str, rival: str, place: int, track: str, seed: int) -> CarResult:
    field = [driver if seat == place else rival for seat in range(4)]
    entries = tuple(Entry(name=f"car {seat}", budget_ms=10) for seat in range(4))
    plan = RacePlan(load_track(track), entries, LAPS, seed, contact=True)
    drivers = {name: load_driver(name) for name in set(field)}
    return run_offline(plan, [drivers[name] for name in field]).result().cars[place]


def self_played() -> Model:
    job = Job.of(
        {"steps": STEPS, "traffic": ("self",) * 3}, {"traffic_share": 0.7, "evaluations": 1}
    )
    with contextlib.closing(make_task(job)) as task:
        trainer = Trainer(job, task)
        start_from(trainer, load_model(PRETRAINED / "td3.npz"), "td3")
        for _ in trainer.run():
            pass
        return trainer.model()


def run(inputs: Inputs) -> None:
    learner, rival = inputs.scratch / "self.npz", str(inputs.rival or "td3")
    self_played().save(learner)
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
