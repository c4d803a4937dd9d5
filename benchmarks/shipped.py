"""The shipped drivers on the circuits, under two budgets, and how they drive a straight."""

import numpy as np

from benchmarks.inputs import Inputs
from benchmarks.laps import laps_of
from hotlap.latency.budget import DEFAULT_BUDGET
from hotlap.physics.simulator import Simulator
from hotlap.physics.starts import Start
from hotlap.policy import Driver
from hotlap.setting import STEERING, TICK_RATE
from hotlap.tracks.builder import build_track
from hotlap_cli.terminal.output import print_table
from hotlap_policies.drivers import load_driver

DRIVERS = ("rules", "mlp", "td3")
BUDGETS_MS = (10, 50)
WIDTHS_M = (8, 12, 16)
SETTLE_S, WATCH_S = 15, 15


def weave(driver: Driver) -> tuple[float, float]:
    """The most sway from side to side in metres, and the most steering, over long straights."""
    line = np.array([[0, 0], [2000, 0], [2000, 500], [0, 500], [0, 0]])
    tracks = [build_track("straight", line, width / 2, width / 2) for width in WIDTHS_M]
    simulator, act, seen = Simulator(tracks, len(tracks)), driver.start(), []
    for car in range(len(tracks)):
        simulator.place(car, Start(100, offset=0.5, slant=0.1), car)
    for _ in range((SETTLE_S + WATCH_S) * TICK_RATE):
        states = simulator.step(act(simulator.states, DEFAULT_BUDGET))
        seen.append([simulator.cars["y"].copy(), states[:, STEERING].copy()])
    places, steering = np.array(seen)[SETTLE_S * TICK_RATE :].swapaxes(0, 1)
    return float(np.ptp(places, axis=0).max()), float(np.abs(steering).max())


def run(inputs: Inputs) -> None:
    drivers = {name: load_driver(name) for name in DRIVERS}
    laps = {(name, ms): laps_of(drivers[name], inputs, ms) for ms in BUDGETS_MS for name in DRIVERS}
    rows = [
        [
            track.name,
            f"{inputs.references_s[row]:.2f}",
            *(
                f"{np.isfinite(x.ratios[row]).mean():.0%} {x.medians[row]:.3f}"
                for x in laps.values()
            ),
        ]
        for row, track in enumerate(inputs.tracks)
    ]
    rows.append(["all", None, *(f"{x.finished:.1%} {x.ratio:.3f}" for x in laps.values())])
    columns = ["<circuit", "reference s", *(f"{name}, {ms} ms" for name, ms in laps)]
    print_table("The shipped drivers: finishes and lap ratio", columns, rows)
    beaten = (laps["td3", 10].medians < laps["rules", 10].medians).sum()
    print(f"td3 beats rules on {beaten} of {len(inputs.tracks)} circuits.")
    for name, driver in drivers.items():
        print(name, "on a straight: sways {:.2f} m, steers up to {:.3f}".format(*weave(driver)))
