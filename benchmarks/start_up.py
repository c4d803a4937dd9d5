"""Seconds from `hotlap race` to cars that move, with the compiler's cache warm."""

from statistics import median
from time import perf_counter

from websockets.sync.client import connect

from benchmarks.inputs import Inputs
from hotlap.wire.address import Address
from hotlap.wire.stream import Frame, decode_server
from support.processes import run_hotlap, running, wait_for

TRIES = 5


def until_cars_move(track: str) -> float:
    began = perf_counter()
    with running("race", "--headless", "--track", track) as race:
        link = Address.parse(race.url)
        with connect(f"{link.ws}/ws/races/{link.race}", proxy=None) as stream:
            wait_for(lambda: isinstance(got := decode_server(stream.recv()), Frame) and got.tick)
        return perf_counter() - began


def run(inputs: Inputs) -> None:
    run_hotlap("race", "--headless", "--time-limit", 0.1).check_returncode()
    seconds = [until_cars_move(inputs.longest) for _ in range(TRIES)]
    print(
        f"Start-up of rules, mlp and td3: median {median(seconds):.1f} s, most {max(seconds):.1f}"
    )
