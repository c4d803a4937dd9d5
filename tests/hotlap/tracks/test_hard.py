import numpy as np

from hotlap.tracks.catalog import load_track
from hotlap.tracks.geometry import lengths, steps


def test_hard_tracks_have_pointed_walls_jumps_in_width_and_long_steps():
    tracks = [load_track(f"hard:{seed}") for seed in range(12)]
    pointed = [min(lengths(steps(w)).min() for w in (t.left, t.right)) == 0 for t in tracks]
    assert sum(pointed) >= 6
    assert any(np.abs(np.diff(track.widths)).max() > 3 for track in tracks)
    assert any(np.diff(track.stations).max() > 9 for track in tracks)
    assert np.array_equal(load_track("hard:3").left, tracks[3].left)
