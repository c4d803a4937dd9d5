import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from hotlap.physics.simulator import Simulator
from hotlap.physics.starts import Start, grid
from hotlap.tracks.catalog import load_track
from support.brute_force import clearance
from support.courses import box, ring


def heat(track, starts):
    simulator = Simulator([track], len(starts), heat_size=len(starts))
    for car, start in enumerate(starts):
        simulator.place(car, start)
    return simulator


def places(simulator):
    return np.column_stack([simulator.cars["x"], simulator.cars["y"]])


def test_a_ray_sees_a_car_as_it_sees_a_wall_until_that_car_withdraws():
    simulator = heat(box(), [Start(10), Start(31)])
    assert simulator.states[:, 3] * 60 == pytest.approx([20, 60])
    simulator.cars["solid"][1] = False
    for _ in range(180):
        assert simulator.step([[0, 1], [0, 0]])[0, 3] == 1
    assert simulator.cars["x"][0] > 40 and not simulator.cars["contacts"].any()


def test_ramming_slows_the_rammer_and_leaves_the_victim_alone():
    simulator = heat(box(), [Start(10, speed_mps=40), Start(20, speed_mps=10)])
    for _ in range(120):
        simulator.step([[0, 1], [0, 0.25]])
        assert np.diff(simulator.cars["x"]) >= 2 - 1e-9
    assert simulator.cars["speed"] == pytest.approx([10, 10])
    assert simulator.cars["x"][1] == pytest.approx(40)
    assert simulator.cars["contacts"].tolist() == [1, 1] and not simulator.cars["crashes"].any()


@pytest.mark.parametrize("gap_m", np.linspace(20, 21.3, 6))
def test_cars_that_meet_head_on_at_top_speed_do_not_pass(gap_m):
    simulator = heat(box(), [Start(10, speed_mps=40), Start(10 + gap_m, speed_mps=40)])
    simulator.cars["hx"][1] = -1
    for _ in range(60):
        simulator.step([[0, 1], [0, 1]])
        assert np.diff(simulator.cars["x"]) >= 2 - 1e-9


def test_a_brawl_pushes_nobody_through_a_wall_or_a_car():
    track, rng = ring(radius=20, width=7), np.random.default_rng(0)
    simulator = heat(track, grid(0, 10))
    for _ in range(60):
        actions = np.column_stack([rng.uniform(-1, 0.6, 10), rng.choice([0, 1, 1], 10)])
        for _ in range(20):
            rescues = simulator.cars["rescues"].sum()
            simulator.step(actions)
            assert simulator.cars["rescues"].sum() > rescues or pdist(places(simulator)).min() > 1
        assert min(clearance(track, car) for car in simulator.cars) > 0.998
    assert simulator.cars["contacts"].sum() > 20


def test_seat_order_does_not_matter():
    starts = [Start(10, -0.3, 0.3, 0, 30), Start(11, 0.3, -0.3, 0, 28), Start(17, 0, 0, 0, 5)]
    forwards, backwards = heat(box(), starts), heat(box(), starts[::-1])
    for _ in range(90):
        states = forwards.step([[0, 1]] * 3), backwards.step([[0, 1]] * 3)[::-1]
    assert forwards.cars["contacts"].all()
    assert states[0] == pytest.approx(states[1], abs=1e-6)


def test_the_levels_of_a_bridge_do_not_meet():
    track = load_track("eight")
    stations = np.arange(0, track.length_m, 0.5)
    line = np.column_stack([np.interp(stations, track.stations[:-1], a) for a in track.centre.T])
    along = np.abs(stations[:, None] - stations)
    apart = np.where(np.minimum(along, track.length_m - along) > 100, cdist(line, line), np.inf)
    upper, lower = stations[list(np.unravel_index(apart.argmin(), apart.shape))]

    starts = [Start(upper - 15, speed_mps=10), Start(lower)]
    together, ghosts = heat(track, starts), Simulator([track], 2)
    for car, start in enumerate(starts):
        ghosts.place(car, start)
    closest = np.inf
    for _ in range(150):
        actions = [[0, 0.25], [0, 0]]
        assert np.array_equal(together.step(actions), ghosts.step(actions))
        closest = min(closest, pdist(places(together))[0])
    assert closest < 1.5
