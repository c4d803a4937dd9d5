import itertools

import numpy as np
import pytest

from hotlap.callables import callable_driver
from hotlap.latency.budget import Budget
from hotlap.tracks.catalog import SHIPPED, load_track, load_tracks
from hotlap_policies.cloning.recording import record
from hotlap_policies.drivers import load_driver
from hotlap_policies.evaluation.laps import evaluate
from hotlap_policies.evaluation.marks import Marks
from hotlap_policies.evaluation.runs import Trial, report
from support.courses import ring
from support.races import RULES, race_of


@pytest.mark.parametrize("budget_ms", [10, 50])
def test_a_lap_is_that_of_the_race_with_the_same_seed_and_budget(budget_ms):
    trial = Trial(starts=2, seed=3, budget=Budget(budget_ms))
    (runs,) = evaluate(RULES, [ring()], trial)
    races = [race_of(RULES, budgets_ms=[budget_ms], seed=seed) for seed in trial.start_seeds()]
    assert runs.laps_s.tolist() == [race.result().cars[0].laps_s[0] for race in races]


def test_a_crash_and_a_stall_are_told_apart_and_neither_finishes():
    def outcome(action):
        driver = callable_driver(lambda state: action, "test")
        return report(evaluate(driver, [ring()], Trial(starts=3))[0])

    crash, stall = outcome([0, 1]), outcome([0, 0])
    assert (crash.finished, crash.crashed, crash.stalled) == (0, 3, 0)
    assert np.hypot(*np.transpose(crash.crashes_at)) == pytest.approx([36] * 3, abs=0.2)
    assert (stall.finished, stall.crashed, stall.stalled) == (0, 0, 3)


def test_seeded_misses_come_at_their_rate_and_repeat():
    first, again = (evaluate(RULES, [ring()], Trial(miss_rate=0.2))[0] for _ in range(2))
    assert first.misses / first.requests == pytest.approx(0.2, abs=0.02)
    assert first.laps_s.tolist() == again.laps_s.tolist()


def test_each_mark_has_its_edge():
    lap = report(evaluate(RULES, [ring()], Trial())[0])

    def marks(finished, lateral, lap_s):
        changes = {"finished": finished, "lateral": lateral, "lap_s": lap_s}
        return list(
            Marks.of(lap.model_copy(update=changes), 100).model_dump(exclude_none=True).values()
        )

    assert marks(8, 0.149, 130) == [True] * 4
    assert marks(7, 0.15, 131) == [False] * 4


@pytest.mark.parametrize("name", ["rules", "mlp", "td3"])
def test_the_shipped_drivers_lap_the_shipped_tracks(name):
    runs = evaluate(load_driver(name), load_tracks(SHIPPED), Trial(starts=4))
    assert [report(one).finished for one in runs] == [4] * len(SHIPPED)


def test_the_keyboard_driver_has_keys_and_holds_them_for_100_ms():
    demo = record(load_driver("keyboard"), load_track("oval"), 30)
    assert demo.label.source == "scripted" and len(demo.a) == 30 * 60
    assert set(demo.a[:, 0]) == {-1, 0, 1} and set(demo.a[:, 1]) <= {0, np.float32(0.4), 1}
    presses = [len(list(ticks)) for _, ticks in itertools.groupby(demo.a[:, 0])]
    assert min(presses[1:-1]) >= 6
