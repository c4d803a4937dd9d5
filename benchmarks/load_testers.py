"""What three load testers say of one HTTP service, whose truth is known.

It answers in 5 ms, and freezes for 1 s once in a run of 10 s. A car that asks 60 times a second
therefore has no answer for a tenth of its turns. Each tester has one connection; Hotlap and Locust
ask at that rate, and wrk as fast as it can. The bench extra has Locust, and not wrk.
"""

import csv
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from benchmarks.inputs import Inputs
from hotlap.wire.hosting import address_of, listen
from hotlap_cli.terminal.output import print_table, say
from hotlap_policies.serving.service import Slowness
from support.processes import hotlap_json, running

SECONDS = 10
BODY = json.dumps({"state": [0.25] * 9})
LOCUST = f"""
from locust import FastHttpUser, constant_throughput, task

class Car(FastHttpUser):
    wait_time = constant_throughput(60)

    @task
    def ask(self):
        self.client.post("/act", json={BODY})
"""


def hotlap(url: str, folder: Path) -> list[list[object]]:
    run = hotlap_json("loadtest", f"{url}/act", "--seconds", SECONDS)
    verdict = f"{'holds' if run['holds'] else 'does not hold'}: {run['miss_rate']:.1%} misses"
    return [
        [f"Hotlap, {name}", *(f"{run[key][p]:.1f}" for p in ("p50", "p99", "max")), verdict]
        for name, key in (("answers", "latency_ms"), ("all turns", "turn_ms"))
    ]


def locust(url: str, folder: Path) -> list[list[object]]:
    (folder / "locustfile.py").write_text(LOCUST)
    options = ["--headless", "-u", "1", "-t", f"{SECONDS}s", "-H", url, "--csv", "locust"]
    command = [sys.executable, "-m", "locust", *options]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    with (folder / "locust_stats.csv").open() as file:
        *_, row = csv.DictReader(file)
    times = [f"{float(row[key]):.1f}" for key in ("50%", "99%", "Max Response Time")]
    return [["Locust", *times, f"{row['Failure Count']} failures"]]


def wrk(url: str, folder: Path) -> list[list[object]]:
    if not shutil.which("wrk"):
        return [["wrk", None, None, None, "not installed"]]
    (script := folder / "post.lua").write_text(f"wrk.method = 'POST'\nwrk.body = '{BODY}'")
    command = ["wrk", "-t1", "-c1", f"-d{SECONDS}s", "--latency", "-s", script, f"{url}/act"]
    said, times = subprocess.check_output(command, text=True), []
    for label in ("50%", "99%", r"Latency +\S+ +\S+"):
        number, unit = re.search(rf"{label} +([\d.]+)(us|ms|s)", said).groups()
        times.append(f"{float(number) * {'us': 1e-3, 'ms': 1, 's': 1e3}[unit]:.1f}")
    return [["wrk", *times, "socket errors" if "Socket errors" in said else "no errors"]]


def run(inputs: Inputs) -> None:
    rows = []
    for tester in (hotlap, locust, wrk):
        with running(program=[sys.executable, "-m", __name__]) as service:
            rows += tester(service.url, inputs.scratch)
    print_table(
        "5 ms, and a freeze of 1 s in 10", ["<", "p50 ms", "p99 ms", "max ms", "<says"], rows
    )


def serve() -> None:
    slowness = Slowness(delay_ms=5, stall_s=1, stall_every_s=SECONDS)

    async def act(request: Request) -> JSONResponse:
        await request.json()
        await slowness.linger()
        return JSONResponse({"action": [0, 0.5]})

    listener = listen("127.0.0.1", 0)
    say(f"It is at http://{address_of(listener)} now")
    app = Starlette(routes=[Route("/act", act, methods=["POST"])])
    uvicorn.Server(uvicorn.Config(app, log_level="warning")).run([listener])


if __name__ == "__main__":
    serve()
