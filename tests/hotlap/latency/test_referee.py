import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hotlap.errors import HotlapError
from hotlap.latency.budget import Budget
from hotlap.latency.referee import Moment, Referee, Reply
from hotlap.latency.verdict import Outcome, Overdue, PendingTurns, Turn

MS = 10**6
CAR = np.array([3])


def answer(cars=1, **fields):
    return Reply(np.zeros((cars, 1, 2), np.float32), **fields)


def stamped(ms):
    return Moment(round(ms * MS), round(ms * MS))


def read_at(ms):
    return Moment(0, round(ms * MS))


def asked(budget_ms=10, sent=stamped(0), **options):  # noqa: B008
    referee, turn = Referee(Budget(budget_ms), **options), Turn()
    referee.connect()
    assert referee.begin(turn, 0, 0)
    referee.written(sent)
    return referee, turn


def refused(referee, ms):
    turn = Turn()
    assert not referee.begin(turn, 1, ms * MS)
    return turn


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


@pytest.mark.parametrize("infer_ms", [None, 0.1, 400])
@pytest.mark.parametrize(
    ("sent", "arrived", "outcome", "latency_ms"),
    [
        (stamped(40), stamped(50), Outcome.GOOD, 10),
        (stamped(40), stamped(50.001), Outcome.LATE, 10.001),
        # The server's own readings: before and after the write, and at the read.
        (Moment(0, 2 * MS), read_at(10), Outcome.GOOD, 10),
        (Moment(0, 2 * MS), read_at(10.001), Outcome.UNVERIFIED, None),
        (Moment(0, 2 * MS), read_at(500), Outcome.UNVERIFIED, None),
        (Moment(0, 40 * MS), stamped(45), Outcome.UNVERIFIED, None),
        (Moment(0, 40 * MS), stamped(51), Outcome.LATE, 11),
    ],
)
def test_only_what_is_known_counts_whatever_the_service_claims(
    sent, arrived, outcome, latency_ms, infer_ms
):
    referee, turn = asked(sent=sent)
    referee.reply(answer(id=0, infer_ms=infer_ms), arrived)
    (verdict,) = turn.verdicts(0, CAR)
    assert (verdict.outcome, verdict.latency_ms, verdict.infer_ms) == (
        outcome,
        latency_ms,
        infer_ms,
    )
    assert (verdict.plans is not None) == (outcome is Outcome.GOOD) and not referee.is_owed


@settings(max_examples=500)
@given(
    takes=st.integers(1, 30 * MS),
    delays=st.tuples(*[st.sampled_from([0, MS // 10]) | st.integers(0, 50 * MS)] * 3),
    looks=st.lists(st.integers(0, 100 * MS), max_size=3),
    stamps=st.tuples(st.booleans(), st.booleans()),
)
def test_no_delay_of_the_server_makes_a_verdict_wrong(takes, delays, looks, stamps):
    left, written = delays[0], delays[0] + delays[1]
    came = left + takes
    referee, turn = asked(sent=Moment(left, left) if stamps[0] else Moment(0, written))
    for look in sorted(looks):
        if written <= look < came:
            referee.found_nothing(look)
    read = max(came, written) + delays[2]
    referee.reply(answer(), Moment(came, came) if stamps[1] else Moment(0, read))
    truth = Outcome.GOOD if takes <= 10 * MS else Outcome.LATE
    assert turn.outcome in ([truth] if all(stamps) else [truth, Outcome.UNVERIFIED])
    if turn.outcome is not Outcome.UNVERIFIED:
        assert turn.latency_ms <= 10 if truth is Outcome.GOOD else turn.latency_ms >= 10
    if all(stamps):
        assert turn.latency_ms == takes / MS


def test_a_look_counts_from_the_end_of_the_write():
    referee, turn = asked(sent=Moment(0, 40 * MS))
    referee.found_nothing(50 * MS - 1)
    assert referee.is_open
    referee.found_nothing(50 * MS)
    assert (turn.outcome, turn.reason) == (Outcome.LATE, "no answer within 10 ms")


@pytest.mark.parametrize(("read_ms", "latency_ms"), [(25, 25), (90, 24)])
def test_without_stamps_a_late_answer_is_not_charged_with_a_stall(read_ms, latency_ms):
    referee, turn = asked()
    referee.found_nothing(24 * MS)
    referee.reply(answer(), read_at(read_ms))
    assert turn.latency_ms == latency_ms


def test_a_late_answer_is_never_used_but_its_latency_is_recorded():
    (referee, turn), pending = asked(), PendingTurns()
    pending.add(turn, 0, CAR)
    assert pending.collect() == []
    referee.found_nothing(10 * MS)
    pending.add(refused(referee, 17), 1, CAR)
    assert [verdict.outcome for verdict in pending.collect()] == [Outcome.LATE, Outcome.OWED]
    referee.reply(answer(id=0), stamped(25))
    events = pending.collect()
    assert all(isinstance(event, Overdue) for event in events) and turn.plans is None
    assert [(event.turn, event.latency_ms) for event in events] == [(0, 25)]
    assert pending.collect() == [] and referee.begin(Turn(), 2, 33 * MS)


def test_a_turn_that_was_skipped_for_an_answer_that_lay_unread_is_no_miss():
    referee, _ = asked()
    referee.found_nothing(10 * MS)
    skipped = refused(referee, 40)
    referee.reply(answer(), stamped(12))
    assert (skipped.outcome, skipped.latency_ms) == (Outcome.UNVERIFIED, None)


@pytest.mark.parametrize(
    ("reply", "outcome", "stays"),
    [
        (answer(id=7), Outcome.UNASKED, False),
        (Reply(fault=Outcome.ERROR), Outcome.ERROR, False),
        (Reply(fault=Outcome.MALFORMED), Outcome.MALFORMED, True),
    ],
)
@pytest.mark.parametrize("arrived", [stamped(1), read_at(500)])
def test_a_faulty_reply_is_a_miss_whenever_it_came(reply, outcome, stays, arrived):
    referee, turn = asked()
    referee.reply(reply, arrived)
    assert (turn.outcome, referee.connected) == (outcome, stays)


def test_a_late_reply_says_what_else_is_wrong_with_it():
    referee, turn = asked()
    referee.reply(Reply(reason="it is junk"), stamped(11))
    assert turn.reason == "no answer within 10 ms, and it is junk"


def test_an_unasked_reply_costs_one_turn_even_if_the_redial_is_quick():
    referee, turn = asked()
    referee.reply(answer(), stamped(1))
    referee.reply(answer(), stamped(2))
    assert not referee.connected
    referee.connect()
    assert (turn.outcome, refused(referee, 17).outcome) == (Outcome.GOOD, Outcome.UNASKED)
    assert referee.begin(Turn(), 2, 33 * MS)


def test_each_race_gets_its_own_rows_and_a_bad_row_misses_only_its_car():
    referee, turn = asked()
    plans = np.arange(10, dtype=np.float32).reshape(5, 1, 2)
    referee.reply(Reply(plans, np.arange(5) == 3), stamped(1))
    (first,) = turn.verdicts(7, np.array([0, 1]))
    good, bad = turn.verdicts(90, np.array([2, 5, 6]), first_row=2)
    assert (first.turn, first.plans[:, 0, 0].tolist()) == (7, [0, 2])
    assert (good.turn, good.cars.tolist(), good.plans[:, 0, 0].tolist()) == (90, [2, 6], [4, 8])
    assert (bad.cars.tolist(), bad.outcome, bad.plans) == ([5], Outcome.NON_FINITE, None)


def test_a_lost_connection_misses_the_open_turn_and_those_after_it():
    referee, turn = asked()
    referee.disconnect("gone", MS)
    assert [(one.outcome, one.reason) for one in (turn, refused(referee, 17))] == [
        (Outcome.DOWN, "gone")
    ] * 2


@pytest.mark.parametrize(("budget_ms", "redial_ms"), [(10, 2000), (1000, 3000)])
def test_an_answer_owed_for_two_seconds_or_three_turns_ends_the_connection(budget_ms, redial_ms):
    referee, turn = asked(budget_ms)
    referee.found_nothing(budget_ms * MS)
    skipped = refused(referee, 1000)
    referee.found_nothing(redial_ms * MS - 1)
    assert referee.connected and referee.look_at_ns == redial_ms * MS
    referee.found_nothing(redial_ms * MS)
    assert not referee.connected
    assert (turn.latency_ms, skipped.waited_ms) == (redial_ms, redial_ms - 1000)


def test_lockstep_waits_a_minute_for_the_first_answer_and_ten_seconds_for_the_others():
    referee, first = asked(lockstep=True)
    referee.found_nothing(59_000 * MS)
    referee.reply(answer(), stamped(59_500))
    assert first.outcome is Outcome.GOOD and referee.begin(second := Turn(), 1, 60_000 * MS)
    referee.written(stamped(60_000))
    referee.found_nothing(70_000 * MS)
    assert (second.outcome, second.reason) == (Outcome.LATE, "no answer within 10 s")
