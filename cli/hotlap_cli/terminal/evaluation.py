"""Prints what an evaluation found, and draws it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from hotlap_cli.terminal.marks import marks_legend, print_marks
from hotlap_cli.terminal.output import print_table
from hotlap_policies.evaluation import comparison
from hotlap_policies.evaluation.assessment import Assessment
from hotlap_policies.evaluation.losses import IdealLap

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PICTURED_TRACKS = 5
NAMED_TRACKS = 5  # whose crashes and corners are put into words


def print_assessments(drivers: Sequence[Sequence[Assessment]]) -> None:
    everyone = [one for budgets in drivers for one in budgets]
    if len(drivers) == 1:
        for one in everyone:
            print_marks(f"{one.name} {comparison.conditions(one)}", one.reports)
        print(marks_legend())
    if len(everyone) == 1:
        _explain(everyone[0])
    else:
        print_table(
            "On the same starts", comparison.columns(everyone[0].trial), comparison.rows(everyone)
        )
        print(comparison.LEGEND)
    if len(drivers) > 1 and (
        free := [own[0].name for own in drivers if not (own[0].trial.timed or own[0].trial.delays)]
    ):
        print(f"Latency was not judged for: {', '.join(free)}.")


def _explain(one: Assessment) -> None:
    for track in comparison.worst_tracks([one], NAMED_TRACKS):
        report = one.reports[track]
        if crashes := report.crashes:
            first = min(crashes, key=lambda crash: crash.time_s)
            print(
                f"{report.name}: the soonest crash is at {first.station_m:.0f} m, at "
                f"{first.speed_mps * 3.6:.0f} km/h with steering {first.steering:+.2f} "
                f"(seed {first.seed})"
            )
        elif report.finished and any(corner.lost_s for corner in report.corners):
            worst = max(report.corners, key=lambda corner: corner.lost_s or 0)
            print(
                f"{report.name}: it loses most, {worst.lost_s:.1f} s, "
                f"in corner {worst.number} at {worst.apex_m:.0f} m"
            )


def picture(drivers: Sequence[Sequence[Assessment]], ideals: Sequence[IdealLap]) -> "Figure":
    from hotlap_policies.evaluation.loss_picture import loss_picture  # noqa: PLC0415 - slow
    from hotlap_policies.evaluation.pictures import latency_picture  # noqa: PLC0415

    everyone = [one for budgets in drivers for one in budgets]
    first = everyone[0]
    if len(drivers) == 1 and len(everyone) > 1:
        budgets_ms, reports = (
            [one.trial.budget.ms for one in everyone],
            [one.reports for one in everyone],
        )
        return latency_picture(f"{first.name} against its budget", budgets_ms, reports)
    shown = dict(
        zip(comparison.labels(everyone)[: comparison.DRAWN_DRIVERS], everyone, strict=False)
    )
    tracks = comparison.worst_tracks(everyone, PICTURED_TRACKS)
    title = (
        f"{first.name} {comparison.conditions(first)}"
        if len(everyone) == 1
        else "On the same starts"
    )
    title += f": the worst {len(tracks)} of {len(ideals)} tracks" * (len(tracks) < len(ideals))
    return loss_picture(title, shown, {track: ideals[track] for track in tracks})
