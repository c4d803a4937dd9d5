"""Times are made up, and the car covers half a metre a tick."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from hotlap_client.playhead import MAX_GUESS_TICKS, Playhead


def frame(tick, x=None, angle=0.0):
    heading = math.cos(angle), math.sin(angle)
    car = SimpleNamespace(x=tick / 2 if x is None else x, y=0.0, heading=heading, touching=False)
    car.state = [0.0]
    return SimpleNamespace(tick=tick, cars=[car])


def shown(frames, arrivals, rate, seconds):
    playhead, waiting, poses = Playhead(), list(zip(frames, arrivals, strict=True)), []
    for now in np.arange(arrivals[0], seconds, 1 / rate):
        while waiting and waiting[0][1] <= now:
            playhead.add(*waiting.pop(0))
        poses.append(playhead.poses(now, moving=True)[0])
    return poses


@pytest.mark.parametrize("rate", [30, 60, 75, 144])
def test_motion_is_even_although_frames_are_not(rate):
    arrivals = np.sort(np.arange(300) / 60 + np.random.default_rng(0).uniform(0, 0.03, 300))
    poses = shown(map(frame, range(300)), arrivals, rate, 4.9)
    speeds = np.diff([pose.x for pose in poses[rate:]]) * rate
    assert speeds == pytest.approx(30, rel=0.05)


def test_punctual_frames_are_shown_one_tick_late():
    poses = shown(map(frame, range(200)), np.arange(200) / 60, 60, 3.001)
    assert poses[-1].x == pytest.approx(179 / 2, abs=0.01)


def test_a_car_does_not_run_on_when_frames_stop():
    poses = shown(map(frame, range(60)), np.arange(60) / 60, 60, 3)
    assert poses[-1].x == (59 + MAX_GUESS_TICKS) / 2


def test_a_car_that_is_put_back_jumps_and_one_that_turns_past_west_does_not_spin():
    frames = [frame(t, x=9.0 * (t > 30), angle=math.pi + (t - 30) / 99) for t in range(60)]
    poses = shown(frames, np.arange(60) / 60, 144, 0.9)
    assert {pose.x for pose in poses} == {0, 9}
    assert all(math.cos(pose.angle) < -0.9 for pose in poses)
