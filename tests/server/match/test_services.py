"""Services that are slow to wake, that go and come back, and that many races share."""

import signal
import time

import msgpack
import psutil
import pytest

from hotlap.latency.verdict import Outcome
from support.courses import write_ring
from support.processes import hotlap_json, running, wait_for
from support.races import RULES, race_of
from support.server import served
from support.services import good_reply, is_probe, scripted_services, sound

ROOMY_MS = 250
# Longer than any other wait for a service, of which the longest is lockstep's 10 s.
COMPILES = """
import time
compiled = []

def act(state):
    compiled or compiled.append(time.sleep(11))
    return 3 * (state[5] - state[1]), 0.3
"""


def test_every_command_waits_for_a_first_answer_and_says_so(tmp_path):
    write_ring(tmp_path)
    (tmp_path / "jit.py").write_text(COMPILES)
    (tmp_path / "list.toml").write_text('drivers = ["jit.py:act"]')
    budget, lap = ["--budget-ms", ROOMY_MS], ["--track", "ring.csv"]
    race = ["race", "jit.py:act", *budget, "--headless", "--time-limit", 1, "--json"]
    with (
        running("policy", "jit.py:act", "--port", 0, cwd=tmp_path) as first,
        running("policy", "jit.py:act", "--port", 0, cwd=tmp_path) as second,
        running(*race, cwd=tmp_path) as live,
        running(*race, "--lockstep", cwd=tmp_path) as lockstep,
        running("loadtest", "jit.py:act", *budget, "--seconds", 1, "--json", cwd=tmp_path) as load,
        running(
            "league", "list.toml", *budget, *lap, "--seeds", 1, "--json", cwd=tmp_path
        ) as league,
        running("eval", first.url, *budget, *lap, "--starts", 1, "--json", cwd=tmp_path) as scored,
        running("policy", "--check", second.url, *budget) as check,
    ):
        for command in (live, lockstep, load, league, scored, check):
            assert command.process.wait(120) == 0, command.stderr
            assert "waiting up to 60 s for its first answer" in command.stderr
        for (car,) in (live.json["cars"], lockstep.json["cars"]):
            assert car["misses"] == 0 and car["distance_m"] > 1
        assert (load.json["requests"], load.json["misses"]) == (4, 0)
        assert league.json["standings"][0]["finished"] == scored.json["tracks"][0]["finished"] == 1


def test_the_page_is_told_of_the_wait_and_the_race_can_be_ended_meanwhile(tmp_path):
    with (
        scripted_services({"mute": lambda *_: None}) as url,
        served(tmp_path, {"mute": f"{url}/mute"}) as server,
    ):
        ticket = server.create("mute")
        assert wait_for(lambda: server.info(ticket)["notices"]) == [
            "mute: waiting up to 60 s for its first answer"
        ]
        server.end(ticket)
        wait_for(lambda: server.info(ticket)["phase"] == "cancelled", 30)
        assert server.info(ticket)["notices"] == []


@pytest.mark.parametrize("budget_ms", [ROOMY_MS, 1000])
def test_races_that_share_requests_end_as_they_would_in_lockstep(tmp_path, budget_ms):
    sizes = []

    def counting(connection, request):
        sizes.append(0 if is_probe(request) else request["observation/state"][b"shape"][0])
        sound(connection, request)

    with (
        scripted_services({"batch": counting}) as url,
        served(tmp_path, {"batch": f"{url}/batch"}, "rules", "td3") as server,
    ):
        field, races = ["batch", "rules", "td3", "batch"], []
        for seed in range(70):  # more than a turn has ticks, so some take their turns together
            wish = {"budget_ms": budget_ms, "time_limit_s": 4, "seed": seed}
            races.append((server.create(*field, **wish), wish))
        live = [server.replay(ticket).result for ticket, _ in races]
        assert max(sizes) >= 4 and sum(sizes) == sum(2 * one.cars[0].requests for one in live)
        for result, (_, wish) in zip(live, races, strict=True):
            assert [(car.misses, car.unverified) for car in result.cars] == [(0, 0)] * 4
            assert result.state_hash == server.race(*field, lockstep=True, **wish).result.state_hash
        assert len({result.state_hash for result in live}) == len(live)


def test_on_one_beat_all_races_make_one_request(tmp_path):
    sizes = []

    def counting(connection, request):
        sizes.append(request["observation/state"][b"shape"][0])
        sound(connection, request)

    with (
        scripted_services({"batch": counting}) as url,
        served(tmp_path, {"batch": f"{url}/batch"}) as server,
    ):
        for _ in range(5):
            server.create("batch", "batch", laps=100)
        wait_for(lambda: sizes[-20:] == [10] * 20)


def test_a_service_that_holds_its_race_up_holds_up_no_other(tmp_path):
    def dawdles(connection, request):
        time.sleep(0.26)
        connection.send(good_reply(request))

    with (
        scripted_services({"dawdles": dawdles}) as url,
        served(tmp_path, {"dawdles": f"{url}/dawdles"}, "rules") as server,
    ):
        held = server.create("rules", "dawdles", budget_ms=ROOMY_MS, laps=100)
        wait_for(lambda: server.info(held)["phase"] == "running")
        other = server.race("rules", budget_ms=ROOMY_MS, time_limit_s=2)
        server.end(held)
        rules, dawdler = server.replay(held).result.cars
        assert (
            "exceeds 250 ms; try another opponent, or ask the operator for a budget of 500"
            in (server.info(held)["notices"][0])
        )
    alone = race_of(RULES, budgets_ms=[ROOMY_MS], track=other.log.plan.track, time_limit_s=2)
    assert other.result.state_hash == alone.world.state_hash and other.result.waited_ms == 0
    assert (rules.misses, dawdler.distance_m) == (0, 0)


@pytest.mark.parametrize("rows", [400, 200_000])
def test_a_reply_beyond_what_its_cars_can_use_is_a_miss_with_that_reason(rows):
    reply = msgpack.packb({"actions": [[0.5, 0.5]] * rows})
    with scripted_services({"huge": lambda connection, _: connection.send(reply)}) as url:
        race = ["race", f"{url}/huge", "--headless", "--budget-ms", ROOMY_MS, "--time-limit", 1]
        (car,) = hotlap_json(*race)["cars"]
    assert (car["misses"], car["requests"], car["distance_m"]) == (4, 4, 0)
    assert "larger than the 4996 bytes that its cars can use" in car["problem"]


def test_a_service_that_dies_shows_as_gone_and_serve_starts_its_own_again(tmp_path):
    with served(tmp_path, {}, "rules") as server:
        ticket = server.create("rules", budget_ms=100, laps=50)
        with server.watch(ticket) as viewer:
            viewer.until("frame", lambda frame: frame["cars"][0]["latency_ms"])
            (service,) = [
                child
                for child in psutil.Process(server.command.process.pid).children()
                if any(one.status == "LISTEN" for one in child.net_connections())
            ]
            service.kill()
            (car,) = viewer.until("frame", lambda frame: frame["cars"][0]["gone"])["cars"]
            assert car["latency_ms"] is None
            server.command.says("rules has died; starting it again")
            wait_for(lambda: server.opponents() == {"rules": False})
            wait_for(lambda: server.opponents() == {"rules": True})
        server.end(ticket)
        down = (server.replay(ticket).outcomes[:, 0] == Outcome.DOWN).argmax()
        with server.watch(ticket, kind="replays") as viewer:
            viewer.send(type="seek", tick=int(down) + 1, speed=0)
            (car,) = viewer.until("frame", lambda frame: frame["tick"] == down + 1)["cars"]
            assert (car["gone"], car["latency_ms"]) == (True, None)
        (car,) = server.race("rules", budget_ms=ROOMY_MS, time_limit_s=1).result.cars
        assert car.misses == 0 and car.distance_m > 1


def test_the_lobby_knows_a_service_that_is_frozen(tmp_path):
    with (
        running("policy", "rules", "--port", 0) as service,
        served(tmp_path, {"far": service.url}) as server,
    ):
        assert server.opponents() == {"far": True}
        service.process.send_signal(signal.SIGSTOP)
        try:
            wait_for(lambda: server.opponents() == {"far": False})
        finally:
            service.process.send_signal(signal.SIGCONT)
        wait_for(lambda: server.opponents() == {"far": True})
