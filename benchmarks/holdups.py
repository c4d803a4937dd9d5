"""For how long a visitor's request can hold up a tick, on a track of 50,000 points.

A timer in the server asks for the event loop every half millisecond, and notes how much later it
got it. Each kind of request is made five times, of which the first is the first since the start.
Doing nothing shows what the machine and the timer's own coarseness add.
"""

import contextlib
import sys
import time
from collections.abc import Callable

import msgpack
import numpy as np
from websockets.exceptions import ConnectionClosed

from benchmarks.inputs import Inputs
from hotlap_cli.terminal.output import print_table
from support.processes import wait_for
from support.server import Server, served

POINTS, TRIES, CARS = 50_000, 5, 16
WATCHED = [sys.executable, "-m", "benchmarks.watched_server"]


def requests(server: Server) -> dict[str, Callable[[], object]]:
    stored = server.create(*["rules"] * CARS, track="long", lockstep=True, time_limit_s=300)
    wait_for(lambda: server.info(stored)["result"])
    for _ in range(200):
        server.create(*["rules"] * CARS, time_limit_s=0.02)
        wait_for(lambda: not server.http.get("/api/lobby").json()["races"])
    lap = server.create("rules", lockstep=True, laps=1)
    driven = server.create("rules", track="long", driver="me", time_limit_s=5)
    with server.watch(driven, sit=True) as driver:
        driver.send(type="record")
        driver.send(type="ready")
        go = {"type": "input", "steer": 0, "throttle": 0.2}
        driver.until("race", lambda message: message["race"]["result"], go)
    huge = msgpack.packb({"actions": [[0.5, 0.5]] * 200_000})
    demo = f"/api/races/{driven['race']}/demo", {"Authorization": f"Bearer {driven['token']}"}

    def open_race() -> None:
        ticket = server.create(*["rules"] * CARS, track="long", time_limit_s=0.2)
        with server.watch(ticket) as viewer:
            viewer.until("race", lambda message: message["race"]["result"])

    def scrub() -> None:
        with server.watch(stored, kind="replays") as viewer:
            for tick in range(17_999, 0, -3000):
                viewer.send(type="seek", tick=tick, speed=0)
                viewer.until("frame", lambda frame, tick=tick: frame["tick"] == tick)

    def flood() -> None:
        with contextlib.suppress(ConnectionClosed), server.watch(lap) as viewer:
            viewer.socket.socket.sendall(b"\x89\x80\0\0\0\0" * 40_000)
            viewer.until("nothing")

    def guest() -> None:
        with server.socket("/ws/guests?name=guest") as lobby:
            lobby.send(b"\x80")
            lobby.recv()
            server.create("guest", time_limit_s=0.5)
            with contextlib.suppress(TimeoutError):
                while ticket := lobby.recv(0.5):
                    with (
                        contextlib.suppress(ConnectionClosed),
                        server.socket(f"/ws/guests/{ticket}") as call,
                    ):
                        call.send(b"\x80")
                        for _ in call:
                            call.send(huge)

    def get(path: str) -> Callable[[], object]:
        return lambda: server.http.get(path).raise_for_status()

    return {
        "nothing, for a second": lambda: time.sleep(1),
        f"a race of {CARS} cars, opened, watched and stored": open_race,
        "a demo": lambda: server.http.get(demo[0], headers=demo[1]).raise_for_status(),
        "a ghost": get(f"/api/results/{lap['race']}/ghost?car=0&lap=0"),
        f"a replay of 5 minutes and {CARS} cars, scrubbed": scrub,
        "its file": get(f"/api/results/{stored['race']}/replay"),
        "200 races of the history": get("/api/results?limit=200"),
        "best laps": get("/api/boards?track=long"),
        "/openapi.json": get("/openapi.json"),
        "/metrics": get("/metrics"),
        "a body of 1,500 unknown keys": lambda: server.http.post(
            "/api/races", json=dict.fromkeys(range(1500), 0)
        ),
        "40,000 pings": flood,
        "a guest that answers with 3.8 MB": guest,
    }


def run(inputs: Inputs) -> None:
    angles = np.arange(POINTS) * 2 * np.pi / POINTS
    line = 15_000 * np.column_stack([np.cos(angles), np.sin(angles)])
    long = inputs.scratch / "long.csv"
    np.savetxt(long, np.column_stack([line, np.full((POINTS, 2), 6)]), delimiter=",")
    tracks, rows = ["--track", long, "--track", inputs.scratch / "ring.csv"], []
    with served(inputs.scratch, {}, "rules", *tracks, program=WATCHED) as server:
        for name, request in requests(server).items():
            worst_ms = []
            for _ in range(TRIES):
                began = time.perf_counter()
                request()
                time.sleep(0.1)
                held = np.array(server.command.stdout.split(), float).reshape(-1, 2)
                worst_ms.append(held[held[:, 0] > began, 1].max(initial=1))
            figures = (worst_ms[0], np.median(worst_ms), max(worst_ms))
            rows.append([name, *(f"{ms:.1f}" for ms in figures)])
    print_table(
        "The longest hold, in ms; 1 is the least shown", ["<", "first", "median", "most"], rows
    )
