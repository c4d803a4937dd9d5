"""A server that is open to a network. All its visitors here share one address, as a class may."""

import contextlib

import httpx
import pytest
from websockets.exceptions import ConnectionClosed

from hotlap.wire.refusal import Refused
from hotlap_server.admission.quota import Quota
from hotlap_server.admission.visitors import Visitor
from support.processes import wait_for
from support.server import OPERATOR, Client, Server, bearer, served
from support.services import scripted_services, sound

CLASS = 40
SOLO = {"track": "ring", "driver": "someone"}


@pytest.fixture
def server(tmp_path):
    lan = ["--lan-address", "classroom.test", "--host", "127.0.0.1"]
    with (
        scripted_services({"sound": sound}) as url,
        served(tmp_path, {"sound": f"{url}/sound"}, *lan) as one,
    ):
        yield one


@pytest.fixture
def visit(server):
    with contextlib.ExitStack() as stack:

        def visit():
            http = stack.enter_context(
                httpx.Client(base_url=server.url, trust_env=False, verify=False)
            )
            http.get("/api/lobby").raise_for_status()
            return Server(server.command, http)

        yield visit


def watch(visitor, ticket):
    cookie = {"Cookie": f"hotlap_visitor={visitor.http.cookies['hotlap_visitor']}"}
    return visitor.socket(f"/ws/races/{ticket['race']}?format=json", additional_headers=cookie)


def test_a_class_drives_at_once_beside_a_visitor_who_takes_all_that_they_can(server, visit):
    for greedy in (visit(), server):  # with a pass, and with none
        answers = [greedy.http.post("/api/races", json=SOLO) for _ in range(4)]
        assert [answer.status_code for answer in answers] == [201, 201, 201, 429]
        assert answers[-1].json()["detail"] == "a visitor may have 3 races at once"
        assert any(greedy.http.get("/api/tracks").status_code == 429 for _ in range(2000))

    with contextlib.ExitStack() as stack:
        drivers = []
        for pupil in [visit() for _ in range(CLASS)]:
            ticket = pupil.create(driver="pupil")
            drivers.append(Client(stack.enter_context(watch(pupil, ticket))))
            drivers[-1].send(type="sit", token=ticket["token"])
            drivers[-1].send(type="ready")
        go = {"type": "input", "steer": 0, "throttle": 1}
        for driver in drivers:
            assert driver.until("frame", lambda frame: frame["cars"][0]["distance_m"] > 0, go)


def test_a_race_that_ends_is_given_back_and_a_forged_pass_is_no_pass(server, visit):
    visitor = visit()
    first, *_ = (visitor.create(driver="someone") for _ in range(3))
    visitor.http.delete(f"/api/races/{first['race']}", headers=bearer(first["token"]))
    wait_for(lambda: visitor.info(first)["phase"] == "cancelled")
    visitor.create(driver="someone")

    forged = [{"Cookie": f"hotlap_visitor={number}.00"} for number in range(4)]
    answers = [server.http.post("/api/races", json=SOLO, headers=cookie) for cookie in forged]
    assert [answer.status_code for answer in answers] == [201, 201, 201, 429]


def test_sockets_lockstep_and_long_races_are_limited_but_not_for_the_operator(server, visit):
    visitor = visit()
    for wish, status in (
        ({"lockstep": True}, 403),
        ({"laps": 21}, 422),
        ({"time_limit_s": 1801}, 422),
    ):
        wish |= {"track": "ring", "opponents": [{"name": "sound"}]}
        assert visitor.http.post("/api/races", json=wish).status_code == status
        assert server.http.post("/api/races", json=wish, headers=bearer(OPERATOR)).is_success

    ticket = visitor.create(driver="someone")
    with contextlib.ExitStack() as stack:
        for _ in range(8):
            assert stack.enter_context(watch(visitor, ticket)).recv(30)
        with pytest.raises(ConnectionClosed, match="a visitor may have 8 race sockets"):
            stack.enter_context(watch(visitor, ticket)).recv(30)
        assert stack.enter_context(watch(visit(), ticket)).recv(30)


def test_a_visitor_cannot_start_the_operators_long_race_again(server, visit):
    visitor, operator = visit(), bearer(OPERATOR)
    host = server.http.post("/api/races", json=SOLO | {"laps": 21}, headers=operator).json()
    race = f"/api/races/{host['race']}"
    seat = visitor.http.post(f"{race}/seats", json={"driver": "guest"}).json()
    server.http.delete(race, headers=operator)
    refused = visitor.http.post(f"{race}/rematch", headers=bearer(seat["token"]))
    assert (refused.status_code, "at most 20 laps" in refused.text) == (422, True)


def test_one_machine_with_many_passes_leaves_room_for_the_others():
    quota = Quota("races", total=10, each=2)
    for key in "abcdefgh":
        quota.take(Visitor(key, "10.0.0.1", trusted=False))
    with pytest.raises(Refused, match="your address already has 8 races"):
        quota.take(Visitor("i", "10.0.0.1", trusted=False))
    for key in "jk":
        quota.take(Visitor(key, "10.0.0.2", trusted=False))
    with pytest.raises(Refused, match="the server is full"):
        quota.take(Visitor("l", "10.0.0.3", trusted=True))
