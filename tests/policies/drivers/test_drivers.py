"""Every kind of driver keeps the same contract, in this process and behind a socket."""

import asyncio
import contextlib
import threading
from pathlib import Path

import numpy as np
import pytest
from websockets.sync.server import serve

from hotlap.errors import HotlapError
from hotlap.latency.budget import DEFAULT_BUDGET, Budget
from hotlap.race.local_cars import LocalCars
from hotlap.wire.dialling import dial
from hotlap_policies.drivers import PRETRAINED, load_driver
from hotlap_policies.drivers.spec import DriverSpec
from hotlap_policies.evaluation.laps import evaluate
from hotlap_policies.evaluation.runs import Trial
from support.courses import ring
from support.onnx_models import write_onnx
from support.processes import running
from support.services import scripted_services, sound

STATES = np.random.default_rng(0).random((5, 9), np.float32)
CODE = """
def act(state):
    return state[5] - state[1], 0.5

class Act:
    __call__ = staticmethod(act)

def many(states):
    return states[:, [5, 1]] / 2

many.batch = True
"""


def actions_of(driver, cars):
    local = LocalCars([driver] * len(STATES), [DEFAULT_BUDGET] * len(STATES))
    (verdict,) = local.ask(0, list(cars), STATES)
    return verdict.plans[:, 0]


@pytest.mark.parametrize(
    "spec",
    [
        "rules",
        "keyboard",
        "mlp",
        "planner",
        "model.npz",
        "code.py:act",
        "code.py:Act",
        "code.py:many",
        "linear.onnx",
    ],
)
def test_a_driver_answers_alike_alone_in_company_and_as_a_service(spec, tmp_path):
    write_onnx(tmp_path / "linear.onnx")
    (tmp_path / "code.py").write_text(CODE)
    (tmp_path / "model.npz").write_bytes((PRETRAINED / "td3.npz").read_bytes())
    with contextlib.chdir(tmp_path), running("policy", spec, "--port", 0) as service:
        local, remote = load_driver(spec), load_driver(service.url)
        together = actions_of(local, range(5))
        assert actions_of(local, [3]).tobytes() == together[3].tobytes()
        assert actions_of(remote, range(5)).tobytes() == together.tobytes()
        assert (
            remote.batch
            == local.batch
            == (spec not in ("keyboard", "planner", "code.py:act", "code.py:Act"))
        )
        assert (remote.name, remote.model_sha256) == (local.name, local.model_sha256)


@pytest.mark.parametrize(
    ("text", "kind", "file", "attribute", "budget_ms"),
    [
        ("td3@50ms", "model", None, "", 50),
        ("human", "human", None, "", None),
        (r"C:\x\p.py:act@12.5 ms", "python", r"C:\x\p.py", "act", 12.5),
        ("me@home.ONNX", "onnx", "me@home.ONNX", "", None),
        ("racer", "model", "racer", "", None),
        ("wss://me:secret@far:1/a.py:b@50ms", "remote", None, "", 50),
    ],
)
def test_what_a_driver_means(text, kind, file, attribute, budget_ms):
    spec = DriverSpec.parse(text, Path("lists"))
    assert (spec.kind, spec.attribute, spec.budget_ms) == (kind, attribute, budget_ms)
    assert spec.file == (file and Path("lists") / file) and "secret" not in spec.name


@pytest.mark.parametrize(("name", "how"), [("a.pt", "torch.onnx.export"), ("a.ZIP", "examples/")])
def test_a_framework_s_own_file_is_refused_with_how_to_export_it(name, how):
    with pytest.raises(HotlapError, match=f"{name}: export it as ONNX first.*{how}"):
        load_driver(name)


def test_a_budget_that_would_do_nothing_is_refused():
    with pytest.raises(HotlapError, match="td3 can have no budget of its own here"):
        load_driver("td3@50ms")


@pytest.mark.parametrize("budget_ms", [10, 12.5, 40])
def test_an_evaluation_tells_a_service_the_real_budget(budget_ms):
    told = set()

    def noting(connection, request):
        told.add(request["budget_ms"])
        sound(connection, request)

    with scripted_services({"noting": noting}) as url:
        trial = Trial(1, budget=Budget(budget_ms), time_limit_s=0.2)
        evaluate(load_driver(f"{url}/noting"), [ring()], trial)
    assert told == {budget_ms}


@pytest.mark.parametrize("connect", [load_driver, lambda url: asyncio.run(dial(url))])
def test_a_redirect_is_not_followed(connect):
    def redirect(connection, request):
        response = connection.respond(307, "")
        response.headers["Location"] = f"{elsewhere}/sound"
        return response

    with (
        scripted_services({"sound": sound}) as elsewhere,
        serve(print, "127.0.0.1", 0, process_request=redirect) as server,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        with pytest.raises(HotlapError, match="HTTP 307"):
            connect(f"ws://127.0.0.1:{server.socket.getsockname()[1]}")
