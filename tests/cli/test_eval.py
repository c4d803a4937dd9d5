import csv
import json
import shutil

import pytest

from hotlap.files.replay import load_replay
from hotlap_policies.drivers import PRETRAINED
from support.courses import write_ring
from support.processes import hotlap_json, refusal, run_hotlap, running

CODE = """
import time

def steady(state):
    return 3 * (state[5] - state[1]), 0.3

def sleepy(state):
    time.sleep(0.025)
    return steady(state)

def unscaled(state):
    return steady(state)[0], -0.4

def straight(state):
    return 0.1, 1
"""
LAP = ["--track", "ring.csv", "--starts", 2, "--no-picture"]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    write_ring(tmp_path, radius=20)
    (tmp_path / "mine.py").write_text(CODE)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_a_slow_service_passes_only_under_a_budget_that_it_holds_or_in_lockstep(folder):
    with running("policy", "mine.py:steady", "--port", 0, "--delay-ms", 25) as service:
        timed = run_hotlap("eval", service.url, *LAP, "--budget-ms", "10,100", "--json")
        lockstep = run_hotlap("eval", f"{service.url}@100ms", *LAP, "--lockstep").stdout
        (folder / "load.json").write_text(
            run_hotlap("loadtest", service.url, "--seconds", 1, "--budget-ms", 200, "--json").stdout
        )
    late, patient = json.loads(timed.stdout)["budgets"]
    assert (late["finished"]["value"], patient["finished"]["value"]) == (0, 1)
    assert late["answers"]["latency_ms"]["p50"] >= 25 and not late["tracks"][0]["marks"]["in_time"]
    assert "does not hold 10 ms" in timed.stderr and "100 ms suits mine:steady best" in timed.stderr
    assert "its latency not judged" in lockstep and "2/2" in lockstep
    replayed = hotlap_json(
        "eval", "mine.py:steady", *LAP, "--budget-ms", "10,100", "--latencies", "load.json"
    )
    assert [one["finished"]["value"] for one in replayed["budgets"]] == [0, 1]


def test_slow_code_in_the_process_does_not_pass_either(folder):
    done = run_hotlap("eval", "mine.py:sleepy", *LAP, "--min-finished", 0.5)
    assert done.returncode == 3 and "0 of 2 starts finish" in done.stderr
    assert "does not hold 10 ms: it missed" in done.stdout and "misses finishes" in done.stdout


def test_drivers_are_compared_on_the_same_starts_and_gated(folder):
    (folder / "models").mkdir()
    for name in ("=a", "b"):
        shutil.copy(PRETRAINED / "td3.npz", folder / f"models/{name}.npz")
    arguments = ["eval", "models", "rules", "--track", "oval", "--csv", "r.csv", "--html", "r.html"]
    a, b, rules = hotlap_json(*arguments, "--min-finished", 1, "--max-lap-ratio", 2)["drivers"]
    assert b["slower_than_first"] == {"value": 0, "low": 0, "high": 0}
    assert rules["slower_than_first"]["low"] > 0 and a["finished"]["low"] == pytest.approx(
        0.025**0.1
    )
    with (folder / "r.csv").open(newline="") as file:
        assert [row["driver"] for row in csv.DictReader(file)] == ["'=a", "b", "rules"]
    assert "<svg" in (folder / "r.html").read_text(encoding="utf-8")
    between = (a["ideal_ratio"]["value"] + rules["ideal_ratio"]["value"]) / 2
    gated = run_hotlap(*arguments[:5], "--max-lap-ratio", between)
    assert (
        gated.returncode == 3
        and gated.stderr.count("FAIL") == gated.stderr.count("FAIL rules") == 1
    )
    assert (folder / "eval--a-b-rules.png").exists()


def test_a_failure_is_explained_and_its_replay_is_that_very_run(folder):
    more = ["--budget-ms", 50, "--miss-rate", 0.3, "--save-failure", "crash.npz", "--lockstep"]
    (track,) = hotlap_json("eval", "mine.py:straight", *LAP, *more)["tracks"]
    crash, replay = (
        min(track["crashes"], key=lambda c: c["time_s"]),
        load_replay(folder / "crash.npz"),
    )
    speeds = []
    for world in replay.log.play():
        if world.scores[0].crashes:
            break
        speeds.append(world.states[0, 7] * 40)
    assert (world.tick / 60, speeds[-1]) == pytest.approx(
        (crash["time_s"], crash["speed_mps"]), abs=0.06
    )
    assert crash["steering"] == 0.1 and replay.verify() and replay.result.cars[0].misses
    assert replay.result.seed == crash["seed"]


def test_a_negative_throttle_is_counted_and_its_likely_cause_named(folder):
    done = run_hotlap("eval", "mine.py:unscaled", *LAP, "--lockstep", "--json")
    answers = json.loads(done.stdout)["answers"]
    assert answers["throttle_negative"] == answers["count"] and "(throttle + 1) / 2" in done.stderr


@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["--latencies", "mine.py"], "mine.py: not the output of `loadtest --json`"),
        (["--delay-ms", 5, "--lockstep"], "--lockstep judges no latency"),
        (["--delay-ms", "nan"], "must be 0 to"),
        (["."], "holds no .npz or .onnx model"),
    ],
)
def test_mistakes_get_one_line(folder, arguments, told):
    assert told in refusal("eval", "td3", *arguments)
