import asyncio
import dataclasses

import numpy as np
import pytest

from hotlap.latency.budget import Budget
from hotlap.latency.referee import Moment, Referee, Reply
from hotlap.latency.verdict import Outcome, PendingTurns, Turn, Verdict
from hotlap_policies.loadtest.load import Load
from hotlap_policies.loadtest.report import verdict
from hotlap_policies.loadtest.samples import Samples
from hotlap_policies.loadtest.search import find_max
from hotlap_policies.loadtest.summary import summarise, upper_bound

MS = 10**6


def made_up_run(takes_ms, cars=4, lateness_ms=0.2):
    """Ten seconds against a service that takes `takes_ms(turn)`, with no clock."""
    referee, samples, due_ns = Referee(Budget(10)), Samples(), None
    pending = PendingTurns(samples.record_wait)
    reply = Reply(np.zeros((cars, 1, 2), np.float32), infer_ms=0.5)
    referee.connect()
    for tick in range(601):
        now_ns = tick * 10**9 // 60
        if due_ns is not None:
            referee.found_nothing(min(due_ns - 1, now_ns))
            if due_ns <= now_ns:
                referee.reply(reply, Moment(due_ns, due_ns))
        samples.record(pending.collect())
        if tick < 600:
            pending.add(turn := Turn(), tick, np.arange(cars))
            if referee.begin(turn, tick, now_ns):
                referee.written(Moment(now_ns, now_ns))
                due_ns = now_ns + int(takes_ms(tick) * MS)
        samples.lateness_ms.append(lateness_ms)
    return summarise("made up", Load(cars), samples)


def test_percentiles_of_a_known_delay():
    summary = made_up_run(lambda turn: 1 + turn % 100 * 0.05)
    latency = summary.latency_ms
    assert (latency.p50, latency.p90, latency.p99, latency.max) == (3.45, 5.45, 5.9, 5.95)
    assert (summary.infer_ms.p99, summary.other_ms.p50) == (0.5, 2.95)
    assert (summary.requests, summary.misses, summary.valid) == (2400, 0, True)
    assert summary.offered_per_s == summary.achieved_per_s == 240


def test_one_freeze_of_a_second_is_a_tenth_of_the_turns_and_shows_in_p99():
    summary = made_up_run(lambda turn: 999 if turn == 300 else 1)
    assert summary.miss_rate == 0.1 and summary.miss_causes == {"late": 4, "owed": 236}
    assert summary.turn_ms.p99 == pytest.approx(899) and summary.turn_ms.p50 == 1
    assert (summary.latency_ms.p99, summary.latency_ms.max) == (1, 999)


def test_a_service_that_is_always_late_does_not_hold_and_no_answer_seems_quicker_than_it_was():
    summary = made_up_run(lambda turn: 25)
    assert summary.holds is False and set(summary.latency_quantiles_ms) == {25}
    assert (summary.latency_ms.p50, summary.skipped_wait_ms.p50) == (25, 8.333)
    assert verdict(summary).startswith("made up does not hold 10 ms for 4 cars: 100.00%")
    lone = summary.model_copy(update={"cars": 1, "max_cars": 0})
    assert "does not hold 10 ms even for 1 car:" in verdict(lone)
    assert verdict(made_up_run(lambda turn: 1)).startswith("made up holds 10 ms for 4 cars")


def test_a_generator_that_falls_behind_spoils_the_run():
    summary = made_up_run(lambda turn: 1, lateness_ms=40)
    assert not summary.valid and summary.holds is None and "40 ms behind" in verdict(summary)


def test_answers_that_the_generator_could_not_time_spoil_the_run():
    samples = Samples()
    samples.record([Verdict(0, np.arange(2), Outcome.UNVERIFIED)])
    summary = summarise("x", Load(2), samples)
    assert "too late to judge" in summary.invalid_because
    assert (summary.misses, summary.achieved_per_s) == (0, 0)


def test_the_bound_on_the_miss_rate():
    assert upper_bound(0, 600) == pytest.approx(1 - 0.05 ** (1 / 600))
    assert upper_bound(0.1, 100) == pytest.approx(0.1637, abs=1e-4)  # from a table


def test_schedules_offer_one_rate_in_three_rhythms():
    load = Load(4, Budget(50), seconds=100)
    aligned, staggered, poisson = (
        dataclasses.replace(load, arrivals=arrivals).schedule(4)
        for arrivals in ("aligned", "staggered", "poisson")
    )
    assert aligned.shape == staggered.shape == poisson.shape == (4, 2000)
    assert aligned[:, 1] == pytest.approx([0.05] * 4)
    assert staggered[:, 1] == pytest.approx([0.05, 0.0625, 0.075, 0.0875])
    gaps = np.diff(np.sort(poisson, axis=None))
    assert (gaps.mean(), gaps.std()) == pytest.approx((0.0125, 0.0125), rel=0.05)


@pytest.mark.parametrize(
    ("brief", "lasting", "failure", "limit"),
    [
        (300, 300, {"miss_rate": 0.02}, "the service"),
        (300, 200, {"miss_rate": 0.02}, "the service"),
        (0, 0, {"miss_rate": 1}, "the service"),
        (40, 40, {"valid": False}, "the generator"),
        (9999, 9999, {}, "the most cars that a load may have"),
    ],
)
def test_the_search_confirms_what_it_reports(brief, lasting, failure, limit):
    fine = made_up_run(lambda turn: 1)

    async def measure(load):
        fails = load.cars > (lasting if load.seconds == 10 else brief)
        return fine.model_copy(update={"cars": load.cars} | (failure if fails else {}))

    found = asyncio.run(find_max(measure, Load(), 512))
    assert 0.84 * min(lasting, 512) <= found.max_cars <= lasting
    assert (found.max_cars_limited_by, found.cars) == (limit, max(found.max_cars, 1))
