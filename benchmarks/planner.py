"""The planner beside `td3`: its flying laps, races in which it should not be worse, and its turns.

It also draws the two pictures of docs/planner.md, on a shipped track, into the current folder.
"""

import multiprocessing
from time import thread_time

import numpy as np
from matplotlib.figure import Figure

from benchmarks.inputs import Inputs
from hotlap.latency.budget import Budget
from hotlap.physics.simulator import Simulator
from hotlap.physics.starts import seeded_start
from hotlap.policy import Driver
from hotlap.race.plan import Entry, RacePlan
from hotlap.race.result import CarResult
from hotlap.race.rollout import rollout, run_offline
from hotlap.race.rules import Race
from hotlap.setting import DEFAULT_SETTING
from hotlap.tracks.catalog import SHIPPED, load_track, load_tracks
from hotlap_cli.terminal.output import print_table
from hotlap_policies.drivers import load_driver
from hotlap_policies.evaluation.ideal import reference_lap_s
from hotlap_policies.evaluation.laps import evaluate
from hotlap_policies.evaluation.runs import Trial
from hotlap_policies.evaluation.turns import Turns
from hotlap_policies.planner.driver import Planner

DRIVERS = ("planner", "td3")
FIELD = ("td3", "mlp", "rules")
CONDITIONS = {  # budget, miss rate, cars ahead
    "5% misses": (10, 0.05, ()),
    "50 ms": (50, 0, ()),
    "contact, from behind td3, mlp and rules": (10, 0, FIELD),
}
BUDGETS_MS = (10, 25, 50, 100, 150, 200, 300)


def race(name: str, track: str, condition: str = "", laps: int = 3) -> CarResult:
    budget_ms, miss_rate, ahead = CONDITIONS.get(condition, (10, 0, ()))
    entries = tuple(Entry(name=one, budget_ms=budget_ms) for one in (*ahead, name))
    plan = RacePlan(load_track(track), entries, laps, seed=1, contact=bool(ahead))
    if ahead:
        return run_offline(plan, [load_driver(one.name) for one in entries]).result().cars[-1]
    alone, trial = Race(plan), Trial(1, budget=Budget(budget_ms), miss_rate=miss_rate)
    for _ in rollout(alone, Turns(load_driver(name), trial, 1)):
        pass
    return alone.result().cars[0]


def watched(track: str) -> tuple[Planner, np.ndarray]:
    """After two laps from the start line, with the CPU time of each turn in ms."""
    load_driver("planner")
    planner, times = Planner(load_driver("td3").start(), DEFAULT_SETTING), []

    def policy(states: np.ndarray, budget: Budget) -> np.ndarray:
        began = thread_time()
        answer = planner(states, budget)
        times.append(thread_time() - began)
        return answer

    plan = RacePlan(load_track(track), (Entry(name="planner", budget_ms=10),), 2)
    run_offline(plan, [Driver("planner", lambda: policy)])
    return planner, 1000 * np.array(times)


def draw_map(name: str) -> Figure:
    track, route = load_track(name), watched(name)[0].route
    simulator = Simulator([track], 1)
    simulator.place(0, seeded_start(track, 0))
    start = simulator.cars[0]
    figure = Figure((10, 4.2), layout="constrained")
    true, own = figure.subplots(1, 2, sharex=True, sharey=True)
    for wall in track.left, track.right:
        seen = (wall @ [1, 1j] - complex(start["x"], start["y"])) / complex(
            start["hx"], start["hy"]
        )
        true.fill(seen.real, seen.imag, fill=False, lw=0.8)
    own.plot(*route.lap.hits.reshape(-1, 2).T, "k.", ms=0.3)
    line = own.scatter(route.line["x"], route.line["y"], 2, 3.6 * route.line["speed"])
    figure.colorbar(line, label="planned speed, km/h", shrink=0.8)
    for axes, title in ((true, f"The track: {name}"), (own, "The planner's map and line")):
        axes.set(title=title, aspect="equal", xlabel="m")
    return figure


def draw_budgets() -> Figure:
    tracks = load_tracks(SHIPPED)
    ideals_s = [reference_lap_s(track, DEFAULT_SETTING.car) for track in tracks]
    figure = Figure((10, 3.6), layout="constrained")
    laps, finishes = figure.subplots(1, 2)
    for name in DRIVERS:
        driver, ratios = load_driver(name), []
        for ms in BUDGETS_MS:
            runs = evaluate(driver, tracks, Trial(4, budget=Budget(ms), laps=3))
            ratios.append(
                [one.flying_laps_s[:, -1] / s for one, s in zip(runs, ideals_s, strict=True)]
            )
        known = np.ma.masked_invalid(np.reshape(ratios, (len(BUDGETS_MS), -1)))
        laps.plot(BUDGETS_MS, known.mean(axis=1), "o-", label=name)
        finishes.plot(BUDGETS_MS, 100 * known.count(axis=1) / known.shape[1], "o-")
    for axes, label in ((laps, "third lap, x ideal"), (finishes, "starts with no crash, %")):
        axes.set(xscale="log", xlabel="latency budget, ms", ylabel=label)
        axes.set_xticks(BUDGETS_MS, map(str, BUDGETS_MS))
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    laps.legend()
    return figure


def run(inputs: Inputs) -> None:
    with multiprocessing.get_context("spawn").Pool() as pool:

        def races(condition: str, laps: int) -> list[tuple[CarResult, CarResult]]:
            jobs = [(name, spec, condition, laps) for spec in inputs.specs for name in DRIVERS]
            cars = pool.starmap(race, jobs, chunksize=1)
            return list(zip(cars[::2], cars[1::2], strict=True))

        alone, others = races("", 5), {condition: races(condition, 3) for condition in CONDITIONS}

    rows = [
        [np.mean(planner.laps_s[1:]) / s, np.mean(td3.laps_s[1:]) / s, planner.crashes]
        for (planner, td3), s in zip(alone, inputs.references_s, strict=True)
    ]
    names = [*(track.name for track in inputs.tracks), "mean"]
    print_table(
        "Laps 2 to 5, over the reference lap",
        ["<circuit", *DRIVERS, "planner's crashes"],
        (
            [name, f"{a:.3f}", f"{b:.3f}", f"{crashes:g}"]
            for name, (a, b, crashes) in zip(names, [*rows, np.mean(rows, 0)], strict=True)
        ),
    )
    table = []
    for condition, pairs in others.items():
        ratios = [(ours.time_s or np.inf) / td3.time_s for ours, td3 in pairs if td3.time_s]
        crashes = (sum(car.crashes for car in cars) for cars in zip(*pairs, strict=True))
        table.append(
            [condition, len(ratios), f"{np.mean(ratios):.3f}", f"{max(ratios):.3f}", *crashes]
        )
    columns = ["<three laps", "td3 finishes", "time over td3's", "worst", "crashes", "td3's"]
    print_table("The planner in trouble", columns, table)
    times_ms = watched(inputs.longest)[1]
    print(
        f"CPU time of a turn on the longest circuit: median {np.median(times_ms):.3f} ms, "
        f"p99 {np.percentile(times_ms, 99):.2f}, most {times_ms.max():.2f}"
    )
    draw_map("hairpins").savefig("planner-map.png", dpi=100)
    draw_budgets().savefig("planner-budgets.png", dpi=100)
