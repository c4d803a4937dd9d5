"""A class at the wheel: each scripted person races rules, mlp and td3 in a match of their own.

They reach a server that is open to a network from one address, all press Drive at once, take the
JSON stream, and send an input 60 times a second on clocks of their own. The always-on race runs
too, and so does one whose service always sleeps 11 ms under a budget of 10. The people and the
services share the machine with the server. The figures are over the same 20 s, from the server's
own metrics; beside its lateness stands that of a bare timer in the people's process.
"""

import asyncio
import contextlib
import gc
import io
import json
import sys
from collections import Counter
from pathlib import Path
from time import perf_counter

import httpx
import numpy as np
import psutil
from prometheus_client.parser import text_string_to_metric_families
from pydantic_core import from_json

from benchmarks.inputs import Inputs
from hotlap.errors import HotlapError
from hotlap.files.replay import load_replay
from hotlap.latency.verdict import Outcome
from hotlap.setting import TICK_RATE, TICK_S
from hotlap.wire.dialling import dial
from hotlap.wire.stream import ACK_EVERY
from hotlap_cli.terminal.output import print_table
from support.processes import running

MATCHES = (5, 20, 40, 100)
SOUND = ("rules", "mlp", "td3")
SECONDS = 20
LATE_SERVICE = """
import sys, time
import benchmarks
from support.services import good_reply, scripted_services

def late(connection, request):
    time.sleep(0.011)
    connection.send(good_reply(request))

with scripted_services({"": late}) as url:
    print(f"It is at {url} now", file=sys.stderr, flush=True)
    time.sleep(3600)
"""


class Person:
    def __init__(self) -> None:
        self.frames = self.tick = 0
        self.notices: list[str] = []
        self._state = [0.0] * 9

    async def drive(self, http: httpx.AsyncClient, wish: dict[str, object], phase: float) -> None:
        cookie = (await http.get("/api/lobby", headers={"Cookie": ""})).headers["set-cookie"]
        cookie = cookie.partition(";")[0]
        made = await http.post("/api/races", json=wish, headers={"Cookie": cookie})
        race, token = made.raise_for_status().json().values()
        url = f"ws://{http.base_url.netloc.decode()}/ws/races/{race}?format=json"
        self._channel = channel = await dial(url, cookie=cookie)
        try:
            channel.listen(self._hear)
            channel.send(json.dumps({"type": "sit", "token": token}))
            channel.send('{"type":"ready"}')
            due = perf_counter() + phase * TICK_S
            while channel.error is None:
                await asyncio.sleep(due - perf_counter())
                due, state = max(due + TICK_S, perf_counter()), self._state
                steer, throttle = 4 * (state[4] - state[2]), 0.15 + 0.5 * state[3]
                channel.send(f'{{"type":"input","steer":{steer:.3f},"throttle":{throttle:.3f}}}')
            raise channel.error
        finally:
            channel.hang_up()

    def _hear(self, text: bytes | str) -> None:
        message = from_json(text)
        if message["type"] == "race":
            self.notices = message["race"]["notices"]
        elif message["type"] == "frame":
            self.frames += 1
            self.tick, self._state = message["tick"], message["cars"][-1]["state"]
            if self.frames % ACK_EVERY == 0:
                self._channel.send(f'{{"type":"ack","frames":{self.frames}}}')


async def counters(http: httpx.AsyncClient) -> Counter[str]:
    families = text_string_to_metric_families((await http.get("/metrics")).text)
    found: Counter[str] = Counter()
    for name, labels, value, *_ in (sample for family in families for sample in family.samples):
        if name == "hotlap_tick_lateness_seconds_bucket":
            found[f"ticks {labels['le']}"] += value
        elif labels.get("service", "late") == "late":
            continue
        elif name == "hotlap_latency_seconds_bucket":
            found[f"latency {labels['le']}"] += value
        elif name == "hotlap_turns_total":
            found["turns"] += value
            found["unverified"] += value * (labels["outcome"] == "unverified")
            found["misses"] += value * (labels["outcome"] not in ("good", "unverified"))
    return found


def bound_ms(seen: Counter[str], histogram: str, share: float) -> str:
    """The first bucket that holds this share."""
    buckets = sorted((float(k.split()[1]), n) for k, n in seen.items() if k.startswith(histogram))
    return f"{next(s for s, n in buckets if n >= share * buckets[-1][1]) * 1000:g}"


async def timer_lateness_ms() -> float:
    late_ms, end = [], perf_counter() + SECONDS
    while (began := perf_counter()) < end:
        await asyncio.sleep(TICK_S)
        late_ms.append((perf_counter() - began - TICK_S) * 1000)
    return float(np.percentile(late_ms, 99))


async def late_answers_applied(http: httpx.AsyncClient, race: str, token: str) -> str:
    await http.delete(f"/api/races/{race}", headers={"Authorization": f"Bearer {token}"})
    while not (await http.get(f"/api/races/{race}")).json()["result"]:
        await asyncio.sleep(0.2)
    content = (await http.get(f"/api/results/{race}/replay")).content
    replay = load_replay(Path("late"), io.BytesIO(content))
    answers = np.isin(replay.outcomes, [Outcome.GOOD, Outcome.UNVERIFIED, Outcome.LATE]).sum()
    return f"{replay.log.actions.any(axis=2).sum()} of {answers}"


async def measure(url: str, server: psutil.Process, matches: int) -> list[object]:
    people, opponents = [Person() for _ in range(matches)], [{"name": name} for name in SOUND]
    async with httpx.AsyncClient(base_url=url, trust_env=False, timeout=60) as http:
        tracks = [track["name"] for track in (await http.get("/api/tracks")).json()]
        wish = {"opponents": opponents, "driver": "scripted", "laps": 9}
        drives = asyncio.gather(
            *(
                person.drive(http, wish | {"track": tracks[n % len(tracks)]}, n / matches)
                for n, person in enumerate(people)
            )
        )
        pressed = perf_counter()
        while not all(person.tick for person in people):
            if (await asyncio.wait([drives], timeout=0.05))[0] or perf_counter() > pressed + 20:
                raise HotlapError(f"only {sum(p.tick > 0 for p in people)} of {matches} started")
        started_s = perf_counter() - pressed
        gc.collect()
        gc.freeze()
        wish = {"track": tracks[0], "opponents": [{"name": "late"}]}
        late = (await http.post("/api/races", json=wish)).raise_for_status().json()

        before, began = await counters(http), perf_counter()
        marks = np.array([(person.tick, person.frames) for person in people])
        server.cpu_percent()
        timer_ms = await timer_lateness_ms()
        rates = ([(p.tick, p.frames) for p in people] - marks) / (perf_counter() - began)
        load, seen = server.cpu_percent(), await counters(http)
        seen.subtract(before)
        applied = await late_answers_applied(http, **late)
        assert not drives.done(), drives.exception()
        drives.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await drives
    return [
        matches,
        f"{started_s:.1f}",
        f"{rates[:, 0].min() / TICK_RATE:.3f}",
        f"{rates[:, 1].min():.1f}",
        f"{bound_ms(seen, 'ticks', 0.99)} ({timer_ms:.1f})",
        f"{bound_ms(seen, 'latency', 0.5)}, {bound_ms(seen, 'latency', 0.99)}",
        f"{seen['misses'] / seen['turns']:.3%}",
        f"{seen['unverified'] / seen['turns']:.3%}",
        sum(len(person.notices) for person in people),
        applied,
        f"{load:.0f}%",
        f"{server.memory_info().rss / 1e6:.0f}",
    ]


def run(inputs: Inputs) -> None:
    rows, config = [], inputs.scratch / "class.toml"
    network = ["--lan-address", "127.0.0.1", "--host", "127.0.0.1", "--port", 0]
    with running("-c", LATE_SERVICE, program=[sys.executable]) as late:
        config.write_text(f'[services]\nlate = "{late.url}"')
        for matches in MATCHES:
            serve = ["serve", *SOUND, "--config", config, *network, *inputs.track_options]
            with running(*serve) as one:
                rows.append(asyncio.run(measure(one.url, psutil.Process(one.process.pid), matches)))
    columns = ["matches", "all moving\nafter s", "slowest\nrace's speed", "fewest\nframes/s"]
    columns += ["ticks' p99 under\nms (bare timer)", "latency p50,\np99 under ms", "misses"]
    columns += ["unverified", "notices", "late answers\napplied", "of a core", "MB"]
    print_table("Matches of a person, rules, mlp and td3", columns, rows)
