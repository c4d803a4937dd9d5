import pytest

from hotlap_server.match.capacity import UNMEASURED_RACES, Capacity
from hotlap_server.match.clock import due_ns

MS = 10**6


def after(races, ms_each, late_ms=lambda beat: 0, beats=180):
    """A capacity that has seen three seconds of made-up beats, and the time then."""
    capacity, beat = Capacity(), 0
    while beat < beats:
        began = due_ns(beat) + late_ms(beat) * MS
        capacity.note(due_ns(beat), began, began + round(races * ms_each * MS), races)
        beat += 1 + max(late_ms(beat) // 17 - 2, 0)
    return capacity, due_ns(beat)


@pytest.mark.parametrize(("races", "full"), [(1, False), (100, False), (125, True)])
def test_it_is_full_before_a_beat_takes_a_whole_tick(races, full):
    capacity, now = after(races, 0.1)
    assert capacity.is_full(now) == full


def test_races_that_start_together_are_let_in_at_the_measured_cost():
    assert Capacity().has_room(0, UNMEASURED_RACES) and not Capacity().has_room(0, 100)
    capacity, now = after(10, 0.2)
    assert capacity.has_room(now, 62) and not capacity.has_room(now, 63)


@pytest.mark.parametrize(
    ("late_ms", "full"),
    [
        (lambda beat: 15, False),  # coarse timers
        (lambda beat: 900 * (beat == 120), False),  # one stall
        (lambda beat: 90 * (beat % 6 == 0), True),
    ],
)
def test_only_losing_time_again_and_again_makes_it_full(late_ms, full):
    capacity, now = after(3, 0.1, late_ms)
    assert capacity.is_full(now) == full and capacity.has_room(now, 4) != full
    assert not capacity.is_full(now + 60_000 * MS)


def test_the_cost_of_the_beat_itself_does_not_keep_a_crowd_out():
    capacity, races = Capacity(), 1
    for beat in range(120):
        capacity.note(due_ns(beat), due_ns(beat), due_ns(beat) + MS + races * MS // 10, races)
        while beat > 20 and capacity.has_room(due_ns(beat), races + 1):
            races += 1
    assert 110 <= races <= 115  # 1 ms and 115 times 0.1 ms are three quarters of a tick
