"""Ticks a second in a lockstep race of four cars, from `hotlap race` and the server's own count."""

import time

import httpx

from benchmarks.inputs import Inputs
from hotlap_cli.terminal.output import print_table
from support.processes import running, wait_for

FIELDS = ("td3 td3 td3 td3", "rules mlp td3 td3", "rules mlp td3 keyboard")
SECONDS = 5


def ticks_per_s(field: str, track: str, **options: object) -> float:
    race = ["race", *field.split(), "--track", track, "--laps", 200, "--lockstep", "--headless"]
    with running(*race, **options) as command, httpx.Client(trust_env=False) as http:

        def ticks() -> float:
            lines = http.get(command.url.partition("#")[0] + "metrics").text.splitlines()
            return (
                sum(float(n.split()[-1]) for n in lines if n.startswith("hotlap_turns_total")) / 4
            )

        first, began = wait_for(ticks), time.perf_counter()
        time.sleep(SECONDS)
        return (ticks() - first) / (time.perf_counter() - began)


def run(inputs: Inputs) -> None:
    rows = [[field, f"{ticks_per_s(field, inputs.longest):,.0f}"] for field in FIELDS]
    print_table("A lockstep race", ["<cars", "ticks/s"], rows)
