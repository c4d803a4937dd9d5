import numpy as np
import pytest

from hotlap.race.controls import Controls

FIRST = np.array([0])


def steering(controls, answers, ticks):
    """The steer of each step, given {turn: rows of steer}."""
    applied = []
    for tick in range(ticks):
        if tick in answers:
            controls.answer(FIRST, tick, np.array([[[s, 1] for s in answers[tick]]], np.float32))
        applied.append(controls.actions(tick)[0, 0] * 8)
    return applied


def test_under_one_tick_an_answer_drives_the_very_next_step():
    assert steering(Controls([1]), {0: [1 / 8], 1: [2 / 8]}, 3) == [1, 2, 2]


def test_an_answer_waits_for_its_tick_and_is_held_through_a_miss():
    answers = {0: [1 / 8], 3: [2 / 8], 9: [3 / 8]}
    assert steering(Controls([3]), answers, 12) == [0, 0, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3]


def test_rows_are_a_plan_whose_last_is_held():
    answers = {0: [1 / 8, 2 / 8, 3 / 8], 6: [4 / 8]}
    assert steering(Controls([2]), answers, 9) == [0, 1, 2, 3, 3, 3, 3, 4, 4]


@pytest.mark.parametrize(("turn_ticks", "held"), [(1, 30), (10, 30), (60, 180)])
def test_silence_brakes_the_car_until_answers_return(turn_ticks, held):
    applied = steering(Controls([turn_ticks, 60]), {0: [1 / 8], 480: [2 / 8]}, 540)
    assert applied.count(1) == held
    assert applied[turn_ticks - 1 + held : 479 + turn_ticks] == [0] * (480 - held)
    assert applied[479 + turn_ticks] == 2


def test_ten_seconds_of_silence_abandon_a_car():
    controls = Controls([1, 1])
    controls.answer(np.array([1]), 100, np.zeros((1, 1, 2), np.float32))
    assert [controls.abandoned(tick) for tick in (599, 600, 700)] == [[], [0], [0, 1]]


@pytest.mark.parametrize("turn_ticks", [1, 3, 60])
def test_unverified_turns_hold_the_action_and_bring_braking_and_retiring_no_nearer(turn_ticks):
    controls, excused, held = Controls([turn_ticks]), 900, max(30, 3 * turn_ticks)
    controls.answer(FIRST, 0, np.float32([[[0.25, 1], [0.5, 1]]]))
    applied = []
    for tick in range(1200):
        if 0 < tick <= excused and tick % turn_ticks == 0:
            controls.excuse(FIRST, tick)
        applied.append(controls.actions(tick)[0, 0])
        assert controls.is_stopped(0, tick) == (tick >= turn_ticks - 1 + held + excused)
    assert np.trim_zeros(applied) == [0.25] + [0.5] * (held + excused - 1)
    retires = turn_ticks - 1 + excused + 600
    assert (controls.abandoned(retires - 1), controls.abandoned(retires)) == ([], [0])


def test_an_unverified_turn_does_not_start_a_car_that_has_stopped():
    controls = Controls([1])
    steering(controls, {0: [1 / 8]}, 40)
    controls.excuse(FIRST, 40)
    assert controls.is_stopped(0, 40) and not controls.actions(40).any()
