"""The window's side of the test vectors. web/test_vectors.py is the page's."""

import pytest

from hotlap.setting import DEFAULT_SETTING
from hotlap.wire.stream import CarFrame, Frame
from hotlap_client.input_log import InputLog
from hotlap_client.playhead import Playhead
from hotlap_client.wheel import DriverInput, driver_input
from support.vectors import INPUTS, PLAYOUTS, TURNS


def car(speed=0.0, steering=0.0):
    state, action = [speed / 40, steering], (steering, 0.5)
    return CarFrame(0, 0, (1, 0), state, action, "running", 1, 0, 0, 0, 0, None, None, 0, 0, False)


@pytest.mark.parametrize("case", INPUTS)
def test_inputs(case):
    given = driver_input(case["held"], case["stick"], case["push"], case["brake"])
    assert list(given) == pytest.approx(case["gives"])


@pytest.mark.parametrize("case", TURNS)
def test_turns(case):
    log, shown = InputLog(), car(case["speed"], case["steering"])
    log.round_trip_s = case["round_trip_ms"] / 1000
    log.due(DriverInput(case["steer"], 0.4, not case["pupil"]), 0)
    turn = log.turn_to_come(shown, DEFAULT_SETTING.car, 1, pupil=case["pupil"])
    assert turn == pytest.approx(case["turn"])


@pytest.mark.parametrize(("arrivals_ms", "wanted"), PLAYOUTS)
def test_playouts(arrivals_ms, wanted):
    playhead, waiting = Playhead(), list(enumerate(arrivals_ms))
    for now_ms in range(200, 3001, 10):
        while waiting and waiting[0][1] <= now_ms:
            tick, ms = waiting.pop(0)
            playhead.add(Frame(tick=tick, countdown_s=0, cars=[car()]), ms / 1000)
        playhead.poses(now_ms / 1000, moving=True)
    assert playhead.tick == pytest.approx(wanted, abs=0.01)
