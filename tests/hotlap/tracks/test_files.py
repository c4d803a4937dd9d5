import contextlib
import re

import numpy as np
import pytest

from hotlap.errors import HotlapError
from hotlap.tracks.catalog import load_track
from hotlap.tracks.options import TrackOptions
from support.track_shapes import CIRCUIT_HEADER, assert_sound, circle, csv_text, ring_table

RING = ring_table()
CLEAN = csv_text(RING)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
WALLS_HEADER = "left_x,left_y,right_x,right_y"
WALLS = np.hstack([circle(95), circle(107)])


@pytest.fixture
def load(tmp_path):
    def load(content, suffix=".csv", **options):
        path = tmp_path / f"ring{'.npy' if isinstance(content, np.ndarray) else suffix}"
        if isinstance(content, np.ndarray):
            np.save(path, content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_track(str(path), TrackOptions(**options))

    return load


def assert_ring(track, inner=95, outer=107):
    np.testing.assert_allclose(track.left, circle(inner), atol=0.02)
    np.testing.assert_allclose(track.right, circle(outer), atol=0.02)


def with_row(number, text):
    lines = CLEAN.splitlines()
    lines[number - 1] = text
    return "\n".join(lines)


SAME_RING = {
    "clean": CLEAN,
    "spaces": CLEAN.replace(",", ", "),
    "tabs": CLEAN.replace(",", "\t"),
    "aligned": CLEAN.replace(",", "   "),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": re.sub(r"[^;\n]+", r'"\g<0>"', EUROPEAN).replace(";", ","),
    "BOM and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "upper case": CLEAN.upper(),
    "other order": csv_text(RING[:, [3, 1, 2, 0]], "Left width (m),Y,widthRight,X [m]"),
    "other columns": csv_text(np.hstack([RING[:, :1], RING]), "id," + CIRCUIT_HEADER[2:]),
    "title": ("Nürburg ring;;;\n2024;12;;\n;;;\n" + EUROPEAN).encode("cp1252"),
    "blank rows": CLEAN.replace("\n", ",,\n,,,,,\n\n"),
    "units": CLEAN.replace("\n", "\nm,m,m,m\n", 1).replace("5.0000\n", "5.0000 m\n"),
    "comments": CLEAN.replace("\n", "\n# 1,2,3,4\n", 9),
    "minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "no header": csv_text(RING, header=None),
    "closed": csv_text(np.vstack([RING, RING[:1]])),
    "walls": csv_text(WALLS, WALLS_HEADER),
    "outer and inner": csv_text(WALLS, "x_outer,y_outer,x_inner,y_inner"),
    "array": RING,
}


@pytest.mark.parametrize("form", SAME_RING)
def test_every_form_of_a_file_gives_the_same_track(load, form):
    track = load(SAME_RING[form])
    assert (track.name, track.scale) == ("ring", 1)
    assert_ring(track)


def test_thousands_separators_beside_a_decimal_mark_are_read(load):
    rows = [";".join(f"{value:,.4f}" for value in row) for row in ring_table(2000)]
    assert_ring(load("x;y;w_right;w_left\n" + "\n".join(rows)), 1995, 2007)


def test_one_width_column_is_shared_between_the_sides(load):
    assert_ring(load(csv_text(RING[:, :3], "x,y,width")), 96.5, 103.5)


def test_one_wall_may_have_fewer_points(load):
    cells = [f"{x},{y}" for x, y in circle(95, 50)] + [","] * 30
    rows = [f"{left},{x},{y}" for left, (x, y) in zip(cells, circle(107, 80), strict=True)]
    track = load("\n".join([WALLS_HEADER, *rows]))
    assert track.length_m == pytest.approx(2 * np.pi * 101, rel=0.005)


def test_a_model_is_scaled_to_twelve_metres_unless_told_otherwise(load):
    model = csv_text(RING / 10)
    assert load(model).scale == pytest.approx(10)
    assert_ring(load(model))
    assert_ring(load(model, scale=5), 47.5, 53.5)
    assert_ring(load(model, width=8), 96, 104)


@pytest.mark.parametrize("direction", [1, -1])
def test_a_deepracer_array_is_driven_in_its_own_direction(load, direction):
    table = np.hstack([circle(10), circle(9.5), circle(10.5)])[[0, 1, *range(1, 60), 0]]
    track = load(table[::direction])
    assert track.scale == pytest.approx(12)
    np.testing.assert_allclose(track.centre, circle(120) * [1, direction], atol=1e-6)
    assert_sound(track)


@pytest.mark.parametrize(
    ("size", "options"),
    [
        (100, {"width": 12}),
        (10, {"width": 1.2}),
        (10, {"width": 1.2, "scale": 10}),
        (10, {"width": 12, "scale": 10}),
    ],
)
def test_a_plain_line_takes_its_width_from_the_option(load, size, options):
    assert_ring(load(csv_text(circle(size), "x,y"), **options), 94, 106)


@pytest.mark.parametrize("width", [None, 12])
@pytest.mark.parametrize(
    ("header", "message"),
    [
        ("# 1a2b\n# 3c4d\n# s_m; x_m; y_m; psi_rad; kappa_radpm; vx_mps; ax_mps2", "a race line"),
        (None, "7 unnamed columns"),
    ],
)
def test_a_race_line_is_never_taken_for_a_track(load, header, message, width):
    table = np.column_stack([np.arange(60), circle(100), np.ones((60, 4))])
    with pytest.raises(HotlapError, match=message):
        load(csv_text(table, header, ";"), width=width)


REFUSALS = {
    "row 7: 'abc' is not a number": with_row(7, "1,abc,7,5"),
    "row 7: 'nan' is not a number": with_row(7, "1,nan,7,5"),
    "row 7: '#REF!' is not a number": with_row(7, "#REF!,1,7,5"),
    "row 7: every number must be finite": with_row(7, "1e300,1,7,5"),
    "row 9: w_tr_left is empty": with_row(9, "1,2,7"),
    "row 2: a width is negative": with_row(2, "100,0,-7,5"),
    "row 19: too narrow": "Title\n\n" + with_row(17, "0,100,1,1"),
    "row 31: not a loop": csv_text(RING[:30]),
    "row 30: not a loop": np.hstack([circle(10), circle(9.5), circle(10.5)])[:30],
    "row 2: 8 cells in a table of 4": CLEAN.replace(".", ","),
    "another decimal mark": EUROPEAN.replace("7,0000", "7.000", 1),
    "decimals or thousands": "x;y;width\n0;0;9\n1,200;0;9\n1,200;900;9\n0;900;9",
    "give the road's --width": csv_text(circle(100), "# x_m,y_m"),
    "has the columns 'east,north'": csv_text(circle(100), "east,north"),
    "needs both": csv_text(RING, "x,y,w_tr_right_m,w_tr_lfet_m"),
    "more than one column is x": csv_text(RING, "x,y,width,X"),
    "4 unnamed columns": csv_text(WALLS + 200, header=None),
    "6 unnamed columns": np.column_stack([circle(100), np.ones((60, 4))]),
    "the road has no width": csv_text(RING * [1, 1, 0, 0]),
    "save it as CSV UTF-8": CLEAN.encode("utf-16"),
    "no table of numbers": "",
    "no rows of numbers": CIRCUIT_HEADER,
    "not a table of numbers": np.zeros(5),
    "not a readable .npy": np.array([{}, {}]),
    "more than 50,000 rows": "x,y\n" + "1,2\n" * 50_001,
    "16 MiB at most": b"1" * (16 * 2**20 + 1),
}


@pytest.mark.parametrize("message", REFUSALS)
def test_a_refusal_names_the_file_and_the_cause(load, message):
    with pytest.raises(HotlapError, match=rf"ring\.\w+: .*{re.escape(message)}"):
        load(REFUSALS[message])


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("form", ["clean", "decimal commas", "walls", "array"])
def test_a_damaged_file_gives_a_sound_track_or_a_refusal(load, tmp_path, form):
    load(SAME_RING[form])
    [path] = tmp_path.iterdir()
    original, rng = path.read_bytes(), np.random.default_rng(0)
    for _ in range(100):
        content = bytearray(original)
        for _ in range(rng.integers(1, 4)):
            start = int(len(content) * rng.random() ** 2)
            noise = rng.choice(list(b'0123456789,;."-e#\n\r \xff\x7f('), rng.integers(3))
            content[start : start + rng.integers(3)] = bytes(noise.tolist())
        with contextlib.suppress(HotlapError):
            assert_sound(load(bytes(content), path.suffix))
