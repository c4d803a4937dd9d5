"""The latency budget and faulty services, over real sockets against a real server."""

import os
import signal
import sys
import time

import msgpack
import numpy as np
import pytest

from hotlap.latency.budget import DEFAULT_BUDGET
from hotlap.latency.verdict import Outcome, Verdict
from hotlap.race.rules import Race
from support.processes import running, wait_for
from support.races import RULES, cruise, race_of
from support.server import served
from support.services import good_reply, is_probe, scripted_services, sound

# Roomy, so that a busy machine makes no sound service miss.
ROOMY_MS, TURN = 250, 15
FAULT_TURN = 2 * TURN
SERVER = {}


def at_fault_turn(fault):
    def script(connection, request):
        (fault if request["id"] == FAULT_TURN else sound)(connection, request)

    return script


def sends(**reply):
    return lambda connection, request: connection.send(good_reply(request, **reply))


def slow(connection, request):
    time.sleep(0.025)
    connection.send(good_reply(request, server_timing={"infer_ms": 25}))


def repeats(connection, request):
    sound(connection, request)
    connection.send(msgpack.packb({"actions": [1, 1]}))


def freezes_the_server(infer_ms):
    def script(connection, request):
        time.sleep(0.02)  # until it has noted when it wrote
        os.kill(SERVER["pid"], signal.SIGSTOP)
        connection.send(good_reply(request, server_timing={"infer_ms": infer_ms}))
        time.sleep(0.5)
        os.kill(SERVER["pid"], signal.SIGCONT)

    return at_fault_turn(script)


def answers_the_last_race(connection, request):
    """Keeps its last answer back, and gives it to whoever asks next."""
    if is_probe(request):
        sound(connection, request)
    elif request["id"] == FAULT_TURN:
        SERVER["left over"] = good_reply(request, actions=[1, 1])
    else:
        connection.send(SERVER.pop("left over", None) or good_reply(request))


FAULTS = {
    "hangs": (lambda connection, request: time.sleep(4), Outcome.LATE),
    "drops": (lambda connection, request: None, Outcome.LATE),
    "closes": (lambda connection, request: connection.socket.shutdown(2), Outcome.DOWN),
    "text": (lambda connection, request: connection.send("oops"), Outcome.ERROR),
    "junk": (lambda connection, request: connection.send(b"\xc1"), Outcome.MALFORMED),
    "nan": (sends(actions=[1, float("nan")]), Outcome.NON_FINITE),
    "shape": (sends(actions=[1, 1, 1]), Outcome.MALFORMED),
    "wrong-id": (sends(actions=[1, 1], id=1), Outcome.UNASKED),
    "repeats": (repeats, Outcome.UNASKED),
}
SCRIPTS = {name: at_fault_turn(fault) for name, (fault, _) in FAULTS.items()} | {
    "sound": sound,
    "slow": slow,
    "freezer": freezes_the_server(1),
    "slow-freezer": freezes_the_server(400),
    "stale": answers_the_last_race,
    "batch": at_fault_turn(sends(actions=[[[0, 0.5]], [[float("nan"), 1]], [[0, 0.75]]])),
}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with scripted_services(SCRIPTS) as url, running("policy", "rules", "--port", 0) as rules:
        services = {name: f"{url}/{name}" for name in SCRIPTS} | {"rules": rules.url}
        with served(tmp_path_factory.mktemp("server"), services) as server:
            SERVER["pid"] = server.command.process.pid
            yield server


def test_live_lockstep_offline_and_replay_end_in_one_hash(server):
    request = {"budget_ms": ROOMY_MS, "time_limit_s": 2, "seed": 3}
    live = server.race("rules", "rules", "sound", **request)
    lockstep = server.race("rules", "rules", "sound", lockstep=True, **request)
    track = live.log.plan.track
    offline = race_of(
        RULES, RULES, cruise, budgets_ms=[ROOMY_MS] * 3, track=track, time_limit_s=2, seed=3
    )
    assert live.result.state_hash == lockstep.result.state_hash == offline.world.state_hash
    assert live.verify() == live.result.state_hash and live.result.cars[0].distance_m > 1
    assert {(car.requests, car.misses, car.unverified) for car in live.result.cars} == {(8, 0, 0)}


def test_at_10_ms_a_live_race_is_the_offline_race_with_the_same_misses(server):
    """A busy machine can make any service miss so tight a budget, so the misses are copied."""
    live = server.race("rules", "rules", budget_ms=10, time_limit_s=2, seed=3)
    offline, policy = Race(live.log.plan), RULES.start()
    for tick, outcomes in enumerate(live.outcomes):
        plans = policy(offline.world.states, DEFAULT_BUDGET)[:, None]
        for car, outcome in enumerate(map(Outcome, outcomes)):
            plan = plans[[car]] if outcome is Outcome.GOOD else None
            offline.rule(Verdict(tick, np.array([car]), outcome, plan))
        offline.step()
    assert offline.world.state_hash == live.result.state_hash
    assert live.result.cars[0].distance_m > 1


def test_a_service_of_25_ms_never_steers_under_10_ms(server):
    ticket = server.create("slow", budget_ms=10, time_limit_s=1)
    replay = server.replay(ticket)
    (car,) = replay.result.cars
    assert not replay.log.actions.any() and car.misses + car.unverified == car.requests == 60
    assert np.nanmin(replay.latencies_ms[replay.outcomes == Outcome.LATE]) >= 25
    assert "ms exceeds 10 ms; try " in server.info(ticket)["notices"][0]


def test_a_service_of_25_ms_loses_nothing_under_a_longer_budget(server):
    replay = server.race("slow", "sound", budget_ms=ROOMY_MS, time_limit_s=1)
    assert np.array_equal(replay.log.actions[:, 0], replay.log.actions[:, 1])
    assert replay.result.cars[0].latency_ms.p50 >= 25


@pytest.fixture(scope="module")
def faulty_race(server):
    return server.race("sound", *FAULTS, budget_ms=ROOMY_MS, time_limit_s=4)


def test_faults_leave_a_sound_car_as_it_is_alone(faulty_race):
    track = faulty_race.log.plan.track
    alone = race_of(cruise, budgets_ms=[ROOMY_MS], track=track, time_limit_s=4).result().cars[0]
    sound_car = faulty_race.result.cars[0]
    assert (sound_car.misses, sound_car.distance_m) == (0, alone.distance_m)


def test_a_race_with_misses_verifies(faulty_race):
    assert faulty_race.verify() == faulty_race.result.state_hash


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_a_miss_and_the_car_drives_on_afterwards(faulty_race, name):
    car = 1 + list(FAULTS).index(name)
    outcomes = faulty_race.outcomes[::TURN, car]
    first_miss = np.argmax(outcomes >= Outcome.LATE)
    assert (first_miss, outcomes[first_miss]) == (3 if name == "repeats" else 2, FAULTS[name][1])
    assert faulty_race.result.cars[car].misses == (outcomes >= Outcome.LATE).sum()
    assert faulty_race.log.actions[:, car, 1].max() == np.float32(0.3)  # no bad answer's throttle
    assert not Outcome(outcomes[-1]).is_miss and faulty_race.log.actions[-1, car, 1] > 0


def test_a_bad_row_of_a_batch_misses_only_its_car(server):
    replay = server.race("batch", "batch", "batch", budget_ms=ROOMY_MS, time_limit_s=1)
    assert [car.misses for car in replay.result.cars] == [0, 1, 0]
    assert replay.log.actions[FAULT_TURN + TURN, :, 1] == pytest.approx([0.5, 0.3, 0.75])


@pytest.mark.parametrize("name", ["freezer", "slow-freezer"])
def test_a_stall_of_the_server_is_charged_to_no_policy_whatever_it_claims(server, name):
    result = server.race(name, "sound", budget_ms=ROOMY_MS, time_limit_s=1).result
    assert [car.misses for car in result.cars] == [0, 0]
    assert result.cars[0].unverified == (sys.platform != "linux")
    assert result.cars[0].latency_ms.max < ROOMY_MS
    assert result.overruns >= 1 and result.dropped_ticks >= 20 and result.ticks == 60


def test_a_reply_left_over_from_an_earlier_race_moves_nothing(server):
    server.race("stale", budget_ms=ROOMY_MS, time_limit_s=0.6)
    assert "left over" in SERVER
    replay = server.race("stale", budget_ms=ROOMY_MS, time_limit_s=0.5)
    assert replay.outcomes[0, 0] == Outcome.UNASKED and not replay.log.actions[: 2 * TURN - 1].any()


def test_in_lockstep_a_car_whose_answer_takes_10_s_retires_at_that_turn(tmp_path):
    def hangs(connection, request):
        if request["id"] < 30:
            sound(connection, request)

    with (
        scripted_services({"sound": sound, "hangs": hangs}) as url,
        served(tmp_path, {name: f"{url}/{name}" for name in ("sound", "hangs")}) as server,
    ):
        replay = server.race("sound", "hangs", lockstep=True, laps=1)
    cars = [(car.status, car.misses) for car in replay.result.cars]
    assert cars == [("finished", 0), ("retired", 1)] and replay.log.label.retired_at == {1: 30}


def test_a_service_that_dies_and_comes_back_drives_on(tmp_path):
    with (
        running("policy", "rules", "--port", 0) as first,
        served(tmp_path, {"x": first.url}) as server,
    ):
        ticket = server.create("x", budget_ms=100, laps=50)
        with server.watch(ticket) as viewer:
            viewer.until("frame", lambda frame: frame["cars"][0]["state"][7] > 0.1)
            first.process.kill()
            viewer.until("frame", lambda frame: frame["cars"][0]["state"][7] == 0)
            assert viewer.latest["frame"]["cars"][0]["stopped"]
            with scripted_services({"": sound}, port=int(first.url.rpartition(":")[2])):
                viewer.until("frame", lambda frame: frame["cars"][0]["state"][7] > 0.1)
        assert wait_for(lambda: 'outcome="down"' in server.http.get("/metrics").text)
