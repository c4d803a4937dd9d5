"""The racing recipe's departures from the TD3 paper, taken away one at a time.

All runs take the same steps, and are judged on generated tracks that none was trained on.
"""

import contextlib
import multiprocessing

import numpy as np

from benchmarks.inputs import Inputs
from hotlap_cli.terminal.output import print_table
from hotlap_policies.td3.job import Job
from hotlap_policies.td3.training import Trainer, make_task

SEEDS = (1, 2)
STEPS = 2_000_000
WITHOUT = {
    "nothing": {},
    "2-step returns": {"n_step": 1},
    "quick targets": {"tau": 0.005},
    "both of those": {"n_step": 1, "tau": 0.005},
    "the short horizon": {"discount": 0.99},
    "the falling learning rate": {"final_rate_share": 1},
    "wide, falling noise": {"noise": 0.1, "final_noise_share": 1},
    "retries before crashes": {"retry_share": 0},
    "hard tracks": {"hard_share": 0},
    "the impact penalty": {"impact_penalty": 0},
}


def judged(changes: dict, seed: int) -> tuple[float, float]:
    alone = {"workers": 0, "evaluations": 1}
    job = Job.of({"steps": STEPS, "seed": seed}, changes | alone | {"eval_episodes": 1})
    usual = Job.of({}, alone | {"eval_episodes": 200, "generated_tracks": 1})
    with contextlib.closing(make_task(job)) as task, contextlib.closing(make_task(usual)) as judge:
        trainer = Trainer(job, task)
        for _ in trainer.run():
            pass
        evaluation = judge.evaluate(trainer.model())
    return evaluation.finished, evaluation.lap_ratio or np.nan


def run(inputs: Inputs) -> None:
    jobs = [(changes, seed) for changes in WITHOUT.values() for seed in SEEDS]
    with multiprocessing.get_context("spawn").Pool() as pool:
        results = np.reshape(pool.starmap(judged, jobs, chunksize=1), (len(WITHOUT), len(SEEDS), 2))
    print_table(
        f"After {STEPS:,} steps, for each seed",
        ["<without", "finishes", "x ideal lap"],
        (
            [
                name,
                ", ".join(f"{x:.0%}" for x in own[:, 0]),
                ", ".join(f"{x:.3f}" for x in own[:, 1]),
            ]
            for name, own in zip(WITHOUT, results, strict=True)
        ),
    )
