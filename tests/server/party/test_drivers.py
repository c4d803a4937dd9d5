"""What a driver is told, and what is kept for them, against a real server."""

import contextlib
import io
import sqlite3
from pathlib import Path

import pytest

from hotlap.files.archive import read_archive
from hotlap.files.demo import Demo
from support.processes import running, wait_for
from support.server import bearer, served
from support.services import scripted_services, sound

ANN, BO = "a" * 22, "b" * 22
CRAWLER = {"name": "bot", "pace": "easy", "budget_ms": 1000}


@pytest.fixture(scope="module")
def services():
    with scripted_services({"": sound}) as url:
        yield {"bot": url, "absent": "ws://127.0.0.1:9"}


@pytest.fixture(scope="module")
def server(tmp_path_factory, services):
    with served(tmp_path_factory.mktemp("server"), services, extra="budget_ms = 200") as server:
        yield server


def card(client, kind=None):
    return client.until(
        "race", lambda m: m["known"] and m["card"] and kind in (None, m["card"]["kind"])
    )["card"]


def drive_to_the_flag(client):
    client.send(type="ready")
    while not (client.latest.get("race", {}).get("card") or {}).get("laps_s"):
        state = client.until("frame")["cars"][-1]["state"]
        client.send(type="input", steer=3 * (state[5] - state[1]), throttle=0.5)
    return client.latest["race"]["card"]


def wins(server):
    return [(row["humans"], row["models"]) for row in server.http.get("/api/tally").json()]


def test_a_win_is_stored_before_it_is_told_and_outlives_the_server(tmp_path, services):
    with served(tmp_path, services) as server:
        ticket = server.create(CRAWLER, driver="Ann", key=ANN, laps=1)
        with server.watch(ticket, sit=True) as ann:
            ann.send(type="record")
            told = drive_to_the_flag(ann)
            server.command.process.kill()
    assert told["headline"] == "You win!" and not ann.latest["race"]["race"]["result"]
    assert [offer["label"] for offer in told["others"]] == ["Try medium pace", "Change the race"]

    with served(tmp_path, {}) as server:
        (mine,) = server.http.get("/api/results?whose=mine", headers=bearer(ANN)).json()
        assert mine["cars"][1]["laps_s"] == told["laps_s"] and mine["cars"][1]["mine"]
        assert mine["ended_because"] == "the server stopped during the race"
        assert server.http.get("/api/results?whose=mine", headers=bearer(BO)).json() == []
        assert wins(server)[0] == (1, 0)
        assert server.http.get("/api/driver", headers=bearer(ANN)).json() == {
            "name": "Ann",
            "party": None,
        }
        url = f"/api/races/{ticket['race']}/demo"
        assert server.http.get(url, headers=bearer(BO)).status_code == 403
        content = server.http.get(url, headers=bearer(ANN)).content
    demo = Demo.read(read_archive(Path("demo"), io.BytesIO(content)))
    assert len(demo.s) / 60 == mine["cars"][1]["recorded_s"] > 5
    with contextlib.closing(sqlite3.connect(tmp_path / "results.sqlite")) as db:
        assert ANN not in "".join(db.iterdump())


def test_beating_a_model_that_is_down_is_no_win_and_leaving_behind_one_is_a_loss(server):
    before = wins(server)
    with server.watch(server.create("absent", driver="Ann", laps=1), sit=True) as ann:
        told = drive_to_the_flag(ann)
    assert told["headline"] == "Finished" and "Beating absent does not count" in told["detail"]
    assert wins(server) == before

    with server.watch(ticket := server.create("bot", driver="Ann"), sit=True) as ann:
        ann.send(type="ready")
        ann.until("frame", lambda frame: frame["cars"][0]["distance_m"] > 1)
        ann.send(type="leave")
        assert card(ann)["detail"] == "Your car retired because you left."
    server.replay(ticket)
    assert wins(server)[2] == (before[2][0], before[2][1] + 1)


def test_leaving_in_the_countdown_stores_nothing_and_starts_nobody_alone(server):
    host = server.create(driver="Ann", key=ANN)
    seats = f"/api/races/{host['race']}/seats"
    friend, twice = (server.http.post(seats, json={"driver": "Bo", "key": BO}).json() for _ in "12")
    assert friend == twice and len(server.info(host)["cars"]) == 2
    with server.watch(host, sit=True) as ann, server.watch(friend, sit=True) as bo:
        ann.send(type="ready")
        bo.send(type="ready")
        bo.until("race", lambda message: message["race"]["phase"] == "countdown")
        bo.send(type="leave")
        told = ann.until("race", lambda message: message["go_to"])
    assert told["news"] == ["Bo has left"]
    with server.watch({"race": told["go_to"], "token": ANN}, sit=True) as ann:
        assert card(ann, "room")["others"][0]["label"] == "Race alone"
    wait_for(lambda: server.info(host)["phase"] == "cancelled")
    assert server.http.get(f"/api/results/{host['race']}").status_code == 404


def test_only_the_host_changes_the_race_and_a_refused_change_changes_nothing(server):
    host = server.create(driver="Ann", key=ANN)
    party = f"/api/parties/{server.http.get('/api/driver', headers=bearer(ANN)).json()['party']}"
    server.http.post(f"{party}/members", json={"driver": "Bo", "key": BO})
    assert party.rpartition("/")[2] not in server.http.get("/api/lobby").text
    wishes = [(BO, {}), (ANN, {"track": "moon"}), (ANN, {"opponents": [{"name": "bot"}] * 15})]
    answers = [
        server.http.put(party, json={"track": "ring"} | w, headers=bearer(k)) for k, w in wishes
    ]
    assert [answer.status_code for answer in answers] == [403, 404, 422]
    assert server.http.get(party, headers=bearer(BO)).json() == {
        "race": host["race"],
        "member": True,
    }

    server.create(driver="Ann", key=ANN)  # which takes her out of the first party
    assert not server.http.get(party, headers=bearer(ANN)).json()["member"]
    room = server.http.put(party, json={"track": "ring", "laps": 7}, headers=bearer(BO)).json()
    assert [car["name"] for car in server.info(room)["cars"]] == ["Bo"]


def test_a_guest_that_has_left_is_named_and_no_other_of_its_name_stands_in(server):
    join = ("join", server.url, "rules", "--name", "guest")
    with contextlib.ExitStack() as stack:
        with running(*join):
            wait_for(lambda: "guest" in server.opponents())
            ticket = server.create("guest", "bot", driver="Ann", time_limit_s=0.2)
            ann = stack.enter_context(server.watch(ticket, sit=True))
            ann.send(type="ready")
            assert card(ann, "result")["main"]["label"] == "Rematch"
        told = ann.until("race", lambda message: message["card"]["note"])["card"]
        assert (told["note"], told["main"]["label"]) == (
            "guest has left the server.",
            "Race without guest",
        )
        assert [one["name"] for one in told["main"]["settings"]["opponents"]] == ["bot"]
        with running(*join):
            wait_for(lambda: "guest" in server.opponents())
            again = server.http.post(
                f"/api/races/{ticket['race']}/rematch", headers=bearer(ticket["token"])
            )
        assert again.json()["detail"] == "guest has left the server"


def test_a_line_that_answers_no_ping_counts_as_away(server):
    host = server.create(driver="Ann", invite=True)
    friend = server.http.post(f"/api/races/{host['race']}/seats", json={"driver": "Bo"}).json()
    with server.watch(host, sit=True) as ann, server.watch(friend, sit=True) as bo:
        bo.until("race", lambda m: m["known"] and m["party"]["members"][0]["state"] == "not ready")
        ann.socket.protocol.send_frame = lambda frame: None  # as a phone that has fallen asleep
        bo.until("race", lambda message: message["party"]["members"][0]["state"] == "away")
