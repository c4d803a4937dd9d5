"""The manual's examples run, its commands parse, and its links lead somewhere."""

import json
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import httpx
import numpy as np
import pytest

from hotlap.latency.budget import Budget
from hotlap.setting import DEFAULT_SETTING, Setting
from hotlap.toml_file import read_toml
from hotlap.wire.codec import pack
from hotlap_cli.main import GROUPS, load_command
from hotlap_policies.drivers import load_driver
from hotlap_server.config import ServerConfig
from support.processes import hotlap_json, run_hotlap, running, wait_for

ROOT = Path(__file__).parents[2]
PAGES = {page.name: page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}
FENCE = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.DOTALL | re.MULTILINE)
PYTHON = [sys.executable]


def text(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks(page, language):
    return [
        code for kind, title, code in FENCE.findall(text(page)) if (kind, title) == (language, "")
    ]


def commands(page):
    lines = [line for block in blocks(page, "sh") for line in block.splitlines()]
    lines = [line.replace("docker compose run --rm cli", "hotlap") for line in lines]
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("hotlap ")]


@pytest.fixture
def folder(tmp_path):
    """Holds each example that has a file name."""
    for page in PAGES:
        for _, title, code in FENCE.findall(text(page)):
            if title:
                (tmp_path / title).write_text(code)
    return tmp_path


@pytest.mark.parametrize("page", PAGES)
def test_commands_parse_and_links_lead_somewhere(page):
    for words in commands(page):
        if words == ["--version"]:
            continue
        depth = 1 + (words[0] in GROUPS)
        assert not load_command(" ".join(words[:depth])).make_context("hotlap", words[depth:]).args

    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text(page)):
        target = PAGES[page].parent / (path or page)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target.name), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-").lower() for h in headings]


def test_the_readme_lists_every_page():
    assert [page for page in list(PAGES)[1:] if f"(docs/{page})" not in text("README.md")] == []


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_python_runs(page):
    for code in blocks(page, "python"):
        exec(compile(code, page, "exec"), {})


def test_the_toml_is_read(folder):
    assert read_toml(folder / "setting.toml", Setting) == DEFAULT_SETTING
    assert read_toml(folder / "hotlap.toml", ServerConfig).services["far"].budget_ms == 100
    assert list(read_toml(ROOT / "hotlap.toml", ServerConfig).services) == [
        "rules",
        "mlp",
        "td3",
        "planner",
    ]
    league = hotlap_json("league", "entries.toml", "--track", "oval", "--seeds", 1, cwd=folder)
    finished = {row["name"]: row["finished"] for row in league["standings"]}
    assert finished == {"td3": 1, "rules": 1, "Team Blue": 1}


def test_a_service_written_from_the_protocol_page_races_as_the_same_function_does(folder):
    assert bytes.fromhex(*blocks("protocol.md", "text")) == pack(np.float32([1, 2]))
    assert "hotlap" not in (folder / "service.py").read_text()
    with running("service.py", 0, program=PYTHON, cwd=folder) as service:
        assert run_hotlap("policy", "--check", service.url, "--budget-ms", 500).returncode == 0
        race = ["race", service.url, "mine.py:act", "mine.py:Smooth", "--track", "oval"]
        result = hotlap_json(*race, "--laps", 1, "--lockstep", "--headless", cwd=folder)
    served, function, _ = cars = result["cars"]
    assert [(car["status"], car["misses"], car["crashes"]) for car in cars] == [
        ("finished", 0, 0)
    ] * 3
    assert served["laps_s"] == pytest.approx(function["laps_s"], abs=0.01)


def test_the_bot_joins_and_the_stream_drives(folder):
    (folder / "quiet.toml").write_text("always_on = false")
    with (
        running("serve", "--config", "quiet.toml", "--port", 0, cwd=folder) as server,
        running("bot.py", server.url, program=PYTHON, cwd=folder),
        httpx.Client(base_url=f"{server.url}/api", trust_env=False) as http,
    ):
        wait_for(lambda: http.get("/lobby").json()["opponents"])
        wish = {"track": "oval", "opponents": [{"name": "my bot"}], "laps": 1, "lockstep": True}
        race = http.post("/races", json=wish).json()["race"]
        result = wait_for(lambda: http.get(f"/races/{race}").json()["result"])
        assert result["cars"][0]["status"] == "finished"
        assert float(subprocess.check_output([*PYTHON, "drive.py", server.url], cwd=folder)) > 5


def test_the_tutorial_gives_a_clone_that_is_handed_the_wheel(tmp_path):
    unattended = [
        words for words in commands("tutorial.md") if words[0] in ("demo", "train", "eval")
    ]
    said = [run_hotlap(*words, cwd=tmp_path) for words in unattended[:6]]
    assert [done.returncode for done in said] == [0] * 6
    assert "scripted" in said[3].stdout and "It can drive" in said[4].stdout
    assert (tmp_path / "models/me.png").read_bytes().startswith(b"\x89PNG")
    takeover = run_hotlap(
        "takeover", "models/me.npz", "--demo", "demos/chicane-001.npz", "--json", cwd=tmp_path
    )
    assert [stage["passed"] for stage in json.loads(takeover.stdout)["stages"]] == [True] * 3


@pytest.mark.stable_baselines3
def test_the_stable_baselines3_example_finishes_its_race(tmp_path):
    example = ROOT / "examples/stable_baselines3_to_onnx.py"
    table = subprocess.check_output([*PYTHON, example], cwd=tmp_path, text=True)
    assert re.search(r"ppo +\d+\.\d+", table)


@pytest.mark.stable_baselines3
@pytest.mark.parametrize("algorithm", ["PPO", "SAC", "TD3"])
def test_that_example_exports_what_the_agent_would_do(algorithm, tmp_path):
    import stable_baselines3

    export = runpy.run_path(ROOT / "examples/stable_baselines3_to_onnx.py")["export"]
    agent = getattr(stable_baselines3, algorithm)("MlpPolicy", "hotlap:Hotlap-v0", seed=0)
    export(agent, str(tmp_path / "agent.onnx"))
    states = np.random.default_rng(0).random((5, 9), np.float32)
    driver = load_driver(str(tmp_path / "agent.onnx"))
    actions = driver.start()(states, Budget())[:, 0].clip([-1, 0], 1)
    assert driver.batch and actions == pytest.approx(
        agent.predict(states, deterministic=True)[0], abs=1e-5
    )
