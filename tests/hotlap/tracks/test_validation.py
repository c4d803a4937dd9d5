import numpy as np
import pytest

from hotlap.errors import HotlapError
from hotlap.tracks.track import Track
from hotlap.tracks.validation import validate_track
from support.track_shapes import circle

INNER, OUTER = circle(90), circle(100)


def moved(wall, index, point):
    wall = wall.copy()
    wall[index] = point
    return wall


@pytest.mark.parametrize(
    ("left", "right", "message"),
    [
        (OUTER, INNER, "gate 0: .* not convex"),
        (moved(INNER, 8, INNER[6]), OUTER, "gate 7: .* not convex"),
        (moved(INNER, 5, np.inf), OUTER, "gate 5: .* finite"),
        (moved(INNER, 5, INNER[4]), moved(OUTER, 5, OUTER[4]), "gate 4: the cell has no length"),
        (INNER[:-1], OUTER, "one shape"),
        (INNER.astype(np.float32), OUTER, "float64"),
        (INNER[:2], OUTER[:2], "3 to 50,000 gates"),
        (circle(10, 20_000), circle(20, 20_000), "over 100 gates"),
        # Gates of 5.7 m, slanted across a road of 2 m.
        (circle(100, 120), np.roll(circle(102, 120), 1, axis=0), "too narrow"),
    ],
)
def test_a_stored_track_that_breaks_a_guarantee_is_refused(left, right, message):
    with pytest.raises(HotlapError, match=message):
        validate_track(Track("stored", left, right))


def test_the_least_width_is_two_and_a_half_metres():
    validate_track(Track("wide enough", circle(100), circle(102.52)))
    with pytest.raises(HotlapError, match=r"within 1\.24 m"):
        validate_track(Track("too narrow", circle(100), circle(102.48)))
