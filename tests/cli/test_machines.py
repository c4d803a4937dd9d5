"""Machines that are not like the one that the tests run on."""

import asyncio
import errno
import os
import sys
from pathlib import Path

import httpx
import pytest
from starlette.responses import PlainTextResponse

from hotlap.errors import HotlapError
from hotlap.wire.hosting import address_of, hosted, listen
from hotlap.wire.stamps import StampedSocket
from hotlap_policies.league.workers import on_ray
from support.processes import HOTLAP, hotlap_json, refusal
from support.server import served

LOAD = "loadtest", "rules", "--no-batch", "--cars", 300, "--budget-ms", 1000, "--seconds", 1


def limited(option):
    return ["sh", "-c", f'ulimit {option} 256 && exec "$@"', "sh", *HOTLAP]


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such limit")
def test_a_soft_limit_on_open_files_is_raised_and_a_hard_one_is_named():
    assert hotlap_json(*LOAD, program=limited("-Sn"))["cars"] == 300
    assert "364 open files, and this system allows 256" in refusal(*LOAD, program=limited("-n"))


def test_a_listener_outlives_connections_that_fail_while_they_are_accepted(monkeypatch, caplog):
    failures = [
        OSError(errno.EINVAL, "the network name is no longer available"),
        OSError(errno.EMFILE, ""),
    ]
    accept = StampedSocket.accept

    def failing(listener):
        if failures:
            raise failures.pop()
        return accept(listener)

    async def ask():
        listener = listen("127.0.0.1", 0)
        async with (
            hosted(PlainTextResponse("here"), listener),
            httpx.AsyncClient(trust_env=False) as client,
        ):
            return await client.get(f"http://{address_of(listener)}")

    monkeypatch.setattr(StampedSocket, "accept", failing)
    assert asyncio.run(ask()).text == "here"
    assert not failures and not caplog.text


def test_a_local_ray_would_not_ask_which_cloud_it_is_in(monkeypatch, tmp_path):
    """No cluster starts: what its dashboard does first is run here, with a stand-in that asks."""
    ray, usage = pytest.importorskip("ray"), pytest.importorskip("ray._common.usage.usage_lib")
    asked, config = [], "~/ray_bootstrap_config.yaml"
    monkeypatch.setattr(usage, "get_cloud_from_metadata_requests", lambda: asked.append(1) or "")
    monkeypatch.setenv("HOME", str(tmp_path))
    assert (
        config
        in Path(ray.__file__)
        .with_name("dashboard")
        .joinpath("modules/usage_stats/usage_stats_head.py")
        .read_text()
    )

    def init(*_, **__):
        usage.get_cluster_config_to_report(str(Path(config).expanduser()))
        raise ConnectionError("a stand-in")

    monkeypatch.setattr(ray, "init", init)
    for address, requests in ("local", 0), ("auto", 1):
        with pytest.raises(HotlapError, match="a stand-in"):
            list(on_ray(bytes, [], address))
        assert len(asked) == requests and os.environ["HOME"] == str(tmp_path)


def test_an_empty_operator_token_is_replaced_by_one_that_is_shown(tmp_path):
    with served(tmp_path, {}, env={"HOTLAP_OPERATOR_TOKEN": ""}) as server:
        assert server.command.says(r"The operator's token is (\S{20,})")
