import sys
from pathlib import Path

import numpy as np
import pytest
from pettingzoo.test import parallel_api_test, parallel_seed_test

from hotlap.env.parallel import parallel_env
from hotlap.errors import HotlapError
from hotlap.latency.budget import Budget
from hotlap.physics.starts import GRID_OFFSET, Start
from hotlap.race.plan import Entry, RacePlan
from hotlap.race.rollout import run_offline
from hotlap.tracks.catalog import load_track
from hotlap_policies.drivers import load_driver
from support.processes import run_hotlap

POLE = {"start": Start(offset=-GRID_OFFSET)}


@pytest.mark.filterwarnings("error")
def test_it_passes_pettingzoos_own_tests():
    options = {"action_repeat": 6, "time_limit_s": 8, "traffic": [load_driver("rules")]}
    parallel_api_test(parallel_env(3, **options), 300)
    parallel_seed_test(lambda: parallel_env(3, **options))


def test_its_agents_lap_as_the_cars_of_a_race_with_contact_do():
    names, track = ["rules", "td3", "rules"], load_track("oval")
    drivers = [load_driver(name) for name in names]
    plan = RacePlan(track, tuple(Entry(name=n, budget_ms=10) for n in names), 2, contact=True)
    env, laps_s = parallel_env(3, track=track, time_limit_s=200), {}
    policies = {name: one.start() for name, one in zip(env.possible_agents, drivers, strict=True)}
    states, _ = env.reset(options=POLE)
    while len(laps_s) < 3:
        actions = {name: policies[name](states[name][None], Budget())[0] for name in env.agents}
        states, *_, infos = env.step(actions)
        laps_s |= {name: info["last_lap_s"] for name, info in infos.items() if info["laps"] == 1}
    raced = [car.laps_s[0] for car in run_offline(plan, drivers).result().cars]
    assert [laps_s[name] for name in env.possible_agents] == pytest.approx(raced, abs=1e-3)


def test_a_car_that_crashes_ends_alone_and_leaves_the_track():
    env = parallel_env(3, track="oval", action_repeat=6, render_mode="rgb_array")
    env.reset(options=POLE)
    while "car_0" in env.agents:
        actions = {"car_0": [-1, 0.2], "car_1": [0, 0], "car_2": [0, 0]}
        _, rewards, terminated, *_ = env.step(actions)
    assert list(terminated.values()) == [True, False, False] and rewards["car_0"] < -9
    states, *_ = env.step({"car_1": [0, 0], "car_2": [0, 0]})
    assert list(states) == ["car_1", "car_2"] and states["car_2"][3] > 0.5
    assert env.render().dtype == np.uint8
    with pytest.raises(HotlapError, match="car_2 has no action"):
        env.step({"car_1": [0, 0]})
    with pytest.raises(HotlapError, match="cars must be 1 to 16"):
        parallel_env(17)


def test_the_example_learns():
    example = Path(__file__).parents[3] / "examples" / "pettingzoo_self_play.py"
    lines = run_hotlap(example, program=[sys.executable]).stdout.splitlines()
    returns = [float(line.split()[-1]) for line in lines]
    assert len(returns) == 12 and returns[-1] > 2 * abs(returns[0])
