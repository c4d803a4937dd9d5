import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotlap.physics.simulator import Simulator
from hotlap.physics.starts import Start
from hotlap.setting import Sensors, Setting
from hotlap.tracks.catalog import load_track
from support.brute_force import ray_lengths
from support.courses import box, folded, ring

DEFAULT_ANGLES = Sensors().ray_angles_deg


@pytest.mark.parametrize("line_m", [0, 2.5, 5])  # on the start gate, within a cell, on a gate
def test_rays_in_a_straight_corridor(line_m):
    simulator = Simulator([box(width=12)], 1)
    simulator.place(0, Start(line_m, offset=0.4))  # 2 m right of the middle
    root3 = np.sqrt(3)
    expected = [8, 16 / root3, 16, 60, 8, 8 / root3, 4]
    assert simulator.states[0, :7] * 60 == pytest.approx(expected, rel=1e-6)


def test_the_wall_ahead_is_seen_only_within_range():
    simulator = Simulator([box(side=200, width=12)], 1)
    for line_m, ahead_m in [(40, 60), (46.5, 59.5), (70, 36)]:
        simulator.place(0, Start(line_m))
        assert simulator.states[0, 3] * 60 == pytest.approx(ahead_m)


def assert_rays_match(track, angles, seed, reach_m=np.inf):
    rng = np.random.default_rng(seed)
    simulator = Simulator([track], 12, Setting(sensors=Sensors(ray_angles_deg=angles)))
    for car in range(12):
        line_m = rng.choice([rng.uniform(0, track.length_m), rng.choice(track.stations)])
        simulator.place(
            car, Start(line_m, rng.uniform(-1, 1), rng.choice([0, rng.normal(0, 3)]), 0, 20)
        )
    for _ in range(4):
        for car, state in zip(simulator.cars, simulator.states, strict=True):
            expected = ray_lengths(track, car, angles, reach_m=reach_m)
            assert state[:-2] * 60 == pytest.approx(expected, abs=1e-4)
        actions = rng.uniform(-1, 1, (12, 2))
        for _ in range(40):
            simulator.step(actions)


@settings(max_examples=40)
@given(
    make=st.sampled_from([folded, lambda seed: load_track(f"random:{seed}")]),
    seed=st.integers(0, 10**6),
    angles=st.just(DEFAULT_ANGLES) | st.sets(st.integers(-180, 180), min_size=1, max_size=20),
)
def test_rays_match_a_search_of_all_walls(make, seed, angles):
    assert_rays_match(make(seed), tuple(sorted(angles)), seed)


def test_rays_walk_through_thousands_of_tiny_cells():
    assert_rays_match(ring(radius=60, gates=20_000), DEFAULT_ANGLES, 0)


def test_rays_see_only_their_own_level_of_a_bridge():
    track = load_track("eight")
    simulator, blinded = Simulator([track], 1), 0
    for line_m in np.arange(0.3, track.length_m, 4):
        simulator.place(0, Start(line_m))
        own = ray_lengths(track, simulator.cars[0], DEFAULT_ANGLES, reach_m=110)
        assert simulator.states[0, :7] * 60 == pytest.approx(own, abs=1e-4)
        blinded += not np.allclose(own, ray_lengths(track, simulator.cars[0], DEFAULT_ANGLES))
    assert blinded > 10  # where the other level's walls would have been in the way
