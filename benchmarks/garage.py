"""The garage, alone and under a class. Everything shares the machine.

Each scripted driver has three minutes of stored driving. First one presses Clone me on an idle
server, and then has the clone coached. Then 40 press at once while each races rules, mlp and td3,
as in the `server` benchmark. Then each races their own clone, and last all clones race in a final.
Like the page, a driver asks twice a second how their job is doing.
"""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Awaitable
from time import perf_counter

import httpx
import numpy as np

from benchmarks.inputs import Inputs
from benchmarks.server import SECONDS, SOUND, Person, bound_ms, counters
from hotlap.errors import HotlapError
from hotlap.setting import TICK_RATE
from hotlap_cli.terminal.output import print_table
from support.garage import scripted_race
from support.processes import running
from support.server import bearer

CLASS = 40
TRACKS = ("meadow", "chicane", "hairpins")
DRIVEN_S = 66  # on each, of which about a tenth is left out
ASK_EVERY_S, READ_S = 0.5, 10


class Pupil:
    def __init__(self, http: httpx.AsyncClient, key: str, name: str) -> None:
        self._http, self._params = http, {"driver": name}
        self._headers = bearer(key) | {"Cookie": ""}
        self.models: list[dict] = []

    async def arrive(self) -> float:
        """Returns the seconds of driving that a clone would learn from."""
        lobby = await self._http.get("/api/lobby", headers=self._headers)
        self._headers["Cookie"] = lobby.headers["set-cookie"].partition(";")[0]
        return float((await self._call("GET", "/driving"))["seconds"])

    async def press(self, path: str, **wish: object) -> float:
        """Returns the seconds until the model could be raced."""
        pressed, job = perf_counter(), (await self._call("POST", path, json=wish))["job"]
        while True:
            overview = await self._call("GET", "")
            (found,) = (one for one in overview["jobs"] if one["id"] == job)
            if found["state"] == "failed":
                raise HotlapError(found["problem"])
            if found["state"] == "done":
                self.models = overview["models"]
                return perf_counter() - pressed
            await asyncio.sleep(ASK_EVERY_S)

    async def _call(self, method: str, path: str, **request: object) -> dict:
        url, given = f"/api/garage{path}", {"headers": self._headers, "params": self._params}
        return (await self._http.request(method, url, **given, **request)).raise_for_status().json()


@contextlib.asynccontextmanager
async def racing(http: httpx.AsyncClient, fields: list[list[str]]) -> AsyncIterator[list[Person]]:
    people = [Person() for _ in fields]
    # Long enough to outlast the queue.
    wish = {"track": "random:7", "driver": "scripted", "laps": 20}
    drives = asyncio.gather(
        *(
            person.drive(http, wish | {"opponents": [{"name": one} for one in field]}, n / CLASS)
            for n, (person, field) in enumerate(zip(people, fields, strict=True))
        )
    )
    while not all(person.tick for person in people):
        if (await asyncio.wait([drives], timeout=0.05))[0]:
            drives.result()
    yield people
    drives.cancel()
    with contextlib.suppress(asyncio.CancelledError):
        await drives


async def watched(
    http: httpx.AsyncClient, people: list[Person], work: Awaitable[object]
) -> list[object]:
    """How the races fared while `work` was done."""
    before, began = await counters(http), perf_counter()
    ticks = np.array([person.tick for person in people])
    await work
    seconds = perf_counter() - began
    speeds = ([person.tick for person in people] - ticks) / seconds / TICK_RATE
    seen = await counters(http)
    seen.subtract(before)
    return [
        f"{seconds:.0f}",
        f"{speeds.min():.3f}" if people else "",
        bound_ms(seen, "latency", 0.99),
        f"{seen['misses'] / seen['turns']:.3%}",
        f"{seen['unverified'] / seen['turns']:.3%}",
    ]


async def end_races(http: httpx.AsyncClient, operator: dict[str, str]) -> None:
    for race in (await http.get("/api/lobby", headers=operator)).json()["races"]:
        await http.delete(f"/api/races/{race['id']}", headers=operator)
    await asyncio.sleep(READ_S)


async def measure(url: str, keys: list[str], operator: dict[str, str]) -> None:
    async with httpx.AsyncClient(base_url=url, trust_env=False, timeout=60) as http:
        pupils = [Pupil(http, key, f"scripted {n}") for n, key in enumerate(keys)]
        driven_s = [await pupil.arrive() for pupil in pupils]
        await asyncio.sleep(READ_S)
        first = pupils[0]
        waits = [[f"clone {n}", f"{await first.press('/clones'):.1f}"] for n in (1, 2, 3)]
        coached_s = await first.press("/coachings", model=first.models[0]["id"])
        waits.append(["coaching", f"{coached_s:.1f}"])
        print_table(f"One driver with {driven_s[0]:.0f} s of driving", ["<job", "ready s"], waits)

        async with racing(http, [list(SOUND)] * CLASS) as people:
            presses = asyncio.gather(*(pupil.press("/clones") for pupil in pupils))
            rows = [[f"{CLASS} clone at once", *await watched(http, people, presses)]]
        await end_races(http, operator)
        async with racing(http, [[pupil.models[0]["label"]] for pupil in pupils]) as people:
            work = asyncio.sleep(SECONDS)
            rows.append(["each races their clone", *await watched(http, people, work)])
        await end_races(http, operator)
        final = await http.post("/api/class/final", json={"track": "chicane"}, headers=operator)
        final.raise_for_status()
        rows.append([f"a final of {CLASS}", *await watched(http, [], asyncio.sleep(SECONDS))])
    columns = ["<while", "s", "slowest\nrace's speed", "latency p99\nunder ms", "misses"]
    print_table(f"A class of {CLASS}", [*columns, "unverified"], rows)


def run(inputs: Inputs) -> None:
    keys, operator = [secrets.token_hex(16) for _ in range(CLASS)], secrets.token_hex(16)
    for seed, track in enumerate(TRACKS):
        store = scripted_race(DRIVEN_S, track, seed)
        for key in keys:
            store(inputs.scratch, key)
    network = ["--lan-address", "127.0.0.1", "--host", "127.0.0.1", "--track", "random:7"]
    serve = [*inputs.serve(*SOUND, garage=True), *network, "--track", "chicane"]
    with running(*serve, env={"HOTLAP_OPERATOR_TOKEN": operator}) as server:
        asyncio.run(measure(server.url, keys, bearer(operator)))
