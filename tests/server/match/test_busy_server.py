"""The budget on a server that is stalled, has coarse timers, or gets no timestamps."""

import contextlib
import ssl
import sys
import time

import numpy as np
import pytest
import trustme

from hotlap.latency.verdict import Outcome
from support.processes import hotlap_json, running, wait_for
from support.server import served
from support.services import good_reply, scripted_services, sound
from support.troubled import PROGRAM

STAMPED = sys.platform == "linux"
PROMPT_MS = 33  # under the longest stall, and far more than a prompt service needs
TROUBLES = ["stalls", "coarse,unstamped", "stalls,coarse,unstamped"]


def always_late(**claims):
    def script(connection, request):
        time.sleep((request["budget_ms"] + 1) / 1000)
        connection.send(good_reply(request, **claims))

    return script


LATE = {
    "silent": always_late(),
    "liar": always_late(server_timing={"infer_ms": 0.1}),
    "batch-liar": always_late(server_timing={"infer_ms": 0.1}),
}
GUEST = """
import sys, time
from hotlap.wire.guest import join
join(sys.argv[1], lambda state: time.sleep(0.011) or (0, 1), "late guest")
"""


@pytest.fixture(scope="module", params=TROUBLES)
def race(request, tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("busy"), trustme.CA()
    authority.cert_pem.write_to_path(folder / "ca.pem")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with contextlib.ExitStack() as stack:
        plain = stack.enter_context(scripted_services(LATE))
        secure = stack.enter_context(scripted_services(LATE | {"sound": sound}, ssl=context))
        services = {name: f"{plain}/{name}" for name in LATE} | {
            "late wss": f"{secure}/liar",
            "prompt wss": f"{secure}/sound",
            "prompt": stack.enter_context(running("policy", "rules", "--port", 0)).url,
        }
        options = {"env": {"SSL_CERT_FILE": str(folder / "ca.pem")}}
        server = stack.enter_context(
            served(folder, services, program=[*PROGRAM, request.param], **options)
        )
        stack.enter_context(running("-c", GUEST, server.url, program=[sys.executable]))
        stack.enter_context(running("join", server.url, "rules", "--name", "prompt guest"))
        wait_for(lambda: len(names := server.opponents()) == len(services) + 2 and names)
        opponents = [
            {"name": name, "budget_ms": PROMPT_MS if "prompt" in name else 10}
            for name in server.opponents()
        ]
        ticket = server.create(*opponents, time_limit_s=4)
        replay = server.replay(ticket)
        return request.param, replay, server.info(ticket)["notices"]


def cars_of(replay, prompt):
    return [n for n, car in enumerate(replay.result.cars) if ("prompt" in car.name) == prompt]


def test_an_always_late_service_never_moves_its_car(race):
    troubles, replay, _ = race
    late = cars_of(replay, prompt=False)
    assert len(late) == 5 and not replay.log.actions[:, late].any()
    assert Outcome.GOOD not in replay.outcomes[:, late] and replay.verify()
    if STAMPED and "unstamped" not in troubles:
        assert (
            np.nanmin(replay.latencies_ms[:, late][replay.outcomes[:, late] == Outcome.LATE]) > 10
        )
        assert replay.result.overruns > 0


def test_a_prompt_service_is_not_charged_with_the_servers_lateness(race):
    troubles, replay, notices = race
    cars = [replay.result.cars[car] for car in cars_of(replay, prompt=True)]
    assert len(cars) == 3 and not [notice for notice in notices if "prompt" in notice]
    for car in cars:
        assert (car.misses, car.requests) == (0, 120) and car.distance_m > 10
        assert car.latency_ms.max <= PROMPT_MS
        assert car.unverified == 0 or "unstamped" in troubles or not STAMPED


@pytest.mark.parametrize("troubles", TROUBLES[::2])
def test_the_load_tester_has_the_same_referee(troubles):
    with scripted_services(LATE) as url:
        late, prompt = hotlap_json(
            *("loadtest", f"{url}/liar", f"rules@{PROMPT_MS}ms", "--seconds", 2),
            program=[*PROGRAM, troubles],
        )["targets"]
    assert late["achieved_per_s"] == 0 and late["misses"] + late["unverified"] == late["requests"]
    assert prompt["misses"] == 0 and prompt["requests"] == 60
    assert prompt["unverified"] == 0 or "unstamped" in troubles or not STAMPED


def dawdles(connection, request):
    time.sleep(0.012)  # so that its race steps after a wait, and not on the beat
    sound(connection, request)


@pytest.mark.parametrize("script", [sound, dawdles])
def test_a_server_that_cannot_keep_time_refuses_new_races(tmp_path, script):
    with (
        scripted_services({"sound": script}) as url,
        served(tmp_path, {"sound": f"{url}/sound"}, program=[*PROGRAM, "crawls"]) as server,
    ):
        first, wish = (
            server.create("sound", laps=100, budget_ms=16),
            {"track": "ring", "driver": "me"},
        )
        waiting = server.create(driver="early")

        refused = server.refusal(wish)
        assert refused.status_code == 503 and "the server is full" in refused.json()["detail"]

        with server.watch(waiting, sit=True) as driver:
            driver.send(type="ready")
            driver.until("race", lambda m: "waiting for room" in "".join(m["race"]["notices"]))
            ended = driver.until("race", lambda m: m["race"]["phase"] == "cancelled")["race"]
        assert (ended["notices"], ended["ended_because"]) == ([], refused.json()["detail"])

        server.end(first)
        server.replay(first)
        assert server.race("sound", time_limit_s=0.1).result.ticks == 6
