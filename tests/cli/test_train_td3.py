import csv
import json
import signal
import sys

import numpy as np
import pytest

from hotlap_policies.network.model import load_model
from hotlap_policies.td3.checkpoint import Checkpoint
from support.processes import hotlap_json, refusal, run_hotlap, running, wait_for


def setting(**hyperparameters):
    return [
        word for name, value in hyperparameters.items() for word in ("--set", f"{name}={value}")
    ]


TRAIN = ["train", "td3"]
PENDULUM = [*TRAIN, "--env", "Pendulum-v1", "--no-picture"]
PENDULUM += setting(actor=8, critic=8, batch=16, warm_up=50, eval_episodes=1, n_step=1)


def log_of(folder):
    with (folder / "m.log.csv").open() as file:
        return list(csv.DictReader(file))


def test_it_improves_on_demos_in_traffic_and_writes_a_model_a_log_and_a_curve(tmp_path):
    states = np.random.default_rng(0).random((300, 9), np.float32)
    np.savez(tmp_path / "demo.npz", s=states, a=np.tile([0.0, 0.4], (300, 1)))
    result = hotlap_json(
        *TRAIN,
        *("--out", "m.npz", "--steps", 3000, "--demos", "demo.npz", "--traffic", 1),
        *setting(generated_tracks=2, eval_episodes=2, evaluations=2, warm_up=50, batch=16, envs=8),
        cwd=tmp_path,
    )
    assert result["baseline"]["finished"] == 0
    assert [float(row["mean"]) for row in log_of(tmp_path)] == [p["mean"] for p in result["points"]]
    assert f"{result['best']['steps']} steps" in load_model(tmp_path / "m.npz").note
    assert (tmp_path / "m.png").read_bytes().startswith(b"\x89PNG")


def test_a_run_that_finds_nothing_better_than_its_start_says_so(tmp_path):
    done = run_hotlap(
        *TRAIN,
        *("--out", "m.npz", "--steps", 3000, "--init", "td3", "--track", "oval", "--json"),
        *setting(eval_episodes=2, evaluations=1, warm_up=10, envs=8, learning_rate=1, workers=0),
        "--no-picture",
        cwd=tmp_path,
    )
    assert "found nothing better" in done.stderr and json.loads(done.stdout)["improved"] is False


def test_a_killed_run_resumes_and_is_not_overwritten_by_mistake(tmp_path):
    command = [*PENDULUM, "--out", "m.npz", "--steps", 10**7, *setting(evaluations=20_000)]
    with running(*command, cwd=tmp_path) as run:
        run.says(" 1,000 steps")
        run.process.kill()
    saved = Checkpoint(tmp_path / "m.npz").read()
    assert "add --resume" in refusal(*command, cwd=tmp_path)
    assert "began with seed = 0, not 4" in refusal(*command, "--resume", "--seed", 4, cwd=tmp_path)

    steps = saved.tally.steps + 60
    result = hotlap_json(*TRAIN, "--resume", "--out", "m.npz", "--steps", steps, cwd=tmp_path)
    assert result["points"][:2] == [point.model_dump() for point in saved.tally.points[:2]]
    assert (result["steps"], result["updates"]) == (steps, saved.updates + 10)


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_keeps_the_best_so_far_and_the_buffer(tmp_path):
    with running(*PENDULUM, "--out", "m.npz", "--seconds", 3000, "--json", cwd=tmp_path) as run:
        run.says("Training on")
        run.process.send_signal(signal.SIGINT)
        wait_for(lambda: run.process.poll() is not None)
        assert run.process.returncode == 130
        assert json.loads(run.stdout)["best"]["mean"] == float(log_of(tmp_path)[0]["mean"])
    played = hotlap_json(
        "eval", "m.npz", "--env", "Pendulum-v1", "--episodes", 1, "--seed", 2**31, cwd=tmp_path
    )
    assert (played["mean"], played["std"]) == (float(log_of(tmp_path)[0]["mean"]), 0)
    assert (tmp_path / "m.buffer").exists()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--env", "CartPole-v1"], "needs Box spaces"),
        (["--env", "Nothing-v0"], "cannot make Nothing-v0"),
        (["--env", "Pendulum-v1", "--traffic", 2], "traffic is for Hotlap-v0"),
        (["--traffic", "nobody"], "unknown driver 'nobody'"),
        (["--traffic", 9, "--traffic", 7], "at most 15 cars, not 16"),
        (["--set", "gamma=0.9"], "no hyperparameter is called 'gamma'"),
        (["--seconds", "nan"], "seconds"),
        (["--resume", "--out", "m.npz"], "nothing to resume"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_files(arguments, complaint, tmp_path):
    assert complaint in refusal(*TRAIN, *arguments, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--env", "Pendulum-v1", "--track", "oval"], "--track is for laps"),
        (["--env", "Pendulum-v1", "--budget-ms", 50], "--budget-ms is for laps"),
        (["--episodes", 5], "--episodes is for --env"),
    ],
)
def test_eval_refuses_an_option_that_would_do_nothing(arguments, complaint):
    assert complaint in refusal("eval", "td3", *arguments)
