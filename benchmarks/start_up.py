"""What it costs to start a race, with the compiler's cache warm.

Memory is the proportional set size, summed over the command and its children while the cars move.
"""

from statistics import median
from time import perf_counter, sleep

import psutil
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


def full_grid(**options: object) -> tuple[float, float, int]:
    """Seconds, megabytes and processes for a race of 5 s between 64 cars of td3."""
    began = perf_counter()
    with running("race", *["td3"] * 64, "--headless", "--time-limit", 5, **options) as race:
        race.says("Watch at")
        sleep(2)
        command = psutil.Process(race.process.pid)
        family = [command, *command.children(recursive=True)]
        megabytes = sum(one.memory_full_info().pss for one in family) / 1e6
        assert race.process.wait() == 0, race.stderr
    return perf_counter() - began, megabytes, len(family)


def run(inputs: Inputs) -> None:
    run_hotlap("race", "--headless", "--time-limit", 0.1).check_returncode()
    seconds = [until_cars_move(inputs.longest) for _ in range(TRIES)]
    print(
        f"Start-up of rules, mlp and td3: median {median(seconds):.1f} s, most {max(seconds):.1f}"
    )
    print("64 cars of td3 for 5 s: {:.1f} s, {:.0f} MB, {} processes".format(*full_grid()))
