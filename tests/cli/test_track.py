import json

import pytest
from matplotlib.image import imread

from support.courses import write_ring
from support.processes import run_hotlap
from support.track_shapes import csv_text, ring_table


@pytest.fixture
def track(tmp_path):
    return lambda *arguments: run_hotlap("track", *arguments, cwd=tmp_path)


def test_check_reports_every_file_of_a_folder_and_fails_if_one_is_refused(track, tmp_path):
    (tmp_path / "half.csv").write_text(csv_text(ring_table()[:30]))
    (tmp_path / "model.csv").write_text(csv_text(ring_table() / 10))
    done = track("check", ".", "--json")
    [model], [half] = json.loads(done.stdout).values()
    assert (model["name"], model["scale"]) == ("model", pytest.approx(10))
    assert model["length_m"] == pytest.approx(634.3, abs=0.1)
    assert half["reason"].startswith("half.csv: row 31: not a loop")
    assert (done.returncode, done.stderr) == (1, f"hotlap: {half['reason']}\n")


def test_check_prints_a_table_of_the_variants_asked_for(track):
    done = track("check", "oval", "--width", "9", "--scale", "2", "--reverse")
    assert done.returncode == 0
    assert "oval-reversed 1731 9.0 2" in " ".join(done.stdout.split())


def test_show_draws_the_road_and_replaces_no_file_unasked(track, tmp_path):
    assert track("show", "random:1").stdout == "random-1.png\n"
    pixels = imread(tmp_path / "random-1.png")[..., :3] * 255
    assert (abs(pixels - [0xD9, 0xDC, 0xE1]) < 1).all(axis=2).mean() > 0.005
    again = track("show", "random:1")
    assert (again.returncode, again.stderr.count("\n")) == (1, 1)
    assert "--out" in again.stderr


def test_a_name_is_printed_whatever_the_locale(tmp_path):
    track = write_ring(tmp_path).rename(tmp_path / "鈴鹿.csv")
    done = run_hotlap("track", "check", track, env={"PYTHONIOENCODING": "cp1252"})
    assert done.returncode == 0 and "鈴鹿" in done.stdout
