"""Prints how a driver did on each track, against the three marks."""

from collections.abc import Sequence

from hotlap_cli.terminal.output import fixed, print_table
from hotlap_policies.evaluation.assessment import ExplainedReport
from hotlap_policies.evaluation.line import Likeness
from hotlap_policies.evaluation.marks import MAX_LAP_RATIO, MAX_LATERAL, MIN_FINISHED, MarkedReport


def print_marks(title: str, reports: Sequence[MarkedReport]) -> None:
    """The column for the demonstrator's pace appears only where it is known."""
    paced = any(report.demo_lap_s for report in reports)
    flies = any(report.flying_lap_s for report in reports)
    first = "first\nlap s" if flies else "lap s"
    columns = ["<track", "finished", "offset", first, "± s", *["x demo"] * paced]
    columns += ["x ideal"] * isinstance(reports[0], ExplainedReport)
    columns += ["later\nlaps s", "x ideal"] * flies
    print_table(
        title,
        [*columns, "steer change\nmedian, mean", "<marks"],
        (
            [
                report.name,
                f"{report.finished}/{report.starts}",
                f"{report.lateral:.1%}",
                fixed(report.lap_s),
                fixed(report.lap_spread_s),
                *[fixed(report.lap_ratio)] * paced,
                *_against_ideal(report, flies),
                f"{report.steer_change_median:.3f}, {report.steer_change_mean:.3f}",
                _verdict(report),
            ]
            for report in reports
        ),
    )
    for report in reports:
        if alike := report.likeness:
            print(f"{report.name}: {describe_likeness(alike)}, over {alike.share:.0%} of the lap")


def _against_ideal(report: MarkedReport, flies: bool) -> list[str]:
    if not isinstance(report, ExplainedReport):
        return []
    later = [fixed(report.flying_lap_s), fixed(report.flying_ratio)]
    return [fixed(report.ideal_ratio), *later * flies]


def describe_likeness(likeness: Likeness) -> str:
    return f"{likeness.pace:.2f} x the demos' time, {likeness.line_m:.2f} m from their line"


def _verdict(report: MarkedReport) -> str:
    marks = report.marks
    named = {
        "finishes": marks.finishes,
        "offset": marks.stays_central,
        "pace": marks.keeps_pace,
        "budget": marks.in_time,
    }
    missed = [name for name, met in named.items() if met is False]
    if missed:
        return f"misses {', '.join(missed)}"
    return "all 3" if marks.keeps_pace else "2 of 2"


def marks_legend() -> str:
    return (
        f"Marks: {MIN_FINISHED:.0%} of the starts finish; the offset from the middle is under "
        f"{MAX_LATERAL:.0%} of the width;\nthe lap is within {MAX_LAP_RATIO} x the demos', "
        "where they hold a whole lap of that track."
    )
