"""For each track: the lines that were driven, speed against distance, and time lost by corner."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hotlap_policies.evaluation.assessment import Assessment
from hotlap_policies.evaluation.line import centre_at
from hotlap_policies.evaluation.losses import IdealLap
from hotlap_policies.evaluation.pictures import CRASH, STALLED, Style, legend, track_panel
from hotlap_policies.reports.pictures import literal

KMH = 3.6
IDEAL: Style = {"color": "#555555", "linestyle": "--", "linewidth": 1}
DRAWN_RUNS = 20  # of each driver on each track


def loss_picture(
    title: str, drivers: Mapping[str, Assessment], ideals: Mapping[int, IdealLap]
) -> Figure:
    """`ideals` are those of the tracks to draw, by their numbers."""
    figure = Figure((13, 4.2 * len(ideals) + 0.7), layout="constrained")
    if title:
        figure.suptitle(literal(title), fontweight="bold")
    grid = figure.add_gridspec(
        2 * len(ideals), 2, width_ratios=[1, 2], height_ratios=[3, 2] * len(ideals)
    )
    for row, (track, ideal) in enumerate(ideals.items()):
        plan = figure.add_subplot(grid[2 * row : 2 * row + 2, 0])
        speeds, losses = (figure.add_subplot(grid[2 * row + n, 1]) for n in (0, 1))
        _draw_ideal(plan, speeds, losses, ideal)
        for index, one in enumerate(drivers.values()):
            runs, line, colour = one.runs[track], one.lines[track], f"C{index}"
            own: Style = {"color": colour, "zorder": 3}
            for points, stalled in zip(runs.lines[:DRAWN_RUNS], runs.stalled, strict=False):
                plan.plot(*points.T, color=colour, linewidth=0.8, alpha=0.6)
                if stalled:
                    plan.plot(*points[-1], **STALLED | own)
            for crash in runs.crashes[:DRAWN_RUNS]:
                plan.plot(*crash.at, **CRASH | own)
                speeds.plot(crash.station_m, crash.speed_mps * KMH, **CRASH | own)
            progress_mps = line.track.length_m / len(line.times_s) / line.times_s
            speeds.plot(line.stations_m, progress_mps * KMH, color=colour, linewidth=1.2)
            lost = [np.nan if c.lost_s is None else c.lost_s for c in one.reports[track].corners]
            width = 0.8 / len(drivers)
            losses.bar(
                np.arange(len(lost)) + 0.6 + (index + 0.5) * width, lost, width, color=colour
            )
        speeds.set_ylim(bottom=0)
    keys: dict[str, Style] = {literal(name): {"color": f"C{at}"} for at, name in enumerate(drivers)}
    grey = {"color": IDEAL["color"]}
    legend(
        figure, keys | {"the ideal lap": IDEAL, "a crash": CRASH | grey, "a stall": STALLED | grey}
    )
    return figure


def _draw_ideal(plan: Axes, speeds: Axes, losses: Axes, ideal: IdealLap) -> None:
    track, apexes_m = ideal.track, ideal.stations_m[ideal.apexes]
    track_panel(plan, track, track.name)
    speeds.plot(ideal.stations_m, ideal.speeds_mps * KMH, **IDEAL)
    speeds.set(xlim=(0, track.length_m), xlabel="metres along the track", ylabel="km/h along it")
    numbers = range(1, len(apexes_m) + 1)
    badge = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none", "alpha": 0.8}
    for number, point in zip(numbers, centre_at(track, apexes_m)[0], strict=True):
        plan.annotate(
            str(number), point, (5, 5), textcoords="offset points", fontsize=8, bbox=badge
        )
    top = speeds.secondary_xaxis("top")
    top.set_xticks(apexes_m, map(str, numbers), fontsize=7)
    losses.set(
        xlabel="corner, with the straight after it", ylabel="s lost", xlim=(0.4, len(numbers) + 0.6)
    )
    losses.set_xticks(numbers[:: -(-len(numbers) // 30)])
    for axes in (speeds, losses):
        axes.grid(alpha=0.3, axis="y")
