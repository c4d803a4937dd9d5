"""The racing recipe with one of its departures from the paper taken back at a time.

Each run is short, and its last actor drives held-out generated tracks.
"""

from benchmarks.inputs import Inputs
from hotlap_cli.output import figure, print_table
from hotlap_policies.td3.job import Job
from hotlap_policies.td3.training import Trainer, make_task

STEPS = 800_000
SEEDS = (1, 2)
CHANGES = {
    "n_step": 1,
    "tau": 0.005,
    "retry_share": 0,
    "final_noise_share": 1,
    "saturation_penalty": 0,
    "averaging": 1,
}


def outcome(seed: int, changes: dict[str, float]) -> str:
    job = Job.of({"steps": STEPS, "seed": seed}, {"evaluations": 1, **changes})
    (last,) = filter(None, Trainer(job, make_task(job)).run())
    return f"{last.finished:.0%} {figure(last.lap_ratio, 3)}"


def run(inputs: Inputs) -> None:
    variants = {"the recipe": {}} | {f"{k}={v}": {k: v} for k, v in CHANGES.items()}
    print_table(
        f"Finishes and lap ratio after {STEPS:,} steps",
        ["<change", *(f"seed {seed}" for seed in SEEDS)],
        [[name, *(outcome(seed, one) for seed in SEEDS)] for name, one in variants.items()],
    )
