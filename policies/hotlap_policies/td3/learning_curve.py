"""A run's evaluations as a learning curve."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from hotlap_policies.reports.pictures import FAULT, LINE, literal
from hotlap_policies.td3.training import Point, TrainingStats

CHARTS = {
    "mean": "Score: mean and spread",
    "finished": "Share of laps finished",
    "lap_ratio": "Lap time over the reference lap",
    "median_length": "Median episode length",
    "smoothness": "Mean change of action",
    "critic_loss": "Critics' squared error",
}


def curve(title: str, stats: TrainingStats) -> Figure:
    columns = {
        name: np.array([getattr(point, name) for point in stats.points], float)
        for name in Point.model_fields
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
