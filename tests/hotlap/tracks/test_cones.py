import numpy as np
import pytest

from hotlap.errors import HotlapError
from hotlap.tracks.catalog import load_track
from hotlap.tracks.geometry import distance_to_segments, following
from hotlap.tracks.options import TrackOptions
from support.track_shapes import cones_text

FULL_SIZE = TrackOptions(scale=4)


def loaded(folder, text, options=FULL_SIZE):
    (folder / "cones.csv").write_text(text)
    return load_track(str(folder / "cones.csv"), options)


@pytest.mark.parametrize("name", ["chicane", "hairpins", *(f"random:{n}" for n in range(6))])
def test_shuffled_cones_give_the_walls_that_they_stood_on(tmp_path, name):
    true = load_track(name)
    track = loaded(tmp_path, cones_text(true))
    assert track.length_m == pytest.approx(true.length_m, rel=0.02)
    assert np.linalg.norm(track.centre[0] - true.centre[0]) < 2
    for ours, theirs in (track.left, true.left), (track.right, true.right):
        assert distance_to_segments(ours[:, None], theirs, following(theirs)).min(1).max() < 6


@pytest.mark.parametrize(
    "header, row",
    [
        ("", "{0},{1:.3f},{2:.3f},0,0.01"),
        ("", "{1:.3f};{2:.3f};{0}"),
        ("id,Y,X,cone_type", "7,{2:.3f},{1:.3f},{0}"),
    ],
)
def test_neither_layout_nor_order_of_rows_changes_the_track(tmp_path, header, row):
    plain = loaded(tmp_path, cones_text(load_track("oval")))
    text = cones_text(load_track("oval"), header=header, row=row, seed=1).replace("blue", "Blue")
    assert np.array_equal(loaded(tmp_path, text).left, plain.left)


def test_it_is_scaled_to_the_car_and_a_stray_cone_is_left_out(tmp_path):
    track = loaded(
        tmp_path, cones_text(load_track("oval")) + "\nblue,900,900\nbleu,1,1", TrackOptions()
    )
    assert np.median(track.widths) == pytest.approx(12, abs=0.3)
    assert "left out 1" in track.notes[1] and "'bleu'" in track.notes[2]


def test_what_is_not_a_loop_is_refused(tmp_path):
    straight = [
        f"{tag},{x},{y}" for x in range(0, 70, 5) for tag, y in (("blue", 2), ("yellow", -2))
    ]
    rows = cones_text(load_track("oval")).splitlines()[1:]
    middle = np.median([float(row.split(",")[1]) for row in rows])
    horseshoe = [row for row in rows if float(row.split(",")[1]) < middle]
    for cones in straight, horseshoe, [row for row in rows if "yellow" not in row]:
        with pytest.raises(HotlapError, match="not a loop"):
            loaded(tmp_path, "\n".join(cones))


def test_cones_with_other_tags_are_not_joined_into_a_line(tmp_path):
    text = cones_text(load_track("oval")).replace("blue", "0").replace("yellow", "1")
    with pytest.raises(HotlapError, match="must be blue and yellow"):
        loaded(tmp_path, text, TrackOptions(width=12))
