"""The results file as its history grows: best laps, storing a race, and lowering the limit.

The history is one real race, stored again and again under new ids and with new drivers.
"""

from collections.abc import Callable
from time import perf_counter

import numpy as np

from benchmarks.inputs import Inputs
from hotlap.files.replay import Replay
from hotlap_cli.terminal.output import print_table
from hotlap_server.results.store import Driver, Participant, Results
from support.races import RULES, race_of

HISTORIES = (1000, 10_000)
TRIES = 21


def median_ms(work: Callable[[], object]) -> str:
    times = []
    for _ in range(TRIES):
        began = perf_counter()
        work()
        times.append(perf_counter() - began)
    return f"{1000 * np.median(times):.1f}"


def run(inputs: Inputs) -> None:
    race = race_of(*[RULES] * 4, budgets_ms=[None, 10, 10, 50], laps=3)
    replay, path = Replay.of(race, race.result()), inputs.scratch / "results.sqlite"
    results, ids, rows = Results(path, 10_000), iter(range(10**6)), []

    def store() -> int:
        number = next(ids)
        people = {0: Participant(Driver(str(number % 500), "someone"), [])}
        results.store(str(number), replay, lockstep=False, people=people)
        return number

    for history in HISTORIES:
        while store() < history:
            pass
        boards = median_ms(lambda: results.boards(race.plan.track, race.plan.setting, "499"))
        rows.append([f"{history:,}", f"{path.stat().st_size / 1e6:.0f}", boards, median_ms(store)])
    began = perf_counter()
    results = Results(path, path.stat().st_size / 5e6)
    opening_s = perf_counter() - began
    print_table("Results", ["<races", "MB", "best laps, ms", "storing, ms"], rows)
    print(
        f"Lowering the limit to a fifth takes {opening_s:.1f} s, and leaves "
        f"{path.stat().st_size / 1e6:.0f} MB. Storing then takes {median_ms(store)} ms."
    )
