"""A policy behind anyone's HTTP endpoint, wherever a DRIVER is taken."""

import asyncio
import json
import ssl

import pytest
import trustme

from hotlap.callables import callable_driver
from hotlap.errors import HotlapError
from hotlap.latency.budget import Budget
from hotlap.setting import DEFAULT_SETTING
from hotlap.wire.policy.addresses import dialler
from hotlap.wire.policy.link import Service
from hotlap_policies.drivers import load_driver
from hotlap_policies.evaluation.laps import evaluate
from hotlap_policies.evaluation.runs import Trial
from hotlap_policies.serving.conformance import check_service
from support.courses import ring
from support.endpoints import endpoints
from support.processes import hotlap_json, run_hotlap, wait_for
from support.races import cruise
from support.server import served

TRIAL = Trial(starts=3, time_limit_s=1)


@pytest.mark.parametrize("keep_alive", [True, False])
@pytest.mark.parametrize(
    "path", ["/act", "/bare", "/act#batch", "/renamed#in=obs&out=control", "/v2/models/m/infer"]
)
def test_each_form_drives_as_the_function_does(path, keep_alive):
    (wanted,) = evaluate(callable_driver(cruise, "cruise"), [ring()], TRIAL)
    with endpoints(keep_alive=keep_alive) as server:
        driver = load_driver(server.url + path)
        (runs,) = evaluate(driver, [ring()], TRIAL)
    assert runs.distances_m.tolist() == wanted.distances_m.tolist() and not runs.misses
    assert driver.batch == path.endswith(("batch", "infer"))
    assert (server.connections <= 1 + TRIAL.starts) == keep_alive


@pytest.mark.parametrize(
    ("path", "key", "told"),
    [
        ("/predict", "k", "HTTP 404 Not Found: it takes no POST at that path"),
        ("/renamed", "k", "it did not take the state as 'state'; name another with #in=NAME"),
        ("/renamed#in=obs", "k", "no 'action', but 'control'; name the action's with #out=NAME"),
        ("/v2/models/m/infer#out=u", "k", "no 'u', but 'control'"),
        ("/act", "wrong", "HTTP 401 Unauthorized: it wants a key"),
        ("/huge", "k", "the reply is larger than"),
    ],
)
def test_the_check_explains_what_is_wrong(path, key, told):
    with endpoints(key="k") as server:
        service = Service("it", dialler(server.url + path, key))
        findings = asyncio.run(check_service(service, Budget(500), DEFAULT_SETTING))
    assert told in findings[-1].problem


@pytest.mark.parametrize(
    ("url", "told"),
    [
        ("http://me:secret@/x", "not an address"),
        ("http://a:port/?secret", "not an address"),
        ("http://a/x#input=obs", "takes in=, out= and batch, not 'input'"),
    ],
)
def test_a_mistyped_address_is_refused_without_its_secrets(url, told):
    with pytest.raises(HotlapError, match=told) as refused:
        dialler(url)
    assert "secret" not in str(refused.value)


def test_a_race_and_a_load_test_judge_it_by_the_referee_also_over_tls(tmp_path):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    trust = {"env": {"SSL_CERT_FILE": str(tmp_path / "ca.pem")}}
    with endpoints(ssl=context, idle_s=1) as server:
        slow = f"{server.url}/slow"
        assert "certificate" in run_hotlap("policy", "--check", slow).stdout
        race = ["race", f"{slow}@10ms", f"{slow}@500ms", "--time-limit", 2, "--headless"]
        late, patient = hotlap_json(*race, **trust)["cars"]
        load = run_hotlap("loadtest", slow, "--seconds", 1, "--json", **trust)
    assert late["distance_m"] == 0 and late["miss_causes"].keys() == {"late", "owed"}
    assert patient["distance_m"] > 1 and not patient["misses"]
    for one in (late, patient, json.loads(load.stdout)):
        assert one["latency_ms"]["p50"] >= 25


def test_a_lobby_knows_whether_it_is_up(tmp_path):
    with (
        endpoints(keep_alive=False) as endpoint,
        served(tmp_path, {"web": f"{endpoint.url}/act"}) as server,
    ):
        (car,) = server.race("web", time_limit_s=1, lockstep=True).result.cars
        assert car.distance_m > 1 and not car.misses and server.opponents()["web"]
        endpoint.shutdown()
        endpoint.server_close()
        wait_for(lambda: not server.opponents()["web"])
