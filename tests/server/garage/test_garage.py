"""A real server with its garage, through the API and the command line."""

import io
import pickle
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import psutil
import pytest

from hotlap.files.archive import read_archive
from hotlap.files.demo import Demo
from hotlap.race.recorder import RUN_UP_TICKS
from hotlap.setting import Car, Setting
from hotlap_policies.drivers import PRETRAINED
from hotlap_policies.drivers.keyboard import Style
from hotlap_policies.network.backprop import Network
from hotlap_policies.network.model import load_model
from hotlap_server.admission.tokens import driver_id
from support.garage import Owner, scripted_race
from support.processes import hotlap_json, refusal, run_hotlap, wait_for
from support.server import OPERATOR, bearer, served

TD3 = (PRETRAINED / "td3.npz").read_bytes()
QUICK = {"options": {"epochs": 6}}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("garage")
    with served(folder, {}, garage="true", extra="budget_ms = 100") as server:
        server.folder = folder
        wait_for(lambda: server.http.get("/api/lobby").json()["garage"] == "up")
        yield server


@pytest.fixture(scope="module")
def store_race():
    return scripted_race(80, style=Style(side=0.2))


def test_a_clone_learns_from_the_ticked_races_without_their_crashes(server, store_race):
    ann = Owner(server)
    assert (
        "Drive 40 s more without crashing, best on ring"
        in ann.call("POST", "/clones", json={}).text
    )
    first, second = (store_race(server.folder, ann.key) for _ in range(2))
    driving = ann.call("GET", "/driving", {"left_out": first}).json()
    assert [(race["race"], race["used"]) for race in driving["races"]] == [
        (second, True),
        (first, False),
    ]

    content = ann.call("GET", f"/driving/{second}").content
    demo = Demo.read(read_archive(Path("demo"), io.BytesIO(content)))
    crashes = np.flatnonzero(np.diff([world.scores[0].crashes for world in demo.log.play()]))
    ahead = crashes[:, None] - demo.tick
    assert len(crashes) and not ((ahead >= 0) & (ahead <= RUN_UP_TICKS)).any()
    assert len(demo.tick) / 60 == pytest.approx(driving["seconds"]) and driving["seconds"] > 50
    of_ann = {"of": driver_id(ann.key)}
    answers = [
        one.call("GET", f"/driving/{second}", of_ann)
        for one in (Owner(server), Owner(server, OPERATOR))
    ]
    assert [answer.status_code for answer in answers] == [403, 200]

    job = ann.call("POST", "/clones", json=QUICK | {"left_out": [first]}).json()["job"]
    ann.until(job, "done")
    (model,) = ann.overview()["models"]
    assert model["label"] == "Ann: clone 1" and model["about"].startswith(
        f"{int(driving['seconds'])} s"
    )
    report = ann.call("GET", f"/models/{job}/report").json()
    assert len(report["curve"]) == 6 and len(report["marks"]) == 3
    (lines,) = report["lines"]
    sides = [
        np.nanmean(np.array(lines[who]["offsets_m"], float)) for who in ("model", "demonstrator")
    ]
    assert min(sides) > 1

    (car,) = server.race("Ann: clone 1", time_limit_s=2).result.cars
    assert car.distance_m > 3 and car.latency_ms.p50 > 0


def test_a_model_that_fails_has_a_replay_of_that_and_only_its_owner_may_touch_it(server):
    td3, bo = load_model(PRETRAINED / "td3.npz"), Owner(server, name="Bo")
    straight_on = Network(td3.network.sizes)
    straight_on.parameters[-1] = 5  # the throttle's bias
    model = bo.upload(replace(td3, network=straight_on).pack()).json()["model"]
    bo.until(model, "done")
    failure = bo.call("GET", f"/models/{model}/report").json()["failure"]
    with server.watch({"race": failure["replay"]}, kind="replays") as viewer:
        (crashes,) = viewer.until("timeline")["crashes"]
    assert failure["what"] == "crashes" and 0 < crashes[0] - failure["tick"] <= 300

    path, stranger = f"/models/{model}", Owner(server)
    attempts = [
        stranger.call("GET", f"{path}/file"),
        stranger.call("GET", f"{path}/report"),
        stranger.call("PATCH", path, json={"name": "stolen"}),
        stranger.call("DELETE", path),
        stranger.call("POST", "/coachings", json={"model": model}),
        server.http.get("/api/class/models", headers=bearer(bo.key)),
    ]
    assert [attempt.status_code for attempt in attempts] == [403] * 6
    assert stranger.call("DELETE", f"/jobs/{model}").status_code == 404
    bo.call("PATCH", path, json={"name": "renamed"})
    assert "Bo: renamed" in server.opponents() and "Bo: mine" not in server.opponents()
    bo.call("DELETE", path)
    assert "Bo: renamed" not in server.opponents()


def test_a_wrong_file_is_refused_by_name(server, tmp_path):
    td3, cy = load_model(PRETRAINED / "td3.npz"), Owner(server)
    files = {name: io.BytesIO() for name in ("pickled", "bomb")}
    np.savez(files["pickled"], hotlap=np.array([{}], object))
    np.savez_compressed(files["bomb"], zeros=np.zeros(10**7))
    wrong = {
        "not a readable": TD3[:-40],
        "not a readable .npz": pickle.dumps({}),
        "allow_pickle": files["pickled"].getvalue(),
        "unpacks to more than 2 MiB": files["bomb"].getvalue(),
        "is a demo": (Path(__file__).parents[2] / "hotlap/files/stored/demo-1.npz").read_bytes(),
        "grip": replace(td3, setting=Setting(car=Car(grip_mps2=9))).pack(),
        "another environment": replace(td3, setting=None).pack(),
        "the garage takes 20,000": replace(td3, network=Network((9, 256, 256, 2))).pack(),
    }
    for cause, content in wrong.items():
        detail = cy.upload(content, file="bad.npz").json()["detail"]
        assert "bad.npz" in detail and cause in detail
    assert cy.upload(bytes(2**20 + 1)).status_code == 413
    (tmp_path / "mine.onnx").write_bytes(b"graph")
    assert "mine.onnx: the garage takes only" in refusal("push", server.url, tmp_path / "mine.onnx")
    assert cy.overview() == {"models": [], "jobs": []}


def test_a_teacher_gets_the_hand_ins_runs_a_final_and_replaces_a_name(server, store_race, tmp_path):
    rude, teacher = Owner(server, name="Rude/..\\name"), {"headers": bearer(OPERATOR)}
    link = f"{server.url}/#driver={rude.key}"
    driven = store_race(server.folder, rude.key, rude.name)
    pushed = run_hotlap("push", link, PRETRAINED / "td3.npz", "--name", "quick")
    assert pushed.stdout.startswith(f"{rude.name}: quick is an opponent")

    (tmp_path / "class.zip").write_bytes(server.http.get("/api/class/hand-ins", **teacher).content)
    assert "Rude name quick.npz" in zipfile.ZipFile(tmp_path / "class.zip").namelist()
    league = hotlap_json(
        "league", "class.zip", "--track", "oval", "--seeds", 1, "--jobs", 1, cwd=tmp_path
    )
    assert league["standings"][0]["name"] == "Rude name quick"

    final = server.http.post(
        "/api/class/final", json={"track": "ring", "laps": 1}, **teacher
    ).json()
    assert len(server.replay(final).result.cars) == len(league["standings"])
    server.http.put(f"/api/class/drivers/{driver_id(rude.key)}", json={"driver": "Di"}, **teacher)
    again = server.create(driver=rude.name, key=rude.key)
    shown = [
        server.http.get(f"/api/{path}").text for path in ("lobby", "results", "boards?track=ring")
    ]
    assert all("Di" in text and "Rude" not in text for text in shown)
    assert server.info(again)["cars"][0]["name"] == "Di"
    replay = read_archive(
        Path("replay"), io.BytesIO(server.http.get(f"/api/results/{driven}/replay").content)
    )
    assert "scripted" not in str(replay.arrays["hotlap"]) and server.replay(final).verify()


def test_clones_go_before_coaching_and_a_killed_garage_loses_nothing(server, store_race):
    eve, fay = Owner(server, name="Eve"), Owner(server, name="Fay")
    kept = eve.upload(TD3).json()["model"]
    store_race(server.folder, fay.key)
    coaching = eve.call("POST", "/coachings", json={"model": kept}).json()["job"]
    assert wait_for(lambda: eve.job(coaching).get("curve"))[0]["replay"]
    clone = fay.call("POST", "/clones", json={"options": {"epochs": 30}}).json()["job"]
    wait_for(lambda: fay.job(clone).get("curve"))
    assert eve.job(coaching)["state"] in ("paused", "running")  # the latter with several workers

    children = psutil.Process(server.command.process.pid).children()
    (garage,) = (child for child in children if child.children())
    garage.kill()
    assert "the garage is down" in eve.call("GET").text
    assert server.info(server.create(driver="Eve"))["phase"] == "waiting"
    fay.until(clone, "done")
    assert eve.until(coaching, "running") and server.opponents()["Eve: mine"]
    assert (
        eve.call("GET", f"/models/{kept}/file").content == load_model(PRETRAINED / "td3.npz").pack()
    )
    eve.call("DELETE", f"/jobs/{coaching}")
    assert not eve.job(coaching)
