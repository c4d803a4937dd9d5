import numpy as np
import pytest

from hotlap.errors import HotlapError
from hotlap.tracks.builder import build_track, build_track_from_walls
from hotlap.tracks.generator import generate_track
from support.track_shapes import along, assert_sound, circle, distances, star, wall_crossings

SQUARE = np.array([[0, 0], [200, 0], [200, 200], [0, 200]], dtype=float)


def test_each_width_is_measured_from_the_line_on_its_own_side():
    track = build_track("ring", circle(100), 4, 7)
    np.testing.assert_allclose(track.left, circle(96), atol=1e-9)
    np.testing.assert_allclose(track.right, circle(107), atol=1e-9)


def test_a_folded_wall_collapses_to_the_point_where_it_crosses():
    track = build_track("square", along(SQUARE, np.arange(400) / 400), 6, 6)
    points, counts = np.unique(track.left, axis=0, return_counts=True)
    pivots = sorted(points[counts > 3].round(6).tolist())
    assert pivots == [[6, 6], [6, 194], [194, 6], [194, 194]]
    assert len(np.unique(track.right, axis=0)) == len(track.right)


def test_repeated_points_change_nothing():
    line = circle(100)
    repeated = np.vstack([np.repeat(line, np.arange(60) % 3 + 1, axis=0), line[:1]])
    np.testing.assert_array_equal(
        build_track("a", repeated, 6, 6).left, build_track("b", line, 6, 6).left
    )


def test_a_lap_that_ends_just_past_its_start_is_closed():
    line = np.vstack([circle(100), [[100, 1.0]]])
    assert len(build_track("ring", line, 6, 6).left) == 60


def test_very_close_points_are_thinned():
    assert len(build_track("ring", circle(100, 40_000), 6, 6).left) <= 2 * np.pi * 100 / 0.5


SPACINGS = {
    "corners only": lambda rng, line: line,
    "even": lambda rng, line: along(line, np.arange(400) / 400),
    "uneven": lambda rng, line: along(line, np.sort(np.append(rng.random(300), [0, 1]))),
    "jittery": lambda rng, line: along(line, np.arange(600) / 600) + rng.normal(0, 0.1, (600, 2)),
}


@pytest.mark.parametrize("spacing", SPACINGS)
@pytest.mark.parametrize("seed", range(12))
def test_any_spacing_round_sharp_corners_gives_a_sound_road_of_the_right_width(spacing, seed):
    rng = np.random.default_rng(seed)
    line, half = SPACINGS[spacing](rng, star(rng)), rng.uniform(3, 8)
    track = build_track("star", np.repeat(line, rng.integers(1, 3, len(line)), axis=0), half, half)
    assert_sound(track)
    assert wall_crossings(track) == 0
    for wall in (track.left, track.right):
        offsets = distances(wall, line)
        assert 0.7 * half < offsets.min() <= offsets.max() < half + 0.5
        assert distances(track.centre, wall).min() >= 1.25


def test_paired_walls_keep_their_points_whichever_comes_first():
    for walls in [(circle(90), circle(100)), (circle(100), circle(90))]:
        track = build_track_from_walls("ring", *walls)
        np.testing.assert_array_equal(track.left, circle(90))
        np.testing.assert_array_equal(track.right, circle(100))


@pytest.mark.parametrize("seed", range(8))
def test_walls_may_differ_in_start_direction_and_number_of_points(seed):
    rng, original = np.random.default_rng(seed), generate_track(seed)
    right = along(original.right, (np.arange(900) / 900 + rng.random()) % 1)[:: (-1) ** seed]
    track = build_track_from_walls("apart", original.left, right)
    assert_sound(track)
    assert track.length_m == pytest.approx(original.length_m, rel=0.01)
    assert distances(track.left, original.left).max() < 0.3
    assert distances(track.right, original.right).max() < 0.5


@pytest.mark.parametrize("seed", range(8))
def test_given_walls_that_fold_are_mended(seed):
    line = along(star(np.random.default_rng(seed)), np.arange(400) / 400)
    ahead = np.roll(line, -1, axis=0) - np.roll(line, 1, axis=0)
    offset = 6 * ahead[:, ::-1] * [-1, 1] / np.linalg.norm(ahead, axis=1, keepdims=True)
    track = build_track_from_walls("folded", line + offset, line - offset)
    assert_sound(track)
    assert wall_crossings(track) == 0


@pytest.mark.parametrize(
    ("line", "width", "message"),
    [
        (circle(100)[:40], 6, "point 39: not a loop"),
        (circle(100)[[*range(20), 21, 20, *range(22, 60)]], 6, "point 20: the line doubles back"),
        (circle(100), np.where(np.arange(60) == 17, 1, 6), "point 17: too narrow"),
        (circle(100), np.where(np.arange(60) == 9, -1, 6), "point 9: a width is negative"),
        (circle(100), np.where(np.arange(60) == 3, np.nan, 6), "point 3: .* finite"),
        (circle(100), [6, 6], "one for each point"),
        (circle(0.01), 6, "must be metres"),
        (np.zeros((9, 2)), 6, "all its points are the same"),
        (np.zeros((9, 3)), 6, r"shape \(n, 2\)"),
        (circle(1e4, 50_001), 6, "3 to 50,000 points"),
    ],
)
def test_refusals_name_the_point_and_the_reason(line, width, message):
    with pytest.raises(HotlapError, match=message):
        build_track("bad", line, width, width)


def test_walls_that_are_mostly_noise_are_refused():
    noise = np.random.default_rng(0).normal(0, 1, (20_000, 2))
    with pytest.raises(HotlapError, match="smooth the points"):
        build_track_from_walls("noise", circle(3000, 20_000) + noise, circle(3050, 20_000) - noise)


@pytest.mark.filterwarnings("error")
def test_scribbles_are_built_soundly_or_refused():
    built = 0
    for seed in range(300):
        rng = np.random.default_rng(seed)
        line = rng.normal(0, 10 ** rng.uniform(0, 2.5), (rng.integers(3, 12), 2)).round()
        try:
            if seed % 2:
                track = build_track("scribble", line, *rng.uniform(0, 9, (2, len(line))))
            else:
                track = build_track_from_walls("scribble", line, line[seed % 3 :] * 0.7)
        except HotlapError:
            continue
        assert_sound(track)
        built += 1
    assert built > 5
