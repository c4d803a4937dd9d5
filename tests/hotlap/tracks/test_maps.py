"""Circuits from GeoJSON, GPX and logged longitudes and latitudes."""

import numpy as np
import pytest
from scipy.spatial import KDTree

from hotlap.errors import HotlapError
from hotlap.tracks.catalog import load_track
from hotlap.tracks.geometry import interpolate, stations_of, turns
from hotlap.tracks.options import AS_IS, TrackOptions
from support.track_shapes import degrees_of, geojson_text, gpx_text


def along(name, step_m, laps=1.0):
    track = load_track(name)
    at = np.linspace(0, laps * track.length_m, round(laps * track.length_m / step_m))
    return interpolate(track.centre, track.stations, at) - track.centre[0]


def loaded(path, text, choice="", options=AS_IS):
    path.write_text(text, encoding="utf-8")
    return load_track(f"{path}{choice}", options)


@pytest.mark.parametrize("place", [(9.3, 45.6), (-46.7, -23.7), (179.9995, 66.0)])
@pytest.mark.parametrize("name", ["eight", "random:3"])
def test_coarse_points_become_a_smooth_road_of_their_length(tmp_path, name, place):
    line = along(name, 20)
    track = loaded(tmp_path / "map.geojson", geojson_text(degrees_of(line, *place)))
    assert track.length_m == pytest.approx(stations_of(line)[-1], rel=0.002)
    assert np.median(track.widths) == pytest.approx(12)
    assert KDTree(track.centre).query(line)[0].max() < 8
    assert np.abs(turns(track.centre)).max() < np.abs(turns(line[:-1])).max() / 2


def test_every_form_gives_the_same_road_and_width_is_as_asked(tmp_path):
    degrees, narrow = degrees_of(along("meadow", 15)), TrackOptions(width=4)
    table = "time,Latitude,Longitude\n" + "\n".join(f"0,{y},{x}" for x, y in degrees.tolist())
    polygon = f'\ufeff{{"type": "Polygon", "coordinates": [{degrees.tolist()}]}}'
    texts = {"a.gpx": gpx_text(degrees), "b.json": polygon, "c.csv": table}
    texts["d.txt"] = geojson_text(np.column_stack([degrees, np.ones(len(degrees))]))
    first, *others = (loaded(tmp_path / name, text, "", narrow) for name, text in texts.items())
    assert all(np.array_equal(first.left, other.left) for other in others)
    assert (first.scale, first.widths.max()) == (1, pytest.approx(4))


@pytest.mark.parametrize("laps", [1.02, 1.5, 3.3])
@pytest.mark.parametrize("step_m", [1.5, 12])
def test_a_noisy_log_from_the_pits_and_on_past_the_line_gives_one_lap(tmp_path, laps, step_m):
    pits = np.linspace([0, -70], [0, 0], 20, endpoint=False)
    log = np.vstack([np.repeat(pits[:1], 50, axis=0), pits, along("meadow", step_m, laps + 0.01)])
    log += np.random.default_rng(0).normal(0, 0.3, log.shape)
    track = loaded(tmp_path / "log.gpx", gpx_text(degrees_of(log)))
    assert track.length_m == pytest.approx(load_track("meadow").length_m, rel=0.01)
    assert "took the first whole lap" in track.notes[0]


def test_of_several_lines_it_says_which_to_choose_and_how(tmp_path):
    path = tmp_path / "two.geojson"
    text = geojson_text(degrees_of(along("oval", 20, 0.2)), degrees_of(along("oval", 20)))
    for choice in "", "#3":
        with pytest.raises(HotlapError, match=r"2 lines \(#1 'line a'.*two.geojson#2\"$"):
            loaded(path, text, choice)
    assert loaded(path, text, "#2").name == "two-2"


@pytest.mark.parametrize(
    "name, text, reason",
    [
        ("open.gpx", gpx_text(degrees_of(along("meadow", 10, 0.7))), "not a loop"),
        ("back.gpx", gpx_text(degrees_of(np.c_[[0, 90, 200, 80, 0], np.zeros(5)])), "not a loop"),
        ("utm.geojson", geojson_text(along("oval", 20) + 5e5), "WGS 84"),
        ("point.geojson", '{"type": "Point", "coordinates": [1, 2]}', "holds no line"),
        ("odd.geojson", '{"type": "LineString", "coordinates": [1, 2]}', "not a longitude"),
        ("cut.geojson", '{"type": "LineStr', "not valid JSON"),
        ("list.json", "[[0, 0], [1, 1]]", "JSON, but not GeoJSON"),
        ("earth.kml", '<?xml version="1.0"?><kml/>', r"XML \(kml\), but not GPX"),
        ("map.yaml", "image: map.pgm", "a YAML file"),
        ("map.pgm", "P2\n2 2\n255\n0 0\n0 0", "an image"),
    ],
    ids=lambda value: value[:12],
)
def test_what_is_no_circuit_is_refused_as_what_it_is(tmp_path, name, text, reason):
    with pytest.raises(HotlapError, match=reason):
        loaded(tmp_path / name, text)
