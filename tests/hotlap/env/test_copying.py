import copy
import pickle
import subprocess
import sys

import gymnasium
import numpy as np
import pytest

from hotlap.env.parallel import parallel_env
from hotlap_policies.drivers import PRETRAINED, load_driver
from hotlap_policies.drivers.onnx_export import export_onnx
from hotlap_policies.network.model import load_model

ID = "hotlap:Hotlap-v0"
FORMS = {
    "single": (lambda **options: gymnasium.make(ID, **options), [0.1, 1]),
    "vector": (lambda **options: gymnasium.make_vec(ID, 2, **options), [[0.1, 1], [0, 0.5]]),
    "parallel": (
        lambda **options: parallel_env(2, **options),
        {"car_0": [0, 0.2], "car_1": [0, 0.3]},
    ),
}
WEAVER = """
class Weaver:
    turns = 0

    def __call__(self, state):
        self.turns += 1
        return [0.1 * (self.turns // 20 % 2) - 0.05, 0.3]
"""
ELSEWHERE = """
import pickle, sys
env, action = pickle.load(sys.stdin.buffer)
pickle.dump([env.step(action) for _ in range(20)], sys.stdout.buffer)
"""


@pytest.fixture(scope="module")
def options(tmp_path_factory):
    folder = tmp_path_factory.mktemp("drivers")
    (folder / "mine.py").write_text(WEAVER)
    (folder / "td3.onnx").write_bytes(export_onnx(load_model(PRETRAINED / "td3.npz"), 1))
    names = ["rules", "mlp", f"{folder / 'mine.py'}:Weaver", str(folder / "td3.onnx")]
    return {
        "track": ["oval", "chicane"],
        "action_repeat": 3,
        "traffic": [load_driver(name) for name in names],
        "reward": lambda step: step.progress - step.lap_s,
    }


def begun(form, options):
    make, action = FORMS[form]
    env = make(**options)
    env.reset(seed=1)
    for _ in range(10):
        env.step(action)
    return env, action


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("twin_of", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_goes_on_like_its_original_and_apart_from_it(form, twin_of, options):
    env, action = begun(form, options)
    twin = twin_of(env)
    theirs, ours = (
        [one.step(action) for _ in range(20)] + [one.reset(), one.step(action)]
        for one in (twin, env)
    )
    np.testing.assert_equal(theirs, ours)
    assert str(ours[0][0]) != str(ours[19][0])


def test_a_pickle_goes_on_in_another_process(options):
    env, action = begun("single", options)
    command, given = [sys.executable, "-P", "-c", ELSEWHERE], pickle.dumps((env, action))
    done = subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True)
    np.testing.assert_equal(pickle.loads(done.stdout), [env.step(action) for _ in range(20)])
