import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotlap.errors import HotlapError
from hotlap.physics.simulator import Simulator
from hotlap.physics.starts import Start
from hotlap.setting import Car, Setting
from support.brute_force import clearance
from support.courses import box, folded, ring


def aim(car, angle):
    car["hx"], car["hy"] = np.cos(angle), np.sin(angle)


@pytest.mark.parametrize("track", [folded(1), folded(2), ring(gates=6000), box(side=100)])
def test_nothing_passes_a_wall_at_top_speed(track):
    rng, count = np.random.default_rng(0), 36
    simulator = Simulator([track], count)
    for index, car in enumerate(simulator.cars):
        simulator.place(index, Start(rng.uniform(0, track.length_m), rng.uniform(-1, 1)))
        aim(car, 2 * np.pi * index / count)
    for tick in range(150):
        simulator.cars["speed"] = 40
        simulator.step(np.tile([0, 1], (count, 1)))
        assert (np.abs(simulator.cars["lateral"]) < 0.5).all()
        if tick % 5 == 0:
            assert min(clearance(track, car) for car in simulator.cars) > 0.998
    assert simulator.cars["crashes"].all()


@pytest.mark.parametrize(("gap_m", "crashes"), [(0.01, 0), (-0.01, 1)])
def test_a_centimetre_decides_at_the_end_of_a_wall(gap_m, crashes):
    simulator = Simulator([box(side=200, width=12)], 1)
    simulator.place(0, Start(85))
    # Diagonally past the inner corner at (94, 6), slowly enough to sample the closest point.
    car, out = simulator.cars[0], np.array([1, -1]) / np.sqrt(2)
    car["x"], car["y"] = (94, 6) + (1 + gap_m) * out - 0.5
    aim(car, np.pi / 4)
    for _ in range(90):
        simulator.step([[0, 0.05]])
    assert car["y"] > 6 and car["crashes"] == crashes


def test_a_centimetre_along_a_wall_at_top_speed_is_no_crash():
    simulator = Simulator([box(width=12)], 1)
    simulator.place(0, Start(offset=4.99 / 5, speed_mps=40))
    for _ in range(300):
        simulator.step([[0, 1]])
    car = simulator.cars[0]
    assert (car["y"], car["crashes"], car["speed"]) == (pytest.approx(-4.99), 0, 40)


def test_one_unbroken_touch_is_one_crash_and_costs_speed():
    simulator = Simulator([box(width=12)], 1)
    simulator.place(0, Start(slant=0.1, speed_mps=40))
    car = simulator.cars[0]
    for steer, ticks, crashes, touching in [
        (0, 200, 1, True),
        (-1, 30, 1, False),
        (1, 150, 2, True),
    ]:
        for _ in range(ticks):
            simulator.step([[steer, 1]])
        assert (car["crashes"], car["touching"]) == (crashes, touching)
        assert car["speed"] <= 3 or not touching


def test_riding_the_wall_is_slower_than_the_released_key():
    simulator = Simulator([ring(radius=60)], 2)
    for _ in range(1200):
        follow = 3 * (simulator.states[1, 5] - simulator.states[1, 1])
        simulator.step([[-0.02, 1], [follow, 0.4]])
    rider, cruiser = simulator.cars
    assert cruiser["crashes"] == 0 and rider["progress"] < cruiser["progress"] / 2


@pytest.mark.parametrize(("angle", "throttle"), [(np.pi / 2, 1), (np.pi, 0)])
def test_a_stuck_or_turned_car_is_put_back_after_three_seconds_with_no_gain(angle, throttle):
    simulator = Simulator([box(width=12)], 1)
    simulator.place(0, Start(12.5, offset=-0.9))
    car = simulator.cars[0]
    aim(car, angle - 1e-6)
    for _ in range(179):
        simulator.step([[0, throttle]])
    assert car["rescues"] == 0
    simulator.step([[0, throttle]])
    assert (car["x"], car["y"], car["hx"], car["speed"]) == pytest.approx((12.5, 0, 1, 0), abs=1e-4)


def test_a_rescue_keeps_the_progress_in_cells_of_any_shape():
    track = folded(3)
    simulator = Simulator([track], 200)
    for car, line_m in enumerate(np.linspace(0, track.length_m, 200)):
        simulator.place(car, Start(line_m, offset=0.9 if car % 2 else -0.9))
    simulator.cars["stuck_ticks"] = 179
    simulator.step(np.tile([0, 1e-12], (200, 1)))
    simulator.step(np.zeros((200, 2)))
    assert simulator.cars["rescues"].all()
    assert simulator.cars["progress"] == pytest.approx(0, abs=1e-6)


def test_a_parked_car_is_left_alone():
    simulator = Simulator([ring()], 1)
    for _ in range(400):
        simulator.step([[0, 0]])
    assert simulator.cars[0]["rescues"] == 0


@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.floats(width=32), st.floats(width=32)), min_size=4, max_size=24),
    st.integers(0, 9),
)
def test_any_actions_leave_the_state_finite_and_in_range(actions, seed):
    simulator = Simulator([folded(seed)], 4, heat_size=4)
    for first in range(len(actions)):
        for _ in range(30):
            states = simulator.step(np.roll(actions, first, axis=0)[:4])
            assert (np.abs(states) <= 1).all() and (states[:, :8] >= 0).all()


def test_a_car_wider_than_the_track_is_refused():
    with pytest.raises(HotlapError, match="ring is too narrow"):
        Simulator([ring(width=5)], 1, Setting(car=Car(radius_m=3)))
