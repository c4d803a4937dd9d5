import pytest

from hotlap.errors import HotlapError
from hotlap.setting import DEFAULT_SETTING, Sensors, Setting
from hotlap.toml_file import read_toml


def read(tmp_path, content):
    (tmp_path / "setting.toml").write_bytes(content)
    return read_toml(tmp_path / "setting.toml", Setting)


def test_a_file_as_notepad_saves_it(tmp_path):
    setting = read(tmp_path, b"\xef\xbb\xbf[sensors]\r\nray_angles_deg = [-60, 0, 60]\r\n")
    assert setting.state_size == 5 and setting.car == DEFAULT_SETTING.car


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"[car]\ngrip = 3", "car.grip: no such key"),
        (b"[car]\ngrip_mps2 = nan", "car.grip_mps2: .*finite"),
        (b"[car]\ntop_speed_mps = 90", "at most 57"),
        (b"[sensors]\nray_angles_deg = [30, -30]", "must ascend"),
        (b"[car", "not valid TOML"),
        ("[car]".encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_mistakes_are_named(tmp_path, content, cause):
    with pytest.raises(HotlapError, match=cause):
        read(tmp_path, content)


def test_a_mismatch_names_what_differs():
    with pytest.raises(HotlapError, match=r"mine was made with sensors.ray_range_m = 30.0, not 60"):
        DEFAULT_SETTING.require(Setting(sensors=Sensors(ray_range_m=30)), "mine")
