"""A run's evaluations, as a CSV log and as a learning curve."""

import csv
import io
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from hotlap.files.archive import write_atomically
from hotlap_policies.evaluation.pictures import FAULT, LINE, literal
from hotlap_policies.td3.task import Evaluation
from hotlap_policies.td3.training import Point, TrainingStats

COLUMNS = ("steps", "updates", "seconds", *Evaluation.model_fields, "critic_loss")
CHARTS = {
    "mean": "Score: mean and spread",
    "finished": "Share of laps finished",
    "lap_ratio": "Lap time over the reference lap",
    "median_length": "Median episode length",
    "smoothness": "Mean change of action",
    "critic_loss": "Critics' squared error",
}


def write_log(points: list[Point], path: Path) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS)
    writer.writeheader()
    writer.writerows(point.model_dump() for point in points)
    write_atomically(path, text.getvalue().encode())


def curve(title: str, stats: TrainingStats) -> Figure:
    columns = {
        name: np.array([getattr(point, name) for point in stats.points], float) for name in COLUMNS
    }
    names = [name for name in CHARTS if np.isfinite(columns[name]).any()]
    figure = Figure(figsize=(4 * -(-len(names) // 2), 6.5), layout="constrained")
    figure.suptitle(literal(title))
    for place, name in enumerate(names, 1):
        axes = figure.add_subplot(2, -(-len(names) // 2), place, title=CHARTS[name], xlabel="steps")
        axes.plot(columns["steps"], columns[name], ".-", color=LINE)
        if stats.best and (kept := getattr(stats.best, name)) is not None:
            axes.plot(stats.best.steps, kept, "o", color=FAULT, label="kept")
        if (level := getattr(stats.baseline, name, None)) is not None:
            axes.axhline(level, color="grey", linestyle="--", label="the model it started from")
        if name == "mean":
            band = columns["mean"] - columns["spread"], columns["mean"] + columns["spread"]
            axes.fill_between(columns["steps"], *band, color=LINE, alpha=0.15, linewidth=0)
            axes.legend()
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.grid(alpha=0.3)
    return figure
