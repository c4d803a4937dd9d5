import json
import signal
import socket
import time

import httpx
import psutil
import pytest

from support.courses import write_ring
from support.processes import hotlap_json, refusal, run_hotlap, running, wait_for

USER_CODE = """
print("loading")

def act(state):
    print("thinking")
    return [3 * (state[-4] - state[1]), 0.4]

class Counter:
    def __init__(self):
        self.turns = 0

    def __call__(self, state):
        self.turns += 1
        return [0, 1 if self.turns <= 30 else 0]

def fails(state):
    return state[99]
"""


@pytest.fixture
def folder(tmp_path):
    write_ring(tmp_path)
    (tmp_path / "mine.py").write_text(USER_CODE)
    (tmp_path / "broken.py").write_text("x = 1\nimport no_such_module\n")
    return tmp_path


def test_every_kind_of_driver_races_and_the_replay_verifies(folder):
    drivers = [
        "rules",
        "td3@50ms",
        "mine.py:act",
        "mine.py:Counter",
        "mine.py:Counter",
        "mine.py:fails@200ms",
    ]
    options = ["--track", "ring.csv", "--laps", 1, "--time-limit", 12, "--replay", "out/race.npz"]
    result = hotlap_json("race", *drivers, *options, "--lockstep", "--headless", cwd=folder)
    cars = result["cars"]
    assert [car["name"] for car in cars[:5]] == [
        "rules",
        "td3",
        "mine:act",
        "mine:Counter",
        "mine:Counter 2",
    ]
    assert [cars[n]["status"] for n in (0, 2, 3, 5)] == [
        "finished",
        "finished",
        "running",
        "retired",
    ]
    assert cars[1]["budget_ms"] == 50 and cars[1]["distance_m"] > 10
    assert cars[3]["distance_m"] == cars[4]["distance_m"] > 1
    assert "IndexError" in cars[5]["problem"] and "mine.py, line 17" in cars[5]["problem"]
    verified = hotlap_json("replay", "out/race.npz", "--verify", cwd=folder)
    assert verified["state_hash"] == result["state_hash"]


def test_five_rays_give_seven_numbers_and_a_model_for_nine_is_refused(folder):
    (folder / "five.toml").write_text("[sensors]\nray_angles_deg = [-90, -45, 0, 45, 90]")
    (folder / "size.py").write_text("def act(state):\n    assert len(state) == 7\n    return 0, 1")
    options = ["--setting", "five.toml", "--time-limit", 1, "--lockstep", "--headless"]
    cars = hotlap_json("race", "rules", "size.py:act", *options, cwd=folder)["cars"]
    assert all(car["misses"] == 0 and car["distance_m"] > 1 for car in cars)
    assert "td3 was made with sensors.ray_angles_deg" in refusal(
        "race", "td3", *options, cwd=folder
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nobody"], "unknown driver 'nobody'"),
        (["rules", "--track", "nowhere"], "unknown track 'nowhere'"),
        (["broken.py:act"], "No module named 'no_such_module' (broken.py, line 2)"),
        (["rules@0ms"], "1 to 1000 ms"),
        (["rules", "--laps", "many"], "--laps"),
        (["rules", "--replay", "ring.csv/out.npz"], "cannot write"),
    ],
)
def test_a_mistake_gets_one_line(folder, arguments, cause):
    assert cause in refusal("race", *arguments, "--headless", cwd=folder)


@pytest.mark.parametrize("command", [["serve"], ["policy", "rules"]])
def test_a_port_in_use_gets_one_line(command):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port}: address already in use" in refusal(*command, "--port", port)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_no_child_outlives_the_command(folder, stop):
    (folder / "hang.py").write_text(
        "import time\ndef act(s):\n    return time.sleep(999 * (s[7] < 0.1)) or (0, 1)"
    )
    arguments = ["rules@200ms", "hang.py:act", "--headless", "--json", "--replay", "part.npz"]
    with running("race", *arguments, cwd=folder) as race:
        metrics = race.url.partition("#")[0] + "metrics"
        wait_for(lambda: "hotlap_turns_total{" in httpx.get(metrics, trust_env=False).text)
        time.sleep(0.5)  # for some ticks to pass
        children = psutil.Process(race.process.pid).children(recursive=True)
        assert len(children) == 3  # the services, and the tracker of multiprocessing
        race.process.send_signal(stop)
        code = race.process.wait(30)
        wait_for(lambda: all(not c.is_running() or c.status() == "zombie" for c in children), 20)
        if stop == signal.SIGINT:
            assert code == 130 and json.loads(race.stdout)["cars"][0]["status"] == "running"
            assert run_hotlap("replay", "part.npz", "--verify", cwd=folder).returncode == 0


def test_serve_always_has_a_race_on(folder):
    (folder / "quick.toml").write_text('tracks = ["ring.csv", "oval"]\nlaps = 1\nbudget_ms = 100')
    env = {"HOTLAP_OPERATOR_TOKEN": "secret"}
    with running(
        "serve", "rules", "--config", folder / "quick.toml", "--port", 0, env=env
    ) as server:
        with httpx.Client(base_url=server.url, trust_env=False, timeout=60) as http:

            def featured():
                lobby = http.get("/api/lobby").json()
                return [race for race in lobby["races"] if race["id"] == lobby["featured"]]

            (first,) = wait_for(featured)
            http.delete(f"/api/races/{first['id']}", headers={"Authorization": "Bearer secret"})
            wait_for(lambda: [race["track"] for race in featured()] == ["oval"])
        assert first["track"] == "ring" and "secret" not in server.stderr


def test_the_cars_of_one_driver_share_a_process_unless_it_is_python(folder):
    field = ["td3"] * 58 + ["td3@100ms", "keyboard", "keyboard", "rules"] + ["mine.py:act"] * 2
    options = ["--budget-ms", 250, "--time-limit", 2, "--headless", "--json"]
    with running("race", *field, *options, cwd=folder) as race:
        race.says("Watch at")
        children = psutil.Process(race.process.pid).children()
        services = [c for c in children if any(n.status == "LISTEN" for n in c.net_connections())]
        assert race.process.wait(120) == 0
        assert len(services) == 5 and all(car["distance_m"] > 1 for car in race.json["cars"])
    assert "1 to 64 cars, not 900" in refusal("race", *["mine.py:act"] * 900, cwd=folder)


def test_in_lockstep_a_model_that_is_called_drives_as_it_does_behind_a_socket():
    race = ["--lockstep", "--headless", "--time-limit", 3, "--contact"]
    with running("policy", "td3", "--port", 0) as service:
        dialled = hotlap_json("race", service.url, "rules@50ms", service.url, *race)
    called = hotlap_json("race", "td3", "rules@50ms", "td3", *race)
    assert called["state_hash"] == dialled["state_hash"]
    assert [car["requests"] for car in called["cars"]] == [180, 60, 180]
