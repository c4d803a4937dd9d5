"""`hotlap eval` of one Python function: in the process, and as a service. Whole commands.

Each is the quicker of two runs.
"""

from time import perf_counter

from benchmarks.inputs import Inputs
from hotlap_cli.terminal.output import print_table
from support.processes import hotlap_json, running

CODE = """
def act(state):
    return [4 * (state[4] - state[2]), 0.15 + 0.5 * state[3]]

def many(states):
    return act(states.T)[0][:, None] * [1, 0] + act(states.T)[1][:, None] * [0, 1]

many.batch = True
"""
TRIES = 2


def best_s(*arguments: object) -> float:
    times = []
    for _ in range(TRIES):
        began = perf_counter()
        hotlap_json("eval", *arguments)
        times.append(perf_counter() - began)
    return min(times)


def run(inputs: Inputs) -> None:
    (code := inputs.scratch / "mine.py").write_text(CODE)
    rows = []
    for name, tracks in (("act", ["--track", "oval"]), ("act", []), ("many", [])):
        with running("policy", f"{code}:{name}", "--port", 0) as service:
            here = best_s(f"{code}:{name}", *tracks)
            there = best_s(service.url, *tracks)
        what = f"{'a batch' if name == 'many' else 'car by car'}, {10 if tracks else 50} starts"
        rows.append([what, f"{here:.1f}", f"{there:.1f}", f"{there / here:.1f}"])
    print_table("Seconds", ["<function", "in the process", "over ws://", "ratio"], rows)
