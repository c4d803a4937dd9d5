import pytest

from hotlap_server.match.clock import TICK_NS, Clock, due_ns

MS = 10**6


def run(ticks, wake=lambda tick, due: due, wait=lambda tick: 0):
    """Drives a clock with made-up times. Returns it and the time at the end."""
    clock, now = Clock(0), 0
    for tick in range(ticks):
        woke = max(now, wake(tick, due_ns(clock.beat)))
        now = woke + wait(tick)
        clock.tick(woke, now)
    return clock, now


def test_lateness_does_not_add_up():
    clock, now = run(600, wake=lambda tick, due: due + 3 * MS)
    assert now == pytest.approx(10_003 * MS, abs=100)
    assert clock.report().overruns == 0 and clock.report().lateness_ms.p99 == 3


def test_a_timer_of_15_6_ms_keeps_the_pace():
    grain = 15_625_000
    clock, now = run(3600, wake=lambda tick, due: -(-due // grain) * grain)
    assert now == pytest.approx(60_000 * MS, abs=grain)
    assert (clock.report().overruns, clock.report().dropped_ticks) == (0, 0)


def test_a_stall_is_caught_up_by_two_ticks_and_the_rest_is_dropped():
    clock, now = run(120, wake=lambda tick, due: due + (995 * MS if tick == 10 else 0))
    assert clock.report().dropped_ticks == 58 and clock.report().overruns in (1, 2)
    assert now == pytest.approx(178 * TICK_NS, abs=100)


def test_waiting_for_policies_is_reported_apart_from_overruns():
    report = run(100, wait=lambda tick: 25 * MS)[0].report()
    assert (report.overruns, report.waited_ms, report.lateness_ms.max) == (0, 2500, 0)


def test_races_step_on_the_same_beats_whenever_they_began():
    assert Clock(10**12 + 1).beat == Clock(10**12 + 16 * MS).beat == 60_001
    assert due_ns(60_001) == 10**12 + 16_666_667
