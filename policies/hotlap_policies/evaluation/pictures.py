"""Pictures of driving: the lines and crashes on each track, and what latency costs."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.lines import Line2D

from hotlap.tracks.drawing import draw_track
from hotlap.tracks.track import Track
from hotlap_policies.evaluation.runs import Runs, TrackReport, report
from hotlap_policies.reports.pictures import FAULT, LINE, STALL, literal

PANEL_INCHES = (5.0, 4.0)
MAX_PANELS = 36
Style = dict[str, Any]
CRASH: Style = {
    "marker": "X",
    "color": FAULT,
    "markeredgecolor": "white",
    "markersize": 10,
    "ls": "",
}
STALLED: Style = {
    "marker": "s",
    "color": STALL,
    "markeredgecolor": "white",
    "markersize": 8,
    "ls": "",
}
_MARKERS = "os^Dv<>"


def page(title: str, panels: int, band_inches: float = 0) -> tuple[Figure, list[Axes], SubFigure]:
    """A figure with a grid of panels for tracks, and above them a band for charts."""
    panels = min(panels, MAX_PANELS)
    columns = panels if panels <= 3 else math.ceil(math.sqrt(panels))
    rows = math.ceil(panels / columns)
    width = max(columns * PANEL_INCHES[0], 9)
    height = rows * PANEL_INCHES[1] * (1.3 if panels == 1 else 1)
    figure = Figure((width, height + band_inches + 0.8), layout="constrained")
    figure.suptitle(literal(title), fontweight="bold")
    ratios = [max(band_inches, 1e-3), height]
    grid = figure.add_gridspec(2, 1, height_ratios=ratios)
    band, lower = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    return figure, [lower.add_subplot(rows, columns, n + 1) for n in range(panels)], band


def track_picture(title: str, track: Track) -> Figure:
    figure = Figure(figsize=(10, 8), layout="compressed")
    draw_track(figure.add_subplot(xlabel="x (m)", ylabel="y (m)", title=literal(title)), track)
    return figure


def track_panel(axes: Axes, track: Track, title: str) -> None:
    draw_track(axes, track)
    axes.set_title(literal(title), fontsize=10)
    axes.set_axis_off()


def draw_runs(figure: Figure, panels: Sequence[Axes], runs: Sequence[Runs]) -> None:
    """Where there are too many tracks to draw, those with the fewest finishes are drawn."""
    if len(runs) > len(panels):
        runs = sorted(runs, key=lambda one: np.isfinite(one.laps_s).sum())
    for axes, one in zip(panels, runs, strict=False):
        summary = report(one)
        lap = f", {summary.lap_s:.1f} s" if summary.lap_s else ""
        track_panel(axes, one.track, f"{summary.name}: {summary.finished}/{summary.starts}{lap}")
        for line, stalled in zip(one.lines, one.stalled, strict=True):
            axes.plot(*line.T, color=LINE, linewidth=0.7, alpha=0.6)
            if stalled:
                axes.plot(*line[-1], **STALLED, zorder=3)
        axes.plot(*np.reshape(summary.crashes_at, (-1, 2)).T, **CRASH, zorder=3)
    keys = {"driven line": {"color": LINE}, "crash": CRASH, "stall": STALLED}
    legend(figure, keys)


def legend(figure: Figure, keys: dict[str, Style]) -> None:
    handles = [Line2D([], [], label=label, **style) for label, style in keys.items()]
    figure.legend(handles=handles, loc="outside lower center", ncols=len(keys), frameon=False)


def latency_picture(
    title: str, budgets_ms: Sequence[float], reports: Sequence[Sequence[TrackReport]]
) -> Figure:
    """`reports` has, for each budget, a report for each track."""
    figure = Figure((11, 4.6), layout="constrained")
    figure.suptitle(literal(title), fontweight="bold")
    laps, finishes = figure.subplots(1, 2)
    order = np.argsort(budgets_ms)
    budgets = np.array(budgets_ms)[order]
    tracks = list(zip(*(reports[index] for index in order), strict=True))
    for number, track in enumerate(tracks):
        style: Style = {"marker": _MARKERS[number % len(_MARKERS)], "fillstyle": "none"}
        laps.plot(budgets, [one.flying_lap_s or one.lap_s or np.nan for one in track], **style)
        shares = [100 * one.finished / one.starts for one in track]
        finishes.plot(budgets, shares, **style)
    lap = "later lap" if any(one.flying_lap_s for own in reports for one in own) else "lap"
    for axes, label in ((laps, f"median {lap} of those that finish, s"), (finishes, "finishes, %")):
        axes.set(xscale="log", xlabel="latency budget, ms", ylabel=label)
        axes.set_xticks(budgets, [f"{budget:g}" for budget in budgets])
        axes.set_xlim(budgets[0] / 1.2, budgets[-1] * 1.2)
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    finishes.set_ylim(-4, 104)
    names = [literal(track[0].name) for track in tracks]
    columns = math.ceil(len(names) / 18)
    figure.legend(finishes.lines, names, loc="outside right center", ncols=columns, frameon=False)
    return figure
