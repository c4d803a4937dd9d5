"""From a state to its action over a socket: how soon, and for how many cars.

Round trip: one client asks each service in turn, at a race's pace, so all meet the same machine.
Cars: the most that keep 99% of their answers within 10 ms, all asking at once 60 times a second.
"""

import asyncio
import contextlib
import json
import socket
import sys
import urllib.parse
from time import perf_counter, sleep

import numpy as np
from websockets.sync.client import connect

from benchmarks.inputs import Inputs
from hotlap.latency.budget import DEFAULT_BUDGET
from hotlap.setting import DEFAULT_SETTING, TICK_RATE, TICK_S
from hotlap.wire.policy.messages import Request
from hotlap_cli.terminal.output import print_table
from hotlap_policies.loadtest.load import driven_states
from support.processes import hotlap_json, run_hotlap, running

REQUESTS = 900
SECONDS = 5
PLAIN = [sys.executable, "-m", "benchmarks.plain_service"]


def round_trips_ms(urls: list[str]) -> np.ndarray:
    times_ms, states = np.empty((REQUESTS, len(urls))), driven_states(DEFAULT_SETTING)
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(connect(url, compression=None, proxy=None)) for url in urls]
        for one in sockets:
            one.recv()
        for turn in range(REQUESTS):
            request = Request(states[turn], DEFAULT_BUDGET, turn).pack()
            for column, one in enumerate(sockets):
                sleep(TICK_S / len(urls))
                began = perf_counter()
                one.send(request)
                one.recv()
                times_ms[turn, column] = (perf_counter() - began) * 1000
    return times_ms


async def posts_hold(url: str, cars: int) -> bool:
    """Over bare kept-alive sockets, since an HTTP library would itself be the bottleneck."""
    address, late = urllib.parse.urlsplit(url), 0
    body = json.dumps({"state": driven_states(DEFAULT_SETTING)[300].tolist()})
    head = "POST /act HTTP/1.1\r\nHost: x\r\nContent-Type: application/json\r\n"
    request = f"{head}Content-Length: {len(body)}\r\n\r\n{body}".encode()
    lines = [await asyncio.open_connection(address.hostname, address.port) for _ in range(cars)]

    async def ask(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> float:
        began = perf_counter()
        writer.write(request)
        assert b'"action"' in await reader.readuntil(b"}")
        return (perf_counter() - began) * 1000

    for _, writer in lines:
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    await asyncio.gather(*(ask(*line) for line in lines))
    for _ in range(SECONDS * TICK_RATE):
        *times_ms, _ = await asyncio.gather(*(ask(*line) for line in lines), asyncio.sleep(TICK_S))
        late += sum(ms > DEFAULT_BUDGET.ms for ms in times_ms)
    for _, writer in lines:
        writer.close()
    return late <= 0.01 * cars * SECONDS * TICK_RATE


def most_posting_cars(url: str) -> int:
    def holds(cars: int) -> bool:
        return any(
            asyncio.run(posts_hold(url, cars)) for _ in range(2)
        )  # as --find-max tries twice

    good, bad = 0, 128
    while bad - good > max(1, good / 10):
        cars = (good + bad) // 2
        good, bad = (cars, bad) if holds(cars) else (good, cars)
    return good


def run(inputs: Inputs) -> None:
    run_hotlap("export", "td3", "--out", exported := inputs.scratch / "td3.onnx")
    with (
        running(program=PLAIN) as plain,
        running("policy", "mlp", "--port", 0) as mlp,
        running("policy", "td3", "--port", 0) as td3,
        running("policy", exported, "--port", 0) as onnx,
    ):
        p50, p99 = np.percentile(round_trips_ms([plain.url, mlp.url, td3.url]), [50, 99], axis=0)
        print_table(
            "Round trip",
            ["<service", "p50 ms", "p99 ms", "p50 over the echo's"],
            (
                [name, f"{p50[at]:.3f}", f"{p99[at]:.3f}", f"{p50[at] / p50[0]:.2f}"]
                for at, name in enumerate(["FastAPI WebSocket echo", "mlp", "td3"])
            ),
        )
        load = ("loadtest", td3.url, "--seconds", SECONDS)
        runs = {
            "one batch, the most": hotlap_json(*load, "--find-max", "--cars", 512),
            "one batch of its ONNX export, the most": hotlap_json(
                "loadtest", onnx.url, *load[2:], "--find-max", "--cars", 512
            ),
            "a connection each, the most": hotlap_json(
                *load, "--find-max", "--cars", 32, "--no-batch"
            ),
            "a connection each": hotlap_json(*load, "--cars", 64, "--no-batch"),
        }
        posts = most_posting_cars(plain.url)
    print_table(
        f"Cars that td3 serves within 10 ms. Behind a JSON POST for each car: {posts}",
        ["<how", "cars", "over the POST's", "p99 ms", "misses", "valid", "<limited by"],
        (
            [
                name,
                one["cars"],
                f"{one['cars'] / max(posts, 1):.1f}",
                one["latency_ms"]["p99"],
                f"{one['miss_rate']:.2%}",
                one["valid"],
                one["max_cars_limited_by"],
            ]
            for name, one in runs.items()
        ),
    )
