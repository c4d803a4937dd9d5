"""A busy server: races of eight cars on one batching service, with fifty viewers.

The service and the viewers share the machine with the server. Lateness is over all ticks of all
races, from the server's own histogram; beside it stands that of a bare timer in the same run.
"""

import asyncio
import functools
from collections import Counter
from time import perf_counter

import httpx
import numpy as np
import psutil
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.inputs import Inputs
from hotlap.setting import TICK_S
from hotlap.wire.channel import dial
from hotlap.wire.stream import ACK_EVERY, Ack, encode
from hotlap_cli.output import print_table
from support.processes import running

RACES = (8, 16, 32)
CARS, VIEWERS = 8, 50
SETTLE_S, SECONDS = 4, 20


async def view(url: str, received: list[int]) -> None:
    channel, frames = await dial(url), 0
    try:
        while True:
            if (await channel.recv())[6:12] == b"\xa5frame":  # unpacking would take their core
                frames += 1
                received[0] += 1
                if frames % ACK_EVERY == 0:
                    await channel.send(encode(Ack(frames=frames)))
    finally:
        await channel.close()


async def counters(http: httpx.AsyncClient) -> Counter[str]:
    families = text_string_to_metric_families((await http.get("/metrics")).text)
    found: Counter[str] = Counter()
    for name, labels, value, *_ in (sample for family in families for sample in family.samples):
        if name == "hotlap_tick_lateness_seconds_bucket":
            found[labels["le"]] += value
        elif name == "hotlap_turns_total":
            found["turns"] += value
            found["unverified"] += value * (labels["outcome"] == "unverified")
            found["misses"] += value * (labels["outcome"] not in ("good", "unverified"))
    return found


async def timer_lateness_ms() -> float:
    late_ms, end = [], perf_counter() + SECONDS
    while (began := perf_counter()) < end:
        await asyncio.sleep(TICK_S)
        late_ms.append((perf_counter() - began - TICK_S) * 1000)
    return float(np.percentile(late_ms, 99))


async def measure(url: str, server: psutil.Process, races: int) -> list[object]:
    async with httpx.AsyncClient(base_url=url, trust_env=False) as http:
        tracks = [track["name"] for track in (await http.get("/api/tracks")).json()]
        ids, received = [], [0]
        for race in range(races):
            wish = {"track": tracks[race % len(tracks)], "opponents": [{"name": "td3"}] * CARS}
            made = await http.post("/api/races", json=wish | {"laps": 9, "seed": race})
            ids.append(made.raise_for_status().json()["race"])
        watch = functools.partial(view, received=received)
        stream = f"{url.replace('http', 'ws')}/ws/races"
        viewers = [asyncio.create_task(watch(f"{stream}/{ids[n % races]}")) for n in range(VIEWERS)]
        await asyncio.sleep(SETTLE_S)
        before, received[0] = await counters(http), 0
        server.cpu_percent()
        timer_ms = await timer_lateness_ms()
        load, frames, seen = server.cpu_percent(), received[0], await counters(http)
        seen.subtract(before)
        assert not any(viewer.done() for viewer in viewers)
        for viewer in viewers:
            viewer.cancel()
    ticks = seen["+Inf"]
    bounds = sorted(float(bound) for bound in seen if bound[0].isdigit())
    p99 = next((bound for bound in bounds if seen[str(bound)] >= 0.99 * ticks), np.inf)
    return [
        races,
        f"{ticks / races / SECONDS:.1f}",
        f"{seen['0.002'] / ticks:.1%}",
        f"{p99 * 1000:g}",
        f"{timer_ms:.1f}",
        f"{seen['misses'] / seen['turns']:.3%}",
        f"{seen['unverified'] / seen['turns']:.3%}",
        f"{frames / VIEWERS / SECONDS:.0f}",
        f"{load:.0f}%",
        f"{server.memory_info().rss / 1e6:.0f}",
    ]


def run(inputs: Inputs) -> None:
    rows = []
    for races in RACES:
        with running(*inputs.serve("td3"), *inputs.track_options) as one:
            rows.append(asyncio.run(measure(one.url, psutil.Process(one.process.pid), races)))
    columns = ["races", "ticks/s", "within 2 ms", "p99 under ms", "bare timer's p99"]
    columns += ["misses", "unverified", "frames/s", "of a core", "MB"]
    print_table(f"A server with races of {CARS} cars, and {VIEWERS} viewers", columns, rows)
