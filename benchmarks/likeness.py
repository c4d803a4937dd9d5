"""Does a clone drive like its own demonstrator, and does more driving show?

Six scripted demonstrators differ in pace and in their side of the road. Each is cloned from five
minutes, and the clone is compared with twenty other minutes of all six.
"""

import itertools

import numpy as np

from benchmarks.inputs import Inputs
from hotlap.latency.budget import DEFAULT_BUDGET
from hotlap.setting import DEFAULT_SETTING
from hotlap.tracks.catalog import load_tracks
from hotlap_cli.terminal.output import print_table
from hotlap_policies.cloning.dataset import Dataset, Trajectory
from hotlap_policies.cloning.driving_test import DrivingTest
from hotlap_policies.cloning.recipe import Recipe
from hotlap_policies.cloning.recording import record
from hotlap_policies.cloning.training import Trainer
from hotlap_policies.drivers.keyboard import Style, keyboard_driver
from hotlap_policies.evaluation.laps import evaluate
from hotlap_policies.evaluation.line import Likeness, Line
from hotlap_policies.evaluation.runs import Trial

TRACKS = load_tracks(["meadow", "chicane", "hairpins"])
PACES, SIDES = {"slow": 0.4, "quick": 1.0}, {"left": -0.12, "middle": 0.0, "right": 0.12}
STYLES = {
    (pace, side): Style(PACES[pace], SIDES[side]) for pace, side in itertools.product(PACES, SIDES)
}
SEED, REFERENCE_SEED = 11, 12


def demos(style: Style, seconds: float, seed: int, tracks: int = len(TRACKS)) -> Dataset:
    driver = keyboard_driver(DEFAULT_SETTING, style)
    recorded = [record(driver, track, seconds / tracks, seed) for track in TRACKS[:tracks]]
    return Dataset(tuple(Trajectory("", one.s, one.a, one) for one in recorded), DEFAULT_SETTING)


def clone(data: Dataset) -> tuple[list[Line], list[object]]:
    trainer = Trainer(data, Recipe(), DrivingTest.of(data, [], DEFAULT_BUDGET))
    failed = [epoch.failed_runs for epoch in trainer.run() if epoch.failed_runs is not None]
    assert trainer.best
    runs = evaluate(trainer.best.model.driver("clone"), TRACKS, Trial())
    finished = sum(int(np.isfinite(one.laps_s).sum()) for one in runs)
    facts = [f"{finished}/30", f"{failed[0]}, {failed[-1]}", trainer.best.epoch]
    return [Line.of_runs(one) for one in runs], facts


def likeness(lines: list[Line], others: list[Line]) -> Likeness:
    mean = Likeness.mean([a.likeness_to(b) for a, b in zip(lines, others, strict=True)])
    return mean or Likeness(pace=np.nan, line_m=np.nan, share=0)


def run(inputs: Inputs) -> None:
    references = {}
    for name, style in STYLES.items():
        data = demos(style, 1200, REFERENCE_SEED).clean
        references[name] = [data.line(track) for track in TRACKS]
    columns = ["finishes", "failed test drives\nfirst, last", "saved\nepoch", "time", "line m"]

    rows = []
    for (pace, side), style in STYLES.items():
        lines, facts = clone(demos(style, 300, SEED))
        alike = {name: likeness(lines, theirs) for name, theirs in references.items()}
        own = alike.pop((pace, side))
        # Demonstrators of one pace take about as long as each other, and likewise for one side.
        times = [one.pace for name, one in alike.items() if name[0] != pace]
        nearest_m = min(one.line_m for name, one in alike.items() if name[1] != side)
        apart = [np.hypot(np.log(one.pace) / 0.1, one.line_m) for one in (own, *alike.values())]
        others = [f"{min(times, key=lambda time: abs(np.log(time))):.2f}", f"{nearest_m:.2f}"]
        verdict = "its own" if np.argmin(apart) == 0 else "ANOTHER"
        rows.append(
            [f"{pace}, {side}", *facts, f"{own.pace:.2f}", f"{own.line_m:.2f}", *others, verdict]
        )
    others = ["other pace:\ntime", "other side:\nline m", "<nearest, with\n10% as 1 m"]
    print_table("Clones against their demonstrators", ["<demonstrator", *columns, *others], rows)

    rows = []
    for seconds, tracks in ((15, 1), (60, 1), (300, 3)):
        lines, facts = clone(demos(STYLES["quick", "right"], seconds, SEED, tracks))
        own = likeness(lines, references["quick", "right"])
        rows.append([seconds, *facts, f"{own.pace:.2f}", f"{own.line_m:.2f}"])
    print_table("More driving, by quick, right", ["demo s", *columns], rows)
