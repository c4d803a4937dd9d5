import copy

import numpy as np
import pytest

from hotlap.latency.budget import Budget
from hotlap.policy import Driver
from hotlap.race.rollout import race_rollout, run_offline
from hotlap.race.rules import Race
from hotlap.setting import DEFAULT_SETTING
from hotlap.tracks.catalog import load_track
from hotlap_policies.drivers import load_driver
from hotlap_policies.evaluation.laps import evaluate
from hotlap_policies.evaluation.runs import Trial
from hotlap_policies.planner.driver import Planner
from support.processes import hotlap_json, run_hotlap
from support.races import plan_for, race_of

PLANNER, TD3 = load_driver("planner"), load_driver("td3")


def watched(track, laps, *others, contact=False):
    planner = Planner(TD3.start(), DEFAULT_SETTING)
    drivers = [*others, Driver("planner", lambda: planner)]
    race = Race(plan_for([10] * len(drivers), load_track(track), laps=laps, contact=contact))
    return planner, race, race_rollout(race, drivers)


@pytest.mark.parametrize("budget_ms, miss_rate", [(10, 0), (10, 0.05), (50, 0.05)])
def test_it_drives_lap_1_as_td3_does_and_later_laps_quicker(budget_ms, miss_rate):
    tracks = [load_track(name) for name in ("eight", "random:11")]  # the first has a bridge
    trial = Trial(1, budget=Budget(budget_ms), miss_rate=miss_rate, laps=3)
    for ours, theirs in zip(*(evaluate(d, tracks, trial) for d in (PLANNER, TD3)), strict=True):
        assert ours.laps_s == pytest.approx(theirs.laps_s, rel=0.005)
        assert (ours.flying_laps_s < 0.97 * theirs.flying_laps_s).all()


def test_moved_unawares_it_hands_the_wheel_back_and_maps_again():
    planner, race, steps = watched("meadow", 5)
    while not planner.has_wheel:
        next(steps)
    first, cars = planner.route, race.world.simulator.cars
    cars["x"], cars["y"] = cars["x"] - cars["hy"], cars["y"] + cars["hx"]
    had_wheel = [planner.has_wheel for _ in steps]
    assert not any(had_wheel[30:60]) and all(had_wheel[-300:])
    assert planner.route is not first and race.result().cars[0].crashes == 0


def test_after_a_knock_it_finds_itself_on_the_same_map_again():
    planner, race, steps = watched("chicane", 3)
    while not planner.has_wheel:
        next(steps)
    first, cars = planner.route, race.world.simulator.cars
    cars["x"], cars["y"], cars["speed"] = cars["x"] + 0.3, cars["y"] + 0.3, cars["speed"] - 2
    had_wheel = [planner.has_wheel for _ in steps]
    assert not any(had_wheel[2:10]) and all(had_wheel[900:])
    assert planner.route is first and race.result().cars[0].crashes == 0


def test_in_traffic_it_is_no_worse_than_td3():
    field, conditions = [TD3, load_driver("rules")], {"laps": 3, "contact": True}
    ours, theirs = (
        race_of(*field, last, track=load_track("chicane"), **conditions).result().cars[-1].time_s
        for last in (PLANNER, TD3)
    )
    assert ours < 1.02 * theirs


def test_a_copy_made_while_it_plans_goes_on_alike():
    planner, race, steps = watched("oval", 2)
    while not planner._planning:
        next(steps)
    twin, states = copy.deepcopy(planner), race.states.copy()
    for _ in range(100):
        assert np.array_equal(twin(states, Budget()), planner(states, Budget()))
    assert twin.route is not None


def test_a_race_through_its_service_is_the_offline_one():
    told = hotlap_json(
        "race", "planner", "--lockstep", "--headless", "--track", "oval", "--laps", 2
    )
    offline = run_offline(plan_for([10], load_track("oval"), laps=2), [PLANNER])
    assert told["cars"][0]["laps_s"] == pytest.approx(offline.result().cars[0].laps_s, abs=1e-9)


def test_eval_reports_first_and_later_laps_apart():
    options = "--laps", 3, "--starts", 2, "--track", "oval", "--no-picture"
    told = hotlap_json("eval", "planner", "td3", *options)
    planner, td3 = (driver["tracks"][0] for driver in told["drivers"])
    assert planner["flying_lap_s"] < td3["flying_lap_s"] < td3["lap_s"]
    assert told["drivers"][1]["slower_than_first"]["value"] > 0.01
    gated = run_hotlap("eval", "planner", *options, "--max-lap-ratio", 1.04)
    assert gated.returncode == 0 and f"{planner['flying_lap_s']:.2f}" in gated.stdout
