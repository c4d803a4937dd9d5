import numpy as np
import pytest

from hotlap.latency.budget import Budget
from hotlap.setting import DEFAULT_SETTING
from hotlap.tracks.catalog import load_track
from hotlap_policies.drivers import load_driver
from hotlap_policies.evaluation.assessment import Estimate
from hotlap_policies.evaluation.delays import Delays
from hotlap_policies.evaluation.laps import evaluate
from hotlap_policies.evaluation.line import Line
from hotlap_policies.evaluation.losses import IdealLap
from hotlap_policies.evaluation.runs import Trial
from support.courses import ring
from support.races import RULES


def test_time_is_lost_in_the_corner_where_the_driver_is_slow():
    ideal = IdealLap.of(load_track("hairpins"), DEFAULT_SETTING.car)
    slowed = np.where(ideal.corner_of == 2, 2, 1) * ideal.times_s
    corners = ideal.corners(Line(ideal.track, 0 * slowed, 0 * slowed, slowed))
    assert [c.lost_s for c in corners] == [c.ideal_s * (c.number == 3) for c in corners]
    assert ideal.corner_of[ideal.apexes].tolist() == list(range(len(corners)))
    assert sum(c.ideal_s for c in corners) == pytest.approx(ideal.lap_s, abs=0.05)


@pytest.mark.parametrize(("track", "count"), [(load_track("oval"), 2), (ring(), 1)])
def test_corners_are_counted(track, count):
    assert len(IdealLap.of(track, DEFAULT_SETTING.car).apexes) == count


@pytest.mark.parametrize(
    ("delay_ms", "jitter_ms", "budget_ms", "missed"),
    # From 0 to 20 ms, half are late, and a sixth also cost the next turn: (1/2 + 1/6) / (1 + 1/6).
    [(25, 0, 33, 0), (25, 0, 10, 1), (0, 20, 10, 4 / 7), (0, 100, 50, 2 / 3)],
)
def test_a_given_latency_misses_the_turns_that_it_would_in_a_race(
    delay_ms, jitter_ms, budget_ms, missed
):
    trial = Trial(budget=Budget(budget_ms), delays=Delays.even(delay_ms, jitter_ms))
    (runs,) = evaluate(RULES, [ring()], trial)
    assert runs.misses / runs.requests == pytest.approx(missed, abs=0.03)


def test_ranges_agree_with_the_tables():
    share, mean = Estimate.of_share(8, 10), Estimate.of_mean(np.array([1, 2, 3, np.nan]))
    assert (share.low, share.high) == pytest.approx((0.4439, 0.9748), abs=1e-4)
    assert mean.high == pytest.approx(2 + 4.303 / 3**0.5, abs=1e-3)
    assert Estimate.of_mean(np.array([1.0])).low is None


@pytest.mark.parametrize("name", ["rules", "planner"])
def test_the_corners_losses_add_up_to_the_laps_also_on_the_inside_of_bends(name):
    ideal = IdealLap.of(load_track("hairpins"), DEFAULT_SETTING.car)
    (runs,) = evaluate(load_driver(name), [ideal.track], Trial(2, laps=3))
    lost_s = sum(corner.lost_s for corner in ideal.corners(Line.of_runs(runs)))
    assert lost_s == pytest.approx(runs.flying_laps_s.mean() - ideal.lap_s, abs=0.15)
