"""Half an hour of parties, viewers, guests, services and garage jobs, many cut off rudely.

Memory, tasks and sockets must level off, and every race that was stored must verify.
"""

import asyncio
import contextlib
import io
import random
import secrets
import socket
import sys
import threading
from collections import Counter
from collections.abc import Awaitable, Callable
from pathlib import Path
from time import monotonic

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.inputs import Inputs
from hotlap.errors import HotlapError
from hotlap.files.replay import load_replay
from hotlap.wire.address import Address
from hotlap.wire.api import MatchRequest, OpponentChoice, SeatRequest, Ticket
from hotlap.wire.client import Client
from hotlap.wire.guest import stay
from hotlap.wire.stream import Command, Frame, Input, RaceUpdate
from hotlap_cli.terminal.output import print_table
from hotlap_policies.drivers import load_driver
from support.processes import running
from support.server import bearer

MINUTES, ROWS = 30, 15
PUPILS = 12


class Crowd:
    def __init__(self, server: Address, client: Client, http: httpx.AsyncClient) -> None:
        self.server, self.client, self.rng = server, client, random.Random(0)
        self.visits: Counter[str] = Counter()
        self.http, self.keys = http, [secrets.token_urlsafe() for _ in range(PUPILS)]

    async def again_and_again(self, visit: Callable[[], Awaitable[None]]) -> None:
        """Each visit is cut off at a random moment, unless it ends first."""
        while True:
            outcome = ""
            try:
                await asyncio.wait_for(visit(), self.rng.uniform(1, 25))
            except TimeoutError:
                outcome = " cut off"
            except HotlapError:
                outcome = " refused"
            self.visits[visit.__name__ + outcome] += 1
            await asyncio.sleep(self.rng.uniform(0, 2))

    async def drive(self) -> None:
        ticket = await self._create(self.rng.choice(self.keys))
        await self._race(ticket)
        await self.client.demo(ticket.race, ticket.token)

    async def hold_a_party(self) -> None:
        host = await self._create(secrets.token_urlsafe(), invite=True)
        friend = await self.client.join(host.race, SeatRequest(driver="friend"))
        tickets = [host, friend]
        while True:
            await asyncio.gather(*map(self._race, tickets))
            tickets = [await self.client.rematch(one.race, one.token) for one in tickets]

    async def use_the_garage(self) -> None:
        """A clone is raced by whoever draws it, until its owner deletes it."""
        caller = {"headers": bearer(self.rng.choice(self.keys)), "params": {"driver": "scripted"}}
        for model in (await self.http.get("/api/garage", **caller)).json().get("models", []):
            await self.http.get(f"/api/garage/models/{model['id']}/report", **caller)
            await self.http.delete(f"/api/garage/models/{model['id']}", **caller)
        if (await self.http.post("/api/garage/clones", json={}, **caller)).is_error:
            raise HotlapError("too little driving, or a job already")
        await asyncio.sleep(20)

    async def _create(self, key: str, invite: bool = False) -> Ticket:
        names = [opponent.name for opponent in (await self.client.lobby()).opponents]
        wish = MatchRequest(
            track="oval",
            driver="scripted",
            key=key,
            invite=invite,
            opponents=[OpponentChoice(name=name) for name in self.rng.choices(names, k=2)],
            contact=self.rng.random() < 0.5,
            time_limit_s=self.rng.uniform(2, 15),
        )
        return await self.client.create(wish)

    async def _race(self, ticket: Ticket) -> None:
        async with self.client.stream(ticket.race, ticket.token) as stream:
            for command in ("record", "ready"):
                await stream.send(Command(type=command))
            while True:
                message = await stream.receive()
                if isinstance(message, Frame) and message.tick % 6 == 0:
                    state = message.cars[-1].state
                    await stream.send(Input(steer=4 * (state[4] - state[2]), throttle=0.6))
                elif isinstance(message, RaceUpdate) and message.race.result:
                    return

    async def watch(self) -> None:
        race = self.rng.choice([race.id for race in (await self.client.lobby()).races] or ["none"])
        async with self.client.stream(race) as stream:
            while True:
                await stream.receive()

    async def never_read(self) -> None:
        async with self.client.stream((await self.client.lobby()).featured or "none"):
            await asyncio.Future()

    async def be_a_guest(self) -> None:
        await stay(self.server, load_driver("rules"), f"guest {self.rng.randrange(1000)}")


def flap(port: int, done: threading.Event) -> None:
    """A service that is killed every half minute."""
    while not done.wait(5):
        with running("policy", "rules", "--port", port) as service:
            done.wait(25)
            service.process.kill()


def children_mb(server: psutil.Process) -> float:
    """The services, the garage, and the process that simulates races again."""
    return sum(child.memory_info().rss for child in server.children()) / 1e6


async def soak(url: str, server: psutil.Process) -> None:
    address, rows = Address.parse(url), []
    async with Client(address) as client, httpx.AsyncClient(base_url=url, trust_env=False) as http:
        crowd, began = Crowd(address, client, http), monotonic()
        visits = [crowd.drive] * 3 + [crowd.watch, crowd.never_read, crowd.be_a_guest]
        visits += [crowd.hold_a_party] * 4 + [crowd.use_the_garage]
        tasks = [asyncio.create_task(crowd.again_and_again(visit)) for visit in visits]
        for _ in range(ROWS):
            await asyncio.sleep(MINUTES * 60 / ROWS)
            families = text_string_to_metric_families((await http.get("/metrics")).text)
            gauges = {family.name: family.samples[0].value for family in families if family.samples}
            now = (monotonic() - began) / 60, server.memory_info().rss / 1e6, children_mb(server)
            counts = gauges["hotlap_tasks"], len(server.net_connections()), gauges["hotlap_races"]
            rows.append([f"{figure:.0f}" for figure in (*now, *counts)])
        for task in tasks:
            if task.done():
                task.result()
            task.cancel()
        print_table("Soak", ["minute", "MB", "children's MB", "tasks", "sockets", "races"], rows)
        print("Visits:", dict(sorted(crowd.visits.items())))

        verified, page = 0, {}
        while races := (await http.get("/api/results", params=page)).json():
            for race in races:
                content = (await http.get(f"/api/results/{race['id']}/replay")).content
                load_replay(Path(race["id"]), io.BytesIO(content)).verify()
            verified, page = verified + len(races), {"before": races[-1]["finished_at"]}
        print(f"All {verified} stored races verify.")


def run(inputs: Inputs) -> None:
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    config, done = inputs.scratch / "hotlap.toml", threading.Event()
    with contextlib.ExitStack() as stack:
        plain = stack.enter_context(
            running("-m", "benchmarks.plain_service", program=[sys.executable])
        )
        services = (
            f'flaps = "ws://127.0.0.1:{port}"\nplain = "{plain.url.replace("ws", "http")}/act"'
        )
        config.write_text(f'tracks = ["oval"]\nlaps = 2\n[services]\n{services}')
        server = stack.enter_context(
            running("serve", "td3", "planner", "--config", config, "--port", 0)
        )
        flapping = threading.Thread(target=flap, args=(port, done))
        flapping.start()
        stack.callback(flapping.join)
        stack.callback(done.set)
        asyncio.run(soak(server.url, psutil.Process(server.process.pid)))
