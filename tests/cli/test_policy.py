import ssl

import httpx
import msgpack
import pytest
import trustme

from support.courses import write_ring
from support.processes import hotlap_json, refusal, run_hotlap, running
from support.services import good_reply, scripted_services, sound


def test_a_service_behind_wss_and_a_key_serves_only_those_who_have_the_key(tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    pem = authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem
    pem.write_to_path(tmp_path / "site.pem")
    trust = {"SSL_CERT_FILE": str(tmp_path / "ca.pem")}
    options = ["--port", 0, "--api-key", "sesame", "--certificate", tmp_path / "site.pem"]
    with running("policy", "rules", *options) as service:
        check = ["policy", "--check", service.url, "--budget-ms", 1000]
        assert "certificate verify failed" in run_hotlap(*check, "--api-key", "sesame").stdout
        assert "needs its API key" in run_hotlap(*check, "--api-key", "wrong", env=trust).stdout
        assert run_hotlap(*check, "--api-key", "sesame", env=trust).returncode == 0

        race = ["race", service.url, "--headless", "--lockstep", "--time-limit", 1]
        (car,) = hotlap_json(*race, "--api-key", "sesame", env=trust)["cars"]
        assert (car["requests"], car["misses"]) == (60, 0) and car["distance_m"] > 1
        lap = ["--track", write_ring(tmp_path, radius=30), "--budget-ms", 50]
        scored = hotlap_json(
            "eval", service.url, *lap, "--starts", 1, "--api-key", "sesame", env=trust
        )
        assert scored["tracks"][0]["finished"] == 1

        keyed = f'{{ driver = "{service.url}", name = "keyed", api_key_env = "KEY" }}'
        (tmp_path / "entries.toml").write_text(f'drivers = [{keyed}, "{service.url}/?secret"]')
        league = ["league", "entries.toml", *lap, "--seeds", 1]
        assert "KEY holds no API key" in refusal(*league, cwd=tmp_path)
        first, last = hotlap_json(*league, cwd=tmp_path, env=trust | {"KEY": "sesame"})["standings"]
        assert (first["name"], first["finished"]) == ("keyed", 1)
        assert last["name"] == service.url.removeprefix("wss://") and "API key" in last["problem"]

        context = ssl.create_default_context(cafile=tmp_path / "ca.pem")
        metrics = httpx.get(f"https{service.url[3:]}/metrics", verify=context, trust_env=False)
        assert 'hotlap_policy_infer_seconds_bucket{le="0.01"}' in metrics.text


def replies(**fields):
    return lambda connection, request: connection.send(good_reply(request, **fields))


FAULTS = {
    "shape": (replies(actions=[0, 0, 0]), "shape (3,), not (2,)"),
    "nan": (replies(actions=[float("nan"), 0]), "not a finite pair"),
    "twice": (lambda *call: [sound(*call), sound(*call)], "is it a repeat?"),
    "text": (
        lambda connection, _: connection.send("KeyError: 'x'"),
        "answered with an error: KeyError: 'x'",
    ),
    "key": (lambda connection, _: connection.send(msgpack.packb({"action": 1})), "no 'actions'"),
    "batch": (replies(actions=[0, 0]), "FAIL it answers a batch"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_the_check_tells_an_author_what_is_wrong(fault):
    script, complaint = FAULTS[fault]
    with scripted_services({fault: script}) as url:
        done = run_hotlap("policy", "--check", f"{url}/{fault}")
    assert done.returncode == 1 and complaint in done.stdout.splitlines()[-1]
