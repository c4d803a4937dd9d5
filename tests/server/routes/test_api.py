"""The HTTP API, seats and the stream, against a real server."""

import asyncio
import contextlib
import io
import json
import socket
from pathlib import Path

import msgpack
import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus

from hotlap.files.archive import read_archive
from hotlap.files.demo import Demo
from hotlap.wire.address import Address
from hotlap.wire.client import Client
from hotlap.wire.refusal import Refused
from hotlap.wire.stream import UNACKNOWLEDGED_FRAMES
from support.processes import running, wait_for
from support.server import OPERATOR, bearer, served
from support.services import scripted_services, sound

FLAT_OUT = {"type": "input", "steer": -0.3, "throttle": 1}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with (
        scripted_services({"": sound}) as url,
        served(tmp_path_factory.mktemp("server"), {"bot": url}, extra="budget_ms = 200") as server,
    ):
        yield server


@contextlib.contextmanager
def endless(server, *opponents, **request):
    ticket = server.create(*opponents, laps=100, **request)
    yield ticket
    server.http.delete(f"/api/races/{ticket['race']}", headers=bearer(OPERATOR))


def close_reason(client):
    with pytest.raises(ConnectionClosed) as closed:
        client.until("nothing")
    return closed.value.rcvd.reason


def speed(frame, car=-1):
    return frame["cars"][car]["state"][7]


def test_health_and_the_typed_api(server):
    assert server.http.get("/healthz").status_code == 200
    assert "MatchRequest" in server.http.get("/openapi.json").json()["components"]["schemas"]
    assert server.http.get("/api/lobby").json()["opponents"] == [
        {"name": "bot", "guest": False, "up": True, "garage": None}
    ]


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        ({"track": "../hotlap.toml"}, 404, "no such track"),
        ({"opponents": [{"name": "ws://127.0.0.1:1"}]}, 404, "no such opponent"),
        ({"opponents": []}, 422, "1 to 64 cars"),
        ({"laps": 0}, 422, "laps: "),
        ({"budget_ms": float("nan")}, 422, "budget_ms: "),
        ({"driver": "a\x1b[2J"}, 422, "control characters"),
        ({"driver": "\ud800"}, 422, "driver: "),
        ({"driver": "me", "lockstep": True}, 422, "lockstep"),
        ({"driver": "x" * 70_000}, 413, "at most 16384 bytes"),
    ],
)
def test_bad_requests_are_refused_with_the_cause(server, change, status, cause):
    body = json.dumps({"track": "ring", "opponents": [{"name": "bot"}]} | change)
    response = server.http.post(
        "/api/races", content=body, headers={"Content-Type": "application/json"}
    )
    assert response.status_code == status and cause in response.json()["detail"]
    assert response.json()["code"] == {404: "not_found", 413: "too_large", 422: "invalid"}[status]


def test_a_client_gets_the_code_of_a_refusal_over_http_and_over_a_socket(server):
    async def refusal(attempt):
        async with Client(Address.parse(server.url)) as client:
            with pytest.raises(Refused) as raised:
                await attempt(client)
        return raised.value.code, str(raised.value)

    async def sit(client):
        async with client.stream(ticket["race"], "guess") as stream:
            while await stream.receive():
                pass

    with endless(server, driver="me") as ticket:
        no_seat = ("no_seat", "that token holds no seat in this race")
        assert asyncio.run(refusal(sit)) == no_seat
        assert asyncio.run(refusal(lambda c: c.demo(ticket["race"], "guess"))) == no_seat
        assert asyncio.run(refusal(lambda c: c.demo(**ticket)))[0] == "nothing_recorded"
    assert server.http.get("/api/nothing").json()["code"] == "not_found"


def test_foreign_origins_and_hosts_are_refused(server):
    for headers in (
        {"Origin": "http://evil.example"},
        {"Origin": "null"},
        {"Host": "evil.example"},
    ):
        assert server.http.get("/api/lobby", headers=headers).status_code == 403
    assert server.http.get("/api/lobby", headers={"Origin": server.url}).status_code == 200
    with (
        pytest.raises(InvalidStatus, match="403"),
        server.socket("/ws/guests", origin="http://evil.example"),
    ):
        pass


def test_only_its_creator_or_the_operator_ends_a_race(server):
    with endless(server, "bot") as mine, endless(server, "bot") as theirs:
        url = f"/api/races/{theirs['race']}"
        assert server.http.delete(url).status_code == 401
        assert server.http.delete(url, headers=bearer(mine["token"])).status_code == 403
        wait_for(lambda: server.info(theirs)["phase"] == server.info(mine)["phase"] == "running")
        assert server.http.delete(url, headers=bearer(theirs["token"])).status_code == 204
        wait_for(lambda: server.info(theirs)["phase"] in ("finished", "cancelled"))
        assert server.info(mine)["phase"] == "running"


def test_msgpack_and_json_carry_the_same_messages(server):
    ticket = server.create("bot", time_limit_s=0.5)
    server.replay(ticket)
    path = f"/ws/races/{ticket['race']}"
    with server.socket(path) as binary, server.socket(path + "?format=json") as text:
        for kind in ("hello", "race", "frame"):
            message = msgpack.unpackb(binary.recv(30))
            assert message["type"] == kind and message == json.loads(text.recv(30))


def test_a_viewer_that_never_acknowledges_is_sent_little_and_holds_nobody_up(server):
    with (
        endless(server, "bot") as ticket,
        server.watch(ticket) as deaf,
        server.watch(ticket) as viewer,
    ):
        viewer.until("frame", lambda frame: viewer.frames > 3 * UNACKNOWLEDGED_FRAMES)
        backlog = []
        with contextlib.suppress(TimeoutError):
            while True:
                backlog.append(json.loads(deaf.socket.recv(0.5))["type"])
        assert backlog.count("frame") == UNACKNOWLEDGED_FRAMES
        deaf.send(type="ack", frames=UNACKNOWLEDGED_FRAMES)
        assert deaf.until("frame")["tick"] >= viewer.latest["frame"]["tick"]


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([json.dumps(FLAT_OUT)], "without a seat"),
        (['{"type": "sit", "token": "guess"}'], "holds no seat"),
        ([b"\xc1"], "not msgpack"),
        (["[" * 2000], "at most 1024 bytes"),
        (['{"type": "ack", "frames": 0}'] * 20_000, "messages a second"),
    ],
)
def test_a_client_that_breaks_the_rules_is_told_why_and_dropped(server, messages, cause):
    with endless(server, driver="me") as ticket, server.watch(ticket) as client:
        with contextlib.suppress(ConnectionClosed):
            for message in messages:
                client.socket.send(message)
        assert cause in close_reason(client)
        assert server.info(ticket)["phase"] == "waiting"


def test_a_dropped_driver_stops_the_others_race_on_and_the_token_gets_the_seat_back(server):
    with endless(server, "bot", driver="me") as ticket, server.watch(ticket) as viewer:
        with server.watch(ticket, sit=True) as driver:
            driver.send(type="ready")
            driver.until("frame", lambda frame: speed(frame) > 0.15, each_frame=FLAT_OUT)
            driver.socket.socket.shutdown(socket.SHUT_RDWR)
        frame = viewer.until("frame", lambda f: f["cars"][1]["distance_m"] > 1 and speed(f) == 0)
        assert frame["cars"][1]["stopped"] and speed(frame, 0) > 0.2
        with server.watch(ticket, sit=True) as driver:
            driver.until("frame", lambda frame: speed(frame) > 0.05, each_frame=FLAT_OUT)
            assert driver.latest["race"]["seat"] == 1


def test_a_friend_joins_each_drives_their_own_car_and_a_rematch_keeps_the_seats(server):
    host = server.create(driver="same", laps=100)
    seats = f"/api/races/{host['race']}/seats"
    friend = server.http.post(seats, json={"driver": "same"}).json()
    with server.watch(host, sit=True) as first, server.watch(friend, sit=True) as second:
        first.send(type="ready")
        race = second.until("race", lambda m: m["race"]["cars"][0]["ready"])["race"]
        assert race["phase"] == "waiting" and [c["name"] for c in race["cars"]] == [
            "same",
            "same 2",
        ]
        second.send(type="ready")
        frame = second.until("frame", lambda frame: speed(frame) > 0.05, each_frame=FLAT_OUT)
        assert speed(frame, 0) == 0
        assert server.http.post(seats, json={"driver": "late"}).status_code == 409
    tickets = [
        server.http.post(f"/api/races/{host['race']}/rematch", headers=bearer(t["token"])).json()
        for t in (friend, host)
    ]
    assert tickets[0]["race"] == tickets[1]["race"] == server.info(host)["next_race"]
    assert [car.status for car in server.replay(host).result.cars] == ["retired"] * 2
    with server.watch(tickets[0], sit=True) as again:
        assert again.until("race", lambda message: message["seat"] is not None)["seat"] == 1


def test_only_a_persons_corrections_of_a_pupil_are_recorded(server):
    with (
        endless(server, driver="me", pupil="bot") as ticket,
        server.watch(ticket, sit=True) as driver,
    ):
        driver.send(type="record")
        driver.send(type="ready")
        hands_off = FLAT_OUT | {"hands_on": False}
        driver.until("frame", lambda frame: frame["tick"] > 40, each_frame=hands_off)
        driver.until("frame", lambda f: f["cars"][0]["recorded_ticks"] > 5, each_frame=FLAT_OUT)
        driver.until("frame", lambda f: f["cars"][0]["action"][1] < 1, each_frame=hands_off)
        url = f"/api/races/{ticket['race']}/demo"
        assert server.http.get(url, headers=bearer("guess")).status_code == 403
        content = server.http.get(url, headers=bearer(ticket["token"])).content
    demo = Demo.read(read_archive(Path("demo"), io.BytesIO(content)))
    assert demo.tick.min() > 40 and (demo.a == np.float32([-0.3, 1])).all() and demo.s[0, 7] > 0


def test_a_guest_dials_in_and_races_under_the_same_referee(server):
    def guests():
        return [o["name"] for o in server.http.get("/api/lobby").json()["opponents"] if o["guest"]]

    with running("join", server.url, "rules", "--name", "<b>mine</b>"):
        assert wait_for(guests) == ["<b>mine</b>"]
        (car,) = server.race("<b>mine</b>", time_limit_s=1).result.cars
        assert (
            (car.requests, car.misses) == (5, 0) and car.distance_m > 1 and car.latency_ms.p50 > 0
        )
        with running("join", server.url, "rules", "--name", "bot") as impostor:
            assert impostor.process.wait(60) == 1 and "'bot' is taken" in impostor.stderr
    wait_for(lambda: not guests())


def test_a_replay_can_be_scrubbed(server):
    ticket = server.create("bot", lockstep=True, laps=1)
    replay = server.replay(ticket)
    states = [world.states[0].tolist() for world in replay.log.play()]
    with server.watch(ticket, kind="replays") as viewer:
        assert viewer.until("timeline")["ticks"] == replay.result.ticks
        for tick in (700, 299, 301, 0):
            viewer.send(type="seek", tick=tick, speed=0)
            frame = viewer.until("frame", lambda frame, tick=tick: frame["tick"] == tick)
            assert frame["cars"][0]["state"] == states[tick]
    ghost = server.http.get(f"/api/results/{ticket['race']}/ghost?car=0&lap=0").json()
    assert len(ghost["poses"]) == len(states) and ghost["lap_s"] == replay.result.cars[0].laps_s[0]
