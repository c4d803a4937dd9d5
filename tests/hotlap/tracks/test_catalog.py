import subprocess
import sys

import numpy as np
import pytest

from hotlap.errors import HotlapError
from hotlap.race.plan import Entry, RacePlan
from hotlap.race.rollout import run_offline
from hotlap.tracks.catalog import SHIPPED, load_track, load_tracks
from hotlap.tracks.options import TrackOptions
from hotlap.tracks.validation import validate_track
from hotlap_policies.drivers import load_driver
from support.track_shapes import assert_sound, csv_text, ring_table, turning, wall_crossings


@pytest.mark.parametrize("name", SHIPPED)
def test_rules_laps_a_shipped_track_in_20_to_60_seconds(name):
    track = load_track(name)
    assert_sound(track)
    assert wall_crossings(track) == (4 if name == "eight" else 0)
    plan = RacePlan(track, (Entry(name="rules", budget_ms=10),))
    [car] = run_offline(plan, [load_driver("rules")]).result().cars
    assert car.crashes == 0
    assert 20 <= car.laps_s[0] <= 60


@pytest.mark.parametrize("name", SHIPPED[:2])
def test_the_first_two_are_wide_and_gentle(name):
    track = load_track(name)
    assert track.widths.min() > 13.99
    assert 1 / np.abs(turning(track.centre)).max() > 25


def test_reverse_and_mirror_keep_the_start_line_and_swap_the_turns():
    track = load_track("meadow")
    backwards = load_track("meadow", TrackOptions(reverse=True))
    mirrored = load_track("meadow", TrackOptions(mirror=True))
    assert (backwards.name, mirrored.name) == ("meadow-reversed", "meadow-mirrored")
    np.testing.assert_array_equal(backwards.centre[[0, 1]], track.centre[[0, -1]])
    np.testing.assert_allclose(turning(mirrored.centre), -turning(track.centre))
    validate_track(backwards)
    validate_track(mirrored)


@pytest.mark.parametrize("spec", ["oval", "random:3"])
def test_width_and_scale_apply_to_our_own_tracks(spec):
    track = load_track(spec, TrackOptions(width=9, scale=2))
    assert track.scale == 2
    assert track.length_m == pytest.approx(2 * load_track(spec).length_m, rel=1e-3)
    np.testing.assert_allclose(track.widths, 9)


@pytest.mark.parametrize("value", [0, -1, float("nan"), float("inf")])
@pytest.mark.parametrize("option", ["width", "scale"])
def test_senseless_options_are_refused(option, value):
    with pytest.raises(HotlapError, match=f"--{option} must be"):
        TrackOptions(**{option: value})


@pytest.mark.parametrize("spec", ["monza", "random:-1", "random:", "gone.csv", "x" * 999, "a\0"])
def test_an_unknown_track_lists_the_choices(spec):
    with pytest.raises(HotlapError, match="oval, meadow, chicane, hairpins, eight, random:SEED"):
        load_tracks([spec])


def test_a_folder_stands_for_its_track_files(tmp_path):
    (tmp_path / "LICENSE").write_text("Permission is granted")
    (tmp_path / "._a.csv").write_bytes(b"\0\5\26\7")
    with pytest.raises(HotlapError, match="no track files"):
        load_tracks([str(tmp_path)])
    for name in ("b.CSV", "a.csv"):
        (tmp_path / name).write_text(csv_text(ring_table()))
    assert [track.name for track in load_tracks(["oval", str(tmp_path)])] == ["oval", "a", "b"]


def test_loading_a_track_imports_nothing_heavy():
    code = "import sys, hotlap.tracks.catalog as c; c.load_track('oval'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"scipy", "matplotlib", "numba"} & set(modules)
