import numpy as np
import pytest

from hotlap.callables import callable_driver
from hotlap.errors import HotlapError
from hotlap.physics.starts import Start
from hotlap.race.plan import Entry, RacePlan
from hotlap.race.rollout import run_offline
from hotlap.race.scoring import Score, positions
from hotlap.race.world import World
from hotlap.tracks.catalog import SHIPPED, load_track
from support.courses import box, ring
from support.races import RULES, cruise, plan_for, race_of


def test_lap_times_add_up_to_the_race_time():
    result = race_of(RULES, laps=3, seed=4).result()
    (car,) = result.cars
    assert sum(car.laps_s) == pytest.approx(car.time_s)
    assert (result.ticks - 1) / 60 < car.time_s < result.ticks / 60
    assert (car.status, car.requests) == ("finished", result.ticks)
    assert car.distance_m == 3 * ring().length_m


def test_a_lap_is_timed_to_a_fraction_of_a_tick():
    score = Score(distance_m=99.9)
    score.advance(600, 100.3, lap_m=100, laps=1)
    assert score.laps_s == [pytest.approx(600.25 / 60)]


def test_rocking_over_the_line_gains_no_lap():
    score = Score()
    for tick, progress in enumerate([-1, 1, -1, 1, 50, 101, 99, 101, 99, 101]):
        score.advance(tick, progress, lap_m=100, laps=5)
    assert len(score.laps_s) == 1


def test_driving_in_circles_over_the_line_gains_no_lap():
    world = World(plan_for([10], box(width=38)), [Start(offset=-0.3)])
    progress = []
    for _ in range(1500):
        world.step(np.array([[1, 0.2]], np.float32))
        progress.append(world.scores[0].distance_m)
    assert (np.diff(np.sign(progress)) != 0).sum() >= 3 and max(progress) < 60
    assert world.scores[0].laps_s == []


def test_driving_backwards_gains_no_lap():
    world = World(plan_for([10]))
    car = world.simulator.cars[0]
    car["hx"], car["hy"] = -car["hx"], -car["hy"]
    while world.scores[0].distance_m > -1.5 * ring().length_m:
        car["wrong_way_ticks"] = car["stuck_ticks"] = 0  # as if nobody put it right
        world.step(np.array([cruise(world.states[0])], np.float32).clip(-1, 1))
    assert world.scores[0].laps_s == []


def test_swapping_seats_swaps_results():
    ours = race_of(RULES, cruise, RULES, budgets_ms=[10, 10, 100], seed=2).result().cars
    theirs = race_of(RULES, cruise, RULES, budgets_ms=[100, 10, 10], seed=2).result().cars
    assert sorted(car.position for car in ours) == [1, 2, 3]
    for one, other in zip(ours, reversed(theirs), strict=True):
        assert one.model_dump(exclude={"name"}) == other.model_dump(exclude={"name"})


def test_positions():
    scores = [
        Score(90, "retired"),
        Score(100, "finished", [12.0], 12.0),
        Score(10, "running"),
        Score(100, "finished", [11.0], 11.0),
        Score(100, "finished", [11.0], 11.0),
    ]
    assert positions(scores) == [5, 3, 4, 1, 1]


def test_a_crash_of_only_the_second_car_is_reported_for_that_car():
    cars = race_of(RULES, lambda state: [0, 1], RULES, time_limit_s=4).result().cars
    assert [car.crashes for car in cars] == [0, 1, 0]


def test_a_driver_that_always_fails_retires_after_ten_seconds():
    result = race_of(lambda state: 1 / 0, budgets_ms=[50]).result()
    (car,) = result.cars
    assert (result.ticks, car.status, car.requests, car.misses) == (600, "retired", 200, 200)
    assert "ZeroDivisionError" in car.problem


def test_a_parked_car_cannot_hold_a_race_open():
    result = race_of(lambda state: [0, 0]).result()
    assert result.cars[0].status == "running" and result.ticks < 70 * 60


def test_values_out_of_range_are_clipped_and_the_throttle_cap_holds():
    plan = RacePlan(ring(), (Entry(name="a", budget_ms=10, throttle_cap=0.5),), time_limit_s=0.1)
    race = run_offline(plan, [callable_driver(lambda state: [-1e300, 7], "wild")])
    assert race.actions.tolist() == [[-1, 0.5]] and race.turns.misses == [0]


def test_the_seed_picks_the_start_and_is_in_the_hash():
    hashes = [race_of(RULES, seed=seed, time_limit_s=0.1).world.state_hash for seed in (0, 1, 1)]
    assert hashes[0] != hashes[1] == hashes[2]


def test_with_contact_all_on_the_grid_race_to_one_line():
    race = race_of(cruise, cruise, cruise, contact=True)
    times = [car.time_s for car in race.result().cars]
    assert [start.behind_m for start in race.world.starts] == [0, 6, 12]
    assert times == sorted(times) and times[2] - times[0] > 0.5


@pytest.mark.parametrize("name", SHIPPED)
def test_rules_laps_each_shipped_track_cleanly(name):
    (car,) = race_of(RULES, track=load_track(name)).result().cars
    assert car.crashes == 0 and 20 <= car.time_s <= 60


@pytest.mark.parametrize(
    ("conditions", "cause"),
    [({"laps": 0}, "laps"), ({"time_limit_s": float("nan")}, "time limit"), ({"seed": -1}, "seed")],
)
def test_impossible_plans_are_refused(conditions, cause):
    with pytest.raises(HotlapError, match=cause):
        plan_for([10], **conditions)
