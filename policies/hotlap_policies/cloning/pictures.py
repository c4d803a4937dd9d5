"""Pictures of demos, of a training run and of a shadow test."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hotlap.arrays import Bools, Floats
from hotlap.setting import SPEED, TICK_RATE
from hotlap_policies.cloning.dataset import SteeringMix, Trajectory
from hotlap_policies.cloning.diagnosis import TrainingReport
from hotlap_policies.evaluation.pictures import Style, draw_runs, legend, page, track_panel
from hotlap_policies.evaluation.runs import Runs
from hotlap_policies.reports.pictures import FAULT, LINE, STALL, literal

SHOWN_S = 20  # of a shadow test's steering


def training_picture(name: str, summary: TrainingReport, runs: Sequence[Runs]) -> Figure:
    verdict = "can drive" if summary.can_drive else "cannot drive yet"
    title = f"{name}, from {summary.demos}, {verdict}"
    figure, panels, band = page(title, len(runs), band_inches=3.2)
    losses, drives = band.subplots(1, 2)
    epochs = summary.epochs
    numbers = [epoch.number for epoch in epochs]
    losses.plot(numbers, [epoch.training_loss for epoch in epochs], color=LINE, label="training")
    kept_back = [epoch.validation_loss for epoch in epochs]
    losses.plot(numbers, kept_back, "--", color=STALL, label=f"{summary.validation_by} kept back")
    if summary.held_out_track:
        label = literal(f"track kept back: {summary.held_out_track}")
        losses.plot(numbers, [epoch.other_track_loss for epoch in epochs], "k:", label=label)
    losses.set(xlabel="epoch", ylabel="loss")

    driven = [epoch for epoch in epochs if epoch.failed_runs is not None]
    failed = [epoch.failed_runs or 0 for epoch in driven]
    drives.plot([epoch.number for epoch in driven], failed, "o-", color=FAULT)
    drives.set(xlabel="epoch", ylabel="test drives that crash or stall")
    drives.set_ylim(-0.5, max([*failed, 4]) + 0.5)
    drives.yaxis.set_major_locator(MaxNLocator(integer=True))
    for axes in (losses, drives):
        axes.axvline(summary.best_epoch, color="grey", linewidth=1, label="saved")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.grid(alpha=0.3)
    losses.legend(frameon=False)
    draw_runs(figure, panels, runs)
    return figure


def demos_picture(trajectories: Sequence[Trajectory], top_speed_mps: float) -> Figure:
    """Each demo's line, coloured by speed. A plain file has no line, so it shows its steering."""
    figure, panels, _ = page("Demos", len(trajectories))
    lines = None
    for axes, trajectory in zip(panels, trajectories, strict=False):
        if not (trajectory.demo and trajectory.track):
            mix = SteeringMix.of(trajectory.actions).model_dump()
            axes.bar(list(mix), [100 * share for share in mix.values()], color=LINE)
            axes.set_title(literal(trajectory.name), fontsize=10)
            axes.set_ylabel("steering, % of the rows")
            continue
        demo, label = trajectory.demo, trajectory.demo.label
        track_panel(axes, trajectory.track, f"{trajectory.name}\n{label.driver} ({label.source})")
        joined = np.diff(demo.tick) == 1
        pieces = np.stack([demo.xy[:-1], demo.xy[1:]], axis=1)[joined]
        lines = LineCollection(list(pieces), linewidths=1.3, cmap="plasma", capstyle="round")
        lines.set_array(demo.s[:-1, SPEED][joined] * label.tape.setting.car.top_speed_mps)
        lines.set_clim(0, top_speed_mps)
        axes.add_collection(lines)
    if lines:
        figure.colorbar(lines, ax=panels, label="speed, m/s", shrink=0.6, aspect=30)
    return figure


def shadow_picture(name: str, trajectory: Trajectory, predicted: Floats, strange: Bools) -> Figure:
    title = f"{name} shadows {trajectory.name}"
    if not (trajectory.demo and trajectory.track):
        figure = Figure((9, 3.5), layout="constrained")
        figure.suptitle(literal(title), fontweight="bold")
        _steering(figure.add_subplot(), trajectory.actions, predicted)
        return figure
    figure, (panel,), band = page(f"{title} ({trajectory.demo.label.source})", 1, band_inches=2.6)
    _steering(band.add_subplot(), trajectory.actions, predicted)
    track_panel(panel, trajectory.track, trajectory.track.name)
    driven: Style = {"marker": ".", "markersize": 1, "color": LINE, "ls": ""}
    far: Style = {"marker": "o", "color": FAULT, "fillstyle": "none", "ls": ""}
    panel.plot(*trajectory.demo.xy.T, **driven)
    panel.plot(*trajectory.demo.xy[strange].T, **far)
    legend(figure, {"driven line": {"color": LINE}, "far from the training set": far})
    return figure


def _steering(axes: Axes, actions: Floats, predicted: Floats) -> None:
    rows = min(len(actions), SHOWN_S * TICK_RATE)
    seconds = np.arange(rows) / TICK_RATE
    axes.fill_between(seconds, actions[:rows, 0], step="post", color="#c4c9d1", label="driver")
    axes.plot(seconds, predicted[:rows, 0], color=LINE, linewidth=1, label="model")
    axes.set(xlabel="s", ylabel="steering", ylim=(-1.1, 1.5), yticks=[-1, 0, 1])
    axes.legend(frameon=False, ncols=2, loc="upper right")
