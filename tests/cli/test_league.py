import csv
import json
import shutil
import signal
import sys
import zipfile

import platformdirs
import pytest

from hotlap.errors import HotlapError
from hotlap.files.replay import load_replay
from hotlap_policies.drivers import PRETRAINED
from hotlap_policies.league.entries import read_entries
from support.courses import write_ring
from support.onnx_models import move_weights_out
from support.processes import hotlap_json, run_hotlap, running, wait_for

OPTIONS = ["--track", "ring.csv", "--budget-ms", 50]
PYTHON_ENTRIES = {
    "steady": "def act(s):\n    return 3 * (s[5] - s[1]), 0.2",
    "dies": "import os\ndef act(s):\n    return os._exit(1) if s[7] < 0.1 else (0, 1)",
    "hangs": "import time\ndef act(s):\n    time.sleep(999 * (0 < s[7] < 0.1))\n    return 0, 1",
}


@pytest.fixture
def folder(tmp_path):
    write_ring(tmp_path, radius=30)
    (tmp_path / "entries").mkdir()
    shutil.copy(PRETRAINED / "td3.npz", tmp_path / "entries" / "=1+1.npz")
    shutil.copy(PRETRAINED / "mlp.npz", tmp_path / "entries" / "a&b.npz")
    (tmp_path / "entries" / "torn.npz").write_bytes((PRETRAINED / "mlp.npz").read_bytes()[:500])
    return tmp_path


def by_name(result):
    return {standing["name"]: standing for standing in result["standings"]}


def test_bad_entries_lose_only_their_own_heats(folder):
    for name, code in PYTHON_ENTRIES.items():
        (folder / "entries" / f"{name}.py").write_text(code)
    table = by_name(
        hotlap_json("league", "entries", *OPTIONS, "--seeds", 1, "--run-python", cwd=folder)
    )
    assert [table[name]["finished"] for name in ("=1+1", "a&b", "steady")] == [1, 1, 1]
    assert (table["steady"]["position"], table["steady"]["score"]) == (3, 60)
    for name, cause in [
        ("torn", "not a readable"),
        ("dies", "the process of dies"),
        ("hangs", "within 10 s"),
    ]:
        assert table[name]["score"] == 0 and cause in table[name]["problem"]

    with (folder / "league" / "standings.csv").open(encoding="utf-8", newline="") as file:
        assert "'=1+1" in [row["name"] for row in csv.DictReader(file)]
    assert "a&amp;b" in (folder / "league" / "standings.html").read_text(encoding="utf-8")
    (replay,) = (folder / "league" / "replays").iterdir()
    assert load_replay(replay).verify()


def test_an_interrupted_league_resumes_to_the_same_standings_as_on_ray(folder):
    (folder / "entries" / "unasked.py").write_text("open(__file__ + '.ran', 'w')")
    (folder / "entries" / "torn.npz").unlink()
    run_hotlap("export", "td3", "--out", folder / "entries" / "split.onnx")
    weights = move_weights_out(folder / "entries" / "split.onnx")
    arguments = ["league", "entries", *OPTIONS, "--seeds", 4, "--contact"]
    replays = folder / "league" / "replays"
    with running(*arguments, "--jobs", 1, cwd=folder) as league:
        wait_for(lambda: any(replays.glob("*.npz")))
        league.process.send_signal(signal.SIGINT)
        assert league.process.wait(30) == 130
    before = {path: path.stat().st_mtime_ns for path in replays.glob("*.npz")}
    resumed = hotlap_json(*arguments, cwd=folder)
    assert 0 < len(before) < 4 and all(path.stat().st_mtime_ns == at for path, at in before.items())
    assert "--run-python" in by_name(resumed)["unasked"]["problem"]
    assert not list(folder.glob("entries/*.ran"))

    with (folder / "league" / "heats.csv").open(encoding="utf-8", newline="") as file:
        slots = [row["slot"] for row in csv.DictReader(file) if row["name"] == "a&b"]
    assert sorted(slots) == list("1234")
    other = run_hotlap(*arguments, "--laps", 2, cwd=folder)
    assert other.returncode == 1 and "another --out" in other.stderr

    # Without this file in its home, Ray asks the network which cloud it runs in.
    (folder / "ray_bootstrap_config.yaml").write_text("max_workers: 0")
    env = {"HOME": str(folder), "NUMBA_CACHE_DIR": platformdirs.user_cache_dir("hotlap")}
    assert hotlap_json(*arguments, "--out", "ray", "--ray", "local", cwd=folder, env=env) == resumed
    assert by_name(resumed)["split"]["finished"] == 4
    weights.write_bytes(bytes(4) + weights.read_bytes()[4:])
    assert "another --out" in run_hotlap(*arguments, cwd=folder).stderr


def test_hand_ins_are_found_wherever_they_lie_and_copies_are_flagged(folder):
    entries = folder / "entries"
    (entries / "ann").mkdir()
    shutil.copy(PRETRAINED / "td3.npz", entries / "ann" / "model.npz")
    (entries / "ann" / "essay.pdf").write_text("words")
    (entries / "cut.zip").write_text("half")
    with zipfile.ZipFile(entries / "bo.zip", "w") as archive:
        archive.writestr("in/dice.py", "import random\nact = lambda s: (0, 0.5 + random.random())")
        archive.writestr("__MACOSX/in/._dice.py", "")
    out = entries / "league"
    arguments = ["league", entries, *OPTIONS, "--seeds", 1, "--run-python", "--out", out, "--json"]
    first, again = (run_hotlap(*arguments, cwd=folder) for _ in range(2))
    table = by_name(json.loads(first.stdout))
    assert table.keys() == {"=1+1", "a&b", "torn", "ann/model", "bo/in/dice"}
    assert first.stdout == again.stdout and first.stderr.count("Left out") == 2
    assert "ann/essay.pdf: not a" in first.stderr and "cut.zip: cannot unpack" in first.stderr
    notes = "it answers as the shipped td3 does; it is identical to =1+1"
    assert table["ann/model"]["notes"] == notes and table["ann/model"]["score_low"] is None
    assert table["bo/in/dice"]["notes"] == "its answers do not repeat"


def test_a_crash_penalty_puts_a_clean_driver_first(folder):
    (folder / "two.py").write_text(
        "clean = lambda s: (3 * (s[5] - s[1]), 0.1)\nwild = lambda s: (3 * (s[5] - s[1]), 1)"
    )
    (folder / "list.toml").write_text(
        'drivers = [{ driver = "two.py:clean", name = "clean" }, "two.py:wild"]'
    )
    write_ring(folder, radius=14)
    arguments = ["league", "list.toml", *OPTIONS, "--seeds", 1, "--crash-penalty"]
    free, dear = (by_name(hotlap_json(*arguments, s, cwd=folder)) for s in (0, 60))
    assert (free["two"]["position"], dear["two"]["position"]) == (1, 2)
    assert (free["two"]["clean"], free["clean"]["clean"]) == (0, 1)


def test_a_live_league_from_a_list_judges_lateness(folder):
    write_ring(folder, radius=14)
    (folder / "sleepy.py").write_text(
        "import time\ndef act(s):\n    time.sleep(0.2)\n    return 0, 1"
    )
    (folder / "list.toml").write_text(
        'drivers = ["sleepy.py:act", { driver = "rules", name = "house", budget_ms = 100 }]'
    )
    options = ["--track", folder / "ring.csv", "--seeds", 1, "--out", folder / "out", "--live"]
    table = by_name(hotlap_json("league", folder / "list.toml", *options))
    assert (table["house"]["score"], table["sleepy"]["score"]) == (100, 0)
    assert table["sleepy"]["misses"] == 600 and "within 10 ms" in table["sleepy"]["problem"]


def test_a_service_is_named_by_its_host_alone_even_if_mistyped(tmp_path):
    path = tmp_path / "entries.toml"
    path.write_text('drivers = ["rules", "ws://me:secret@a:1/x?secret", "ws://[b"]')
    assert [one.name for one in read_entries(path, path.parent, run_python=False)] == [
        "rules",
        "a:1",
        "[b",
    ]


def test_a_list_gives_budgets_and_files_from_its_own_folder(tmp_path):
    (tmp_path / "racer").write_bytes((PRETRAINED / "td3.npz").read_bytes())
    (tmp_path / "mine.py").write_text("def act(state):\n    return 3 * (state[5] - state[1]), 0.3")
    path = tmp_path / "entries.toml"
    path.write_text('drivers = ["td3@50ms", "racer@33ms", "mine.py:act@100ms"]')
    options = ["--track", write_ring(tmp_path, radius=30), "--seeds", 1, "--out", tmp_path / "out"]
    hotlap_json("league", path, *options)
    cars = load_replay(next(tmp_path.glob("out/replays/*"))).result.cars
    assert {car.name: car.budget_ms for car in cars} == {"td3": 50, "racer": 33, "mine": 100}
    assert {car.status for car in cars} == {"finished"}

    path.write_text('drivers = [{ driver = "td3@50ms", budget_ms = 20 }]')
    with pytest.raises(HotlapError, match="td3 has two budgets"):
        read_entries(path, path.parent, run_python=False)


def test_a_live_league_keeps_no_match_of_an_earlier_heat(tmp_path):
    counting = """
import atexit, gc, sys, weakref
from hotlap_cli.main import main
from hotlap_server.match.match import Match

matches, run = [], Match.run
Match.run = lambda self, runtime: matches.append(weakref.ref(self)) or run(self, runtime)
atexit.register(lambda: print(gc.collect() and "", [one() for one in matches], file=sys.stderr))
main()
"""
    (tmp_path / "list.toml").write_text('drivers = ["rules@100ms"]')
    options = ["--track", write_ring(tmp_path, radius=14), "--seeds", 2, "--live"]
    program = [sys.executable, "-c", counting]
    done = run_hotlap("league", "list.toml", *options, program=program, cwd=tmp_path)
    assert done.returncode == 0 and done.stderr.endswith("[None, None]\n")
