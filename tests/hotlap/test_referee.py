import numpy as np
import pytest

from hotlap.budget import Budget
from hotlap.errors import HotlapError
from hotlap.referee import Referee, Reply
from hotlap.verdict import Outcome, Overdue, Verdict

MS = 10**6
CAR = np.array([3])


def answer(cars=1, **fields):
    return Reply(np.zeros((cars, 1, 2), np.float32), np.ones(cars, bool), **fields)


def asked(budget_ms=10, cars=CAR, **options):
    referee = Referee(Budget(budget_ms), **options)
    referee.connect()
    assert referee.turn(0, cars, 0)
    referee.written(0)
    return referee


def outcomes(referee):
    return [event.outcome for event in referee.events() if isinstance(event, Verdict)]


@pytest.mark.parametrize(
    ("ms", "ticks"),
    [(1, 1), (16, 1), (16.666, 1), (16.667, 2), (33, 2), (50, 3), (100, 6), (1000, 60)],
)
def test_turn_length(ms, ticks):
    assert Budget(ms).turn_ticks == ticks


@pytest.mark.parametrize("ms", [0.9, 1001, float("nan")])
def test_a_budget_out_of_range_is_refused(ms):
    with pytest.raises(HotlapError, match="1 to 1000 ms"):
        Budget(ms)


def test_an_answer_on_the_deadline_is_good():
    referee = asked()
    referee.reply(answer(id=0, infer_ms=2.0), 10 * MS)
    (verdict,) = referee.events()
    assert (verdict.outcome, verdict.latency_ms, verdict.infer_ms) == (Outcome.GOOD, 10, 2)
    assert referee.deadline_ns is None


def test_a_look_before_the_deadline_decides_nothing():
    referee = asked()
    referee.found_nothing(10 * MS - 1)
    assert referee.events() == []


def test_the_budget_runs_from_the_write():
    referee = asked()
    referee.written(40 * MS)
    referee.found_nothing(49 * MS)
    referee.reply(answer(), 49 * MS)
    assert outcomes(referee) == [Outcome.UNVERIFIED]


def test_a_late_answer_is_never_used_but_its_latency_is_recorded():
    referee = asked()
    referee.found_nothing(10 * MS)
    assert outcomes(referee) == [Outcome.LATE]
    assert not referee.turn(1, CAR, 17 * MS)
    assert outcomes(referee) == [Outcome.OWED]
    referee.reply(answer(id=0), 25 * MS)
    events = referee.events()
    assert all(isinstance(event, Overdue) for event in events)
    assert [(event.turn, event.latency_ms) for event in events] == [(0, 25), (1, 8)]
    assert referee.turn(2, CAR, 33 * MS)


@pytest.mark.parametrize(
    ("infer_ms", "outcome"),
    [(None, Outcome.UNVERIFIED), (10, Outcome.UNVERIFIED), (10.1, Outcome.LATE)],
)
def test_an_answer_that_the_server_was_late_to_find(infer_ms, outcome):
    referee = asked()
    referee.reply(answer(infer_ms=infer_ms), 500 * MS)
    (verdict,) = referee.events()
    assert verdict.outcome is outcome and (verdict.plans is None) == outcome.is_miss


@pytest.mark.parametrize(
    ("reply", "outcome", "stays"),
    [
        (answer(id=7), Outcome.UNASKED, False),
        (Reply(fault=Outcome.ERROR), Outcome.ERROR, False),
        (Reply(fault=Outcome.MALFORMED), Outcome.MALFORMED, True),
    ],
)
def test_faulty_replies(reply, outcome, stays):
    referee = asked()
    referee.reply(reply, MS)
    assert (outcomes(referee), referee.connected) == ([outcome], stays)


def test_an_unasked_reply_costs_one_turn_even_if_the_redial_is_quick():
    referee = asked()
    referee.reply(answer(), MS)
    referee.reply(answer(), 2 * MS)
    assert not referee.connected
    referee.connect()
    assert not referee.turn(1, CAR, 17 * MS) and referee.turn(2, CAR, 33 * MS)
    assert outcomes(referee) == [Outcome.GOOD, Outcome.UNASKED]


def test_a_bad_row_misses_only_its_car():
    referee, reply = asked(cars=np.array([2, 5, 6])), answer(3)
    reply.finite[1] = False
    referee.reply(reply, MS)
    good, bad = referee.events()
    assert (good.cars.tolist(), good.plans.shape) == ([2, 6], (2, 1, 2))
    assert (bad.cars.tolist(), bad.outcome, bad.plans) == ([5], Outcome.NON_FINITE, None)


def test_a_lost_connection_misses_the_open_turn_and_those_after_it():
    referee = asked()
    referee.disconnect(MS, "gone")
    assert not referee.turn(1, CAR, 17 * MS)
    assert [(e.turn, e.outcome, e.reason) for e in referee.events()] == [
        (0, Outcome.DOWN, "gone"),
        (1, Outcome.DOWN, "gone"),
    ]


@pytest.mark.parametrize(("budget_ms", "redial_tick"), [(10, 120), (1000, 180)])
def test_an_answer_owed_for_two_seconds_or_three_turns_ends_the_connection(budget_ms, redial_tick):
    referee = asked(budget_ms)
    referee.found_nothing(budget_ms * MS)
    step = Budget(budget_ms).turn_ticks
    for tick in range(step, redial_tick + 1, step):
        assert referee.connected
        referee.turn(tick, CAR, tick * 10**9 // 60)
    assert not referee.connected
    waits = [event.latency_ms for event in referee.events() if isinstance(event, Overdue)]
    assert len(waits) == redial_tick // step and waits[0] == pytest.approx(redial_tick / 0.06)


def test_lockstep_judges_no_lateness_short_of_ten_seconds():
    referee = asked(lockstep=True)
    referee.found_nothing(9000 * MS)
    referee.reply(answer(infer_ms=9000), 9500 * MS)
    assert outcomes(referee) == [Outcome.GOOD]
