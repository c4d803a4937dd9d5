import av
import numpy as np
import pytest
from PIL import Image

from support.courses import write_ring
from support.processes import refusal, run_hotlap


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    folder = tmp_path_factory.mktemp("video")
    race = ["race", "rules", "td3", "--track", write_ring(folder, radius=30), "--laps", 1]
    run_hotlap(*race, "--lockstep", "--headless", "--replay", folder / "race.npz")
    return folder / "race.npz"


def test_a_gif_and_an_mp4_last_as_long_as_asked_and_move(replay, tmp_path):
    for name, more in (("a.gif", ["--whole-track"]), ("a.mp4", ["--follow", "rules"])):
        part = ["--video", tmp_path / name, "--start", 2, "--seconds", 1, *more]
        assert "shows 2 to 3.0 s" in run_hotlap("replay", replay, *part).stderr
    with Image.open(tmp_path / "a.gif") as gif:
        assert (gif.size, gif.n_frames, gif.info["duration"]) == ((640, 360), 20, 50)
    with av.open(tmp_path / "a.mp4") as video:
        frames = [frame.to_ndarray(format="gray") for frame in video.decode(video=0)]
    assert len(frames) == 30 and np.abs(frames[0] / 1 - frames[-1]).mean() > 2


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["--video", "a.avi"], "must end in .gif or .mp4"),
        (["--video", "a.gif", "--seconds", 61], "may last 60 s"),
        (["--video", "a.gif", "--start", 999], "lasts only"),
        (["--video", "a.gif", "--follow", "x"], "there are rules, td3"),
        (["--start", 1], "--start is for --video"),
    ],
)
def test_mistakes_get_one_line(replay, arguments, told):
    assert told in refusal("replay", replay, *arguments, cwd=replay.parent)
