import numpy as np
import pytest

from hotlap.errors import HotlapError
from hotlap.tracks.generator import generate_track
from support.track_shapes import assert_sound, turning, wall_crossings


@pytest.fixture(scope="module")
def tracks():
    return [generate_track(seed) for seed in [*range(60), 2**32, 10**30]]


def test_a_seed_names_one_track(tracks):
    assert tracks[7].name == "random:7"
    np.testing.assert_array_equal(generate_track(7).left, tracks[7].left)
    assert len({track.length_m for track in tracks}) == len(tracks)
    with pytest.raises(HotlapError, match="0 or more"):
        generate_track(-1)


def test_every_track_is_sound_and_keeps_off_itself(tracks):
    for track in tracks:
        assert_sound(track)
        assert wall_crossings(track) == 0
        assert 7 - 1e-9 <= track.widths.min() <= track.widths.max() <= 16 + 1e-9
        assert 1 / np.abs(turning(track.centre)).max() > 6.9
        assert track.length_m / len(track.left) > 3.5


def test_the_start_is_on_a_long_straight_and_every_lap_has_a_slow_corner(tracks):
    for track in tracks:
        curvature = np.abs(turning(track.centre))
        bends = track.stations[:-1][curvature > 1e-6]
        assert 100 < bends.min() < bends.max() < track.length_m - 40
        assert 1 / curvature.max() <= 20


def test_the_tracks_vary(tracks):
    anticlockwise = [turning(track.centre) @ np.diff(track.stations) > 0 for track in tracks]
    assert 0.3 < np.mean(anticlockwise) < 0.7
    assert min(1 / np.abs(turning(track.centre)).max() for track in tracks) < 7.5
    medians = [np.median(track.widths) for track in tracks]
    assert min(medians) < 8.5 < 14.5 < max(medians)
    assert np.median([np.ptp(track.widths) for track in tracks]) > 2
