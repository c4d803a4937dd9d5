"""No file is misread in silence."""

import numpy as np
import pytest

from hotlap.errors import HotlapError
from hotlap.tracks.catalog import load_track
from support.processes import hotlap_json, run_hotlap

ANGLES = np.arange(200) * 2 * np.pi / 200
TABLE = np.column_stack([90 * np.cos(ANGLES), 90 * np.sin(ANGLES), np.full((200, 2), 6)])
HEADER = "x_m,y_m,w_tr_right_m,w_tr_left_m"


def written(folder, header, table=TABLE):
    np.savetxt(folder / "t.csv", table, "%.4f", ",", header=header, comments="")
    return str(folder / "t.csv")


@pytest.mark.parametrize(
    "header, factor",
    [
        ("# x_ref_m,y_ref_m,width_right_m,width_left_m", 1),
        ("x,y,w_right,w_left\nmeters,[m],(m),m", 1),
        ("m,m,m,m", 1),
        ("x,y,w_right,w_left\n-,-,,-", 1),
        ("x,y,w_right,w_left\nmm,mm,mm,mm", 1000),
        ("x,y,w_right,w_left\nft,ft,ft,ft", 1 / 0.3048),
    ],
)
def test_names_and_units_are_understood(tmp_path, header, factor):
    track = load_track(written(tmp_path, header, TABLE * factor))
    assert (track.length_m, track.widths.max()) == pytest.approx((2 * np.pi * 90, 12), rel=1e-3)


def test_other_columns_may_have_other_units_but_lengths_may_not(tmp_path):
    header = "x,y,w_right,w_left,v,psi,kappa\nm,m,m,m,m/s,rad,1/m"
    track = load_track(written(tmp_path, header, np.hstack([TABLE, TABLE[:, :3]])))
    assert track.notes == ("ignored the columns v, psi, kappa",)
    with pytest.raises(HotlapError, match="is in 'deg'"):
        load_track(written(tmp_path, "x,y,w_right,w_left\ndeg,deg,m,m"))


def test_a_row_without_width_is_refused_by_its_number(tmp_path):
    table = TABLE.copy()
    table[9, 2:] = 0
    with pytest.raises(HotlapError, match="row 11: too narrow"):
        load_track(written(tmp_path, HEADER, table))


def test_check_says_what_it_assumed_and_mended_and_else_nothing(tmp_path):
    assert hotlap_json("track", "check", written(tmp_path, HEADER))["tracks"][0]["notes"] == []
    file = written(tmp_path, "", np.insert(TABLE, 5, TABLE[5], axis=0) / 10)
    said = run_hotlap("track", "check", file, "--reverse").stdout
    assert "x, y, and the widths" in said and "dropped 1 " in said and "scaled it by 10" in said
