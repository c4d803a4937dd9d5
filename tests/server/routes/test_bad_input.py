"""No request or message gives a 500 or a traceback, or changes a race of anyone else."""

import contextlib
import json
import sys
import urllib.parse

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed

from support.mangling import ODD_VALUES, mangled
from support.processes import wait_for
from support.races import cruise, race_of
from support.server import OPERATOR, bearer, served
from support.services import scripted_services, sound

MATCH = {
    "track": "ring",
    "laps": 1,
    "opponents": [{"name": "sound", "pace": "easy", "budget_ms": 200}],
    "driver": "someone",
    "pupil": "sound",
    "budget_ms": 100,
    "seed": 1,
    "contact": True,
    "lockstep": False,
    "time_limit_s": 1,
}
PATHS = [
    "/api/races/{}",
    "/api/races/{}/demo",
    "/api/results?limit={}",
    "/api/results?before={}",
    "/api/boards?track={}",
    "/api/results/{}/replay",
    "/api/results/STORED/ghost?car={}&lap=0",
    "/api/results/STORED/ghost?car=0&lap={}",
    "/{}",
]
MESSAGES = [
    {"type": "sit", "token": "x", "tape": True},
    {"type": "ack", "frames": 3},
    {"type": "input", "steer": 0.5, "throttle": 1, "id": 3, "hands_on": True},
    {"type": "seek", "tick": 3, "speed": 1},
    *({"type": command} for command in ("start", "pause", "record", "discard", "leave")),
]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """All the while a bystander races, and must end as it would have alone."""
    with (
        scripted_services({"sound": sound}) as url,
        served(tmp_path_factory.mktemp("server"), {"sound": f"{url}/sound"}) as server,
    ):
        server.stored = server.create("sound", lockstep=True, laps=1)
        server.replay(server.stored)
        server.bystander = server.create("sound", laps=200, budget_ms=1000)
        yield server
        assert server.info(server.bystander)["phase"] == "running"
        server.http.delete(f"/api/races/{server.bystander['race']}", headers=bearer(OPERATOR))
        replay = server.replay(server.bystander)
        plan = replay.log.plan
        conditions = {"track": plan.track, "laps": 200, "time_limit_s": replay.result.ticks / 60}
        alone = race_of(cruise, budgets_ms=[1000], **conditions)
        assert replay.verify() == alone.world.state_hash


@given(body=mangled(MATCH).map(json.dumps) | st.binary(max_size=40))
def test_any_body(server, body):
    response = server.http.post(
        "/api/races", content=body, headers={"Content-Type": "application/json"}
    )
    assert response.status_code in (201, 400, 404, 422)
    if response.status_code == 201:
        race, token = response.json().values()
        assert server.http.delete(f"/api/races/{race}", headers=bearer(token)).status_code == 204
    else:
        assert isinstance(response.json()["detail"], str)


@given(
    method=st.sampled_from(["GET", "GET", "DELETE", "POST"]),
    path=st.sampled_from(PATHS),
    value=ODD_VALUES,
    token=st.sampled_from([b"x", b"\xff", b"a b"]),
)
def test_any_address(server, method, path, value, token):
    word = urllib.parse.quote(str(value), safe="", errors="surrogatepass")
    url = path.replace("STORED", server.stored["race"]).format(word)
    headers = {"Authorization": b"Bearer " + token, "Cookie": b"hotlap_visitor=." + token}
    assert server.http.request(method, url, headers=headers).status_code < 500


@given(
    place=st.sampled_from(["seat", "viewer", "replay", "guest"]),
    messages=st.lists(
        st.sampled_from(MESSAGES).flatmap(lambda m: st.just(m) | mangled(m)), max_size=3
    ),
    binary=st.booleans(),
)
def test_any_message(server, place, messages, binary):
    ticket = server.create(driver="someone")
    path = {
        "seat": f"/ws/races/{ticket['race']}",
        "viewer": f"/ws/races/{server.bystander['race']}",
        "replay": f"/ws/replays/{server.stored['race']}",
        "guest": "/ws/guests?name=guest",
    }[place]
    messages = [{"type": "sit", "token": ticket["token"]}] * (place == "seat") + messages
    with server.socket(path) as socket, pytest.raises(ConnectionClosed) as ending:
        for message in messages:
            with contextlib.suppress(OverflowError, UnicodeError):
                socket.send(msgpack.packb(message) if binary else json.dumps(message))
        socket.send(b"\xc1")  # never valid, so that the server ends every conversation
        while True:
            socket.recv(30)
    assert ending.value.rcvd.code in (1000, 1008)
    server.http.delete(f"/api/races/{ticket['race']}", headers=bearer(ticket["token"]))


@pytest.mark.skipif(sys.platform != "linux", reason="limits the files of another process")
def test_a_full_disk_costs_only_the_storing_and_says_so(tmp_path):
    import resource

    with (
        scripted_services({"sound": sound}) as url,
        served(tmp_path, {"sound": f"{url}/sound"}) as server,
    ):
        before = server.create("sound", lockstep=True, laps=1)
        server.replay(before)
        pid, limit = server.command.process.pid, resource.RLIMIT_FSIZE
        room = resource.prlimit(pid, limit)
        resource.prlimit(pid, limit, ((tmp_path / "results.sqlite").stat().st_size, room[1]))
        ticket = server.create("sound", lockstep=True, laps=1)
        assert wait_for(lambda: server.info(ticket)["result"])["cars"][0]["status"] == "finished"
        assert "the result was not stored" in server.info(ticket)["notices"][0]
        resource.prlimit(pid, limit, room)
        assert (
            server.replay(before).verify() == server.race("sound", lockstep=True, laps=1).verify()
        )
