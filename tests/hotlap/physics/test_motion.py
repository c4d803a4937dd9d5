import hashlib

import numpy as np
import pytest

from hotlap.errors import HotlapError
from hotlap.physics.simulator import Simulator
from hotlap.physics.starts import Start, seeded_start
from hotlap.setting import Sensors, Setting
from hotlap.tracks.track import Track
from support.courses import box, ring


def open_field(speed=0.0):
    simulator = Simulator([box(side=4000, width=38, step=10)], 1)
    simulator.place(0, Start(speed_mps=speed))
    return simulator, simulator.cars[0]


def drive(simulator, action, ticks):
    for _ in range(ticks):
        simulator.step([action])


def test_full_throttle_accelerates_at_the_limit():
    simulator, car = open_field()
    drive(simulator, [0, 1], 120)
    assert car["speed"] == pytest.approx(16)  # 8 m/s^2 for 2 s
    assert (car["x"], car["y"]) == pytest.approx((16, 0))
    assert car["progress"] == pytest.approx(16)


def test_throttle_asks_for_a_share_of_top_speed():
    simulator, _ = open_field()
    drive(simulator, [0, 0.4], 600)
    assert simulator.states[0, 7] == pytest.approx(0.4)


def test_braking_distance():
    simulator, car = open_field(40)
    drive(simulator, [0, 0], 300)
    # 15 m/s^2 down to 3.75 m/s, then a decay of 4 per second.
    assert car["x"] == pytest.approx((40**2 - 3.75**2) / 30 + 3.75 / 4, abs=0.06)
    assert car["speed"] == 0


@pytest.mark.parametrize(("speed", "radius"), [(4, 1 / 0.19), (11, 11**2 / 15)])
def test_turning_radius_at_full_right_lock(speed, radius):
    simulator, car = open_field(speed)
    drive(simulator, [1, speed / 40], 10)
    centre = np.array([car["x"] + radius * car["hy"], car["y"] - radius * car["hx"]])
    assert centre[1] < 0  # y is up, so right of +x is below
    for _ in range(100):
        simulator.step([[1, speed / 40]])
        assert np.hypot(*(centre - (car["x"], car["y"]))) == pytest.approx(radius, rel=1e-4)


def test_braking_and_turning_share_the_grip():
    simulator, car = open_field(30)
    drive(simulator, [1, 0.75], 10)
    before = car["speed"]
    simulator.step([[1, 0]])
    assert (before - car["speed"]) * 60 == pytest.approx(15 / np.sqrt(2))


def test_steering_moves_at_six_per_second_and_is_in_the_state():
    simulator, _ = open_field()
    seen = [simulator.step([[-1, 0]])[0, 8] for _ in range(11)]
    assert seen == pytest.approx([-0.1 * n for n in range(1, 11)] + [-1])


def test_five_rays_make_a_state_of_seven():
    setting = Setting(sensors=Sensors(ray_angles_deg=(-90, -45, 0, 45, 90)))
    assert Simulator([ring()], 3, setting).step(np.zeros((3, 2))).shape == (3, 7)


def test_actions_of_the_wrong_shape_are_refused():
    with pytest.raises(HotlapError, match=r"\(1, 2\), not \(2, 2\)"):
        Simulator([ring()], 2).step([[0, 1]])


def wander(threads=1, heat_size=1):
    """A hash of wild driving, from inputs that need no libm and no random generator."""
    corners = np.array([[1, 0], [0.75, 0.5], [0, 0.75], [-1, 0.5], [-0.75, -0.5], [0.5, -0.75]])
    track = Track("hexagon", corners * 40, corners * 56)
    simulator = Simulator([track], 12, heat_size=heat_size, threads=threads)
    for car in range(12):
        simulator.place(car, Start(7.0 * car, (car % 3 - 1) / 2, (car % 5 - 2) / 10))
    digest, cars = hashlib.sha256(), np.arange(12)
    for tick in range(1500):
        steer = (tick // 17 * 7 + cars * 3) % 9 / 4 - 1.25
        digest.update(simulator.step(np.column_stack([steer, (tick // 40 + cars) % 4 / 2])))
    assert simulator.cars["crashes"].all() and simulator.cars["rescues"].any()
    assert simulator.cars["contacts"].any() == (heat_size > 1)
    return digest.hexdigest()[:16]


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_the_bits_are_pinned(threads):
    """If this changes, stored replays no longer verify."""
    assert (wander(threads), wander(threads, heat_size=4)) == (
        "826edd972e61849e",
        "5475b0707a1fe8cc",
    )


def test_a_car_drives_the_same_whoever_shares_the_simulator():
    tracks = [box(side=100), ring()]
    alone, crowd = Simulator(tracks[1:], 1), Simulator(tracks, 40)
    alone.place(0, seeded_start(ring(), 5))
    crowd.place(33, seeded_start(ring(), 5), track=1)
    for actions in np.random.default_rng(0).uniform(-1, 2, (400, 40, 2)):
        assert np.array_equal(crowd.step(actions)[33], alone.step(actions[33:34])[0])
