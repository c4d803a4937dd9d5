"""Whatever is done to a track file, it is refused in words or can be driven."""

import contextlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hotlap.errors import HotlapError
from hotlap.physics.simulator import Simulator
from hotlap.tracks.catalog import load_track
from hotlap.tracks.options import TrackOptions
from support.track_shapes import (
    cones_text,
    csv_text,
    degrees_of,
    geojson_text,
    gpx_text,
    ring_table,
)

SCRAPS = [
    b"",
    b"0",
    b"-",
    b"99",
    b"e9",
    b"e-300",
    b",",
    b";",
    b".",
    b'"',
    b"\n",
    b"\0",
    b"\xff",
    b"#",
]
EDITS = st.lists(
    st.tuples(st.integers(0, 10**4), st.integers(0, 12), st.sampled_from(SCRAPS)), max_size=4
)


@pytest.mark.parametrize("suffix", [".csv", ".npy", ".geojson", ".gpx", ".cones"])
@given(edits=EDITS, width=st.sampled_from([None, 1, 9, 300]))
def test_an_edited_file(tmp_path_factory, suffix, edits, width):
    path = tmp_path_factory.getbasetemp() / f"edited{suffix}"
    if suffix == ".npy":
        np.save(path, ring_table())
    elif suffix == ".csv":
        path.write_text(csv_text(ring_table()))
    elif suffix == ".cones":
        path.write_text(cones_text(load_track("oval"), step_m=40))
    else:
        degrees = degrees_of(load_track("oval").centre[::6])
        path.write_text((gpx_text if suffix == ".gpx" else geojson_text)(degrees))
    content = bytearray(path.read_bytes())
    for place, length, scrap in edits:
        at = place % len(content)
        content[at : at + length] = scrap if suffix != ".npy" else (scrap * 12)[:length]
    path.write_bytes(content)

    with contextlib.suppress(HotlapError):
        simulator = Simulator([load_track(str(path), TrackOptions(width))], 1)
        for _ in range(300):
            states = simulator.step([[0.1, 1]])
        assert (np.abs(states) <= 1).all()
