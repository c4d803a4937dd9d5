"""Against real services. A busy machine only adds delay, so the figures are checked from below."""

import json

import httpx
import pytest

from support.processes import hotlap_json, refusal, run_hotlap, running

SHORT = ["--budget-ms", 200, "--seconds", 1]


@pytest.fixture(scope="module")
def slow():
    with running("policy", "rules", "--port", 0, "--delay-ms", 25) as service:
        yield service.url


def test_a_known_delay_is_measured_and_told_apart(slow, tmp_path):
    arguments = ["--cars", 3, "--no-batch", "--arrivals", "poisson", "--html", tmp_path / "r.html"]
    run, other = hotlap_json("loadtest", slow, "rules", *SHORT, *arguments)["targets"]
    assert (run["requests"], run["misses"], run["connections"]) == (15, 0, 3)
    assert run["latency_ms"]["p50"] >= run["infer_ms"]["p50"] >= 25 > other["infer_ms"]["p50"]
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<svg" in page and "rules 2" in page and " src=" not in page
    metrics = httpx.get(slow.replace("ws", "http") + "/metrics", trust_env=False).text
    assert "hotlap_policy_actions_total 16.0" in metrics  # one was to wake it


def test_the_load_tester_and_a_race_agree_and_the_exit_code_tells(slow):
    done = run_hotlap("loadtest", slow, "--seconds", 1, "--max-miss-rate", 0.01, "--json")
    run = json.loads(done.stdout)
    (car,) = hotlap_json("race", slow, "--time-limit", 1, "--headless")["cars"]
    for one in (run, car):  # a turn is unverified if the asker was too late to see it was free
        assert one["requests"] == one["misses"] + one["unverified"] == 60
        assert one["misses"] >= 30
    assert run["miss_causes"].keys() == car["miss_causes"].keys() == {"late", "owed"}
    assert done.returncode == (3 if run["valid"] else 4)


def test_a_freeze_cannot_hide():
    with running("policy", "rules", "--port", 0, "--stall", 1, "--stall-every", 2) as service:
        run = hotlap_json(
            "loadtest", service.url, "--cars", 50, "--budget-ms", 100, "--seconds", 2.5
        )
    assert run["connections"] == 1 and run["miss_rate"] >= 0.35 and run["turn_ms"]["p90"] >= 700


def test_a_service_that_is_down_gets_one_line():
    with running("policy", "rules", "--port", 0) as service:
        url = service.url
    assert "connection refused" in refusal("loadtest", url)
