from types import SimpleNamespace

import pytest

from hotlap.setting import DEFAULT_SETTING, TICK_S
from hotlap_client.input_log import REPEAT_S, InputLog
from hotlap_client.wheel import DriverInput

LEFT = DriverInput(-1.0, 0.4, True)


def car(steering=0.0, input_id=0):
    """At 20 m/s, where full lock turns it by 15 / 20 radians a second."""
    return SimpleNamespace(state=[0.5, steering], action=(steering, 0.5), input_id=input_id)


def test_an_input_is_sent_when_it_changes_and_repeated_while_it_does_not():
    log = InputLog()
    sent = [
        log.due(*at)
        for at in [(DriverInput(), 0), (DriverInput(), 0.01), (LEFT, 0.02), (LEFT, 0.03)]
    ]
    assert [message and message.steer for message in sent] == [0, None, -1, None]
    assert log.due(LEFT, 0.03 + REPEAT_S).id == 3


def test_the_car_is_drawn_turned_by_what_is_on_its_way():
    log, parameters = InputLog(), DEFAULT_SETTING.car
    log.note(car(input_id=log.due(DriverInput(), 0).id), 0.1)
    assert log.round_trip_s == 0.1
    assert log.turn_to_come(car(), parameters, 1, pupil=False) == 0
    whole_lead = pytest.approx(0.75 * (0.1 + TICK_S))
    assert log.turn_to_come(car(steering=-1), parameters, 1, pupil=True) == whole_lead

    log.due(LEFT, 1)
    assert 0 < log.turn_to_come(car(), parameters, 1, pupil=False) < 0.001
    assert log.turn_to_come(car(steering=-1), parameters, 2, pupil=False) == whole_lead
