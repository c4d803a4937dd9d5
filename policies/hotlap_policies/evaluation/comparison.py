"""Assessments side by side: as a table, as JSON, as CSV and as a page."""

from collections.abc import Sequence
from typing import Any

from hotlap_policies.evaluation.assessment import Assessment, Estimate
from hotlap_policies.evaluation.losses import IdealLap
from hotlap_policies.evaluation.runs import Trial
from hotlap_policies.reports import html_page
from hotlap_policies.reports.csv_file import csv_bytes

LEGEND = (
    "In brackets: 95% ranges over the starts. The ideal lap is a flying one, on a smooth line at "
    "the limit of grip. "
    "'Slower than the first' is over the starts that both finish."
)
DRAWN_TRACKS, DRAWN_DRIVERS, LISTED_CRASHES = 20, 6, 20
_FIELDS = (
    "starts", "finished", "crashed", "stalled", "lap_s", "best_lap_s", "lap_spread_s",
    "ideal_lap_s", "ideal_ratio", "lateral", "requests", "misses", "flying_lap_s", "flying_ratio",
)  # fmt: skip


def conditions(one: Assessment) -> str:
    trial = one.trial
    missing = f", missing {trial.miss_rate * 100:g}% of its turns" * (trial.miss_rate > 0)
    if trial.delays or trial.timed:
        delays = f", {trial.delays.about}" if trial.delays else ""
        return f"under {trial.budget.ms:g} ms{delays}{missing}"
    return f"with the delay of a {trial.budget.ms:g} ms budget, its latency not judged{missing}"


def columns(trial: Trial) -> list[str]:
    laps = ["x ideal, first lap", "later laps"] if trial.laps > 1 else ["x ideal lap"]
    return ["<driver", "budget ms", "finished", *laps, "slower than the first", "misses"]


def rows(assessments: Sequence[Assessment]) -> list[list[str]]:
    def ranged(estimate: Estimate | None, form: str) -> str:
        if estimate is None or estimate.low is None:
            return f"{estimate.value:{form}}" if estimate else "-"
        return f"{estimate.value:{form}} ({estimate.low:{form}} to {estimate.high:{form}})"

    first = assessments[0]
    return [
        [
            one.name,
            f"{one.trial.budget.ms:g}",
            ranged(one.finished, ".0%"),
            ranged(one.ideal_ratio, ".3f"),
            *[ranged(one.flying_ratio, ".3f")] * (one.trial.laps > 1),
            "" if one is first else ranged(one.slower_than(first), "+z.1%"),
            f"{one.miss_rate:.1%}",
        ]
        for one in assessments
    ]


def remarks(drivers: Sequence[Sequence[Assessment]]) -> list[str]:
    """Each driver has an assessment for each of its budgets."""
    lines: list[str] = []
    for budgets in drivers:
        lines += dict.fromkeys(f"{one.name} {hint}" for one in budgets for hint in one.hints)
        judged = [(one, ratio) for one in budgets if (ratio := one.flying_ratio or one.ideal_ratio)]
        if len(budgets) > 1 and judged and (budgets[0].trial.timed or budgets[0].trial.delays):
            best, _ = min(judged, key=lambda pair: (-pair[0].finished.value, pair[1].value))
            lines.append(f"Of these budgets, {best.trial.budget.ms:g} ms suits {best.name} best.")
    return lines


def as_json(drivers: Sequence[Sequence[Assessment]]) -> dict[str, Any]:
    """The first driver and its first budget stand at the top as well."""

    def of_budget(one: Assessment) -> dict[str, Any]:
        estimates = {
            "finished": one.finished,
            "ideal_ratio": one.ideal_ratio,
            "flying_ratio": one.flying_ratio,
            "slower_than_first": one.slower_than(drivers[0][0]),
        }
        return {
            "budget_ms": one.trial.budget.ms,
            "latency": "given"
            if one.trial.delays
            else "timed"
            if one.trial.timed
            else "not judged",
            **{name: value and value.model_dump() for name, value in estimates.items()},
            "answers": one.answers.model_dump(),
            "tracks": [report.model_dump() for report in one.reports],
        }

    results = []
    for own in drivers:
        budgets = [of_budget(one) for one in own]
        about = {
            "driver": own[0].name,
            "miss_rate": own[0].trial.miss_rate,
            "laps": own[0].trial.laps,
        }
        results.append({**about, **budgets[0], "budgets": budgets})
    return results[0] | {"drivers": results}


def as_csv(assessments: Sequence[Assessment]) -> bytes:
    lines = [
        [one.name, one.trial.budget.ms, report.name, *(getattr(report, f) for f in _FIELDS)]
        for one in assessments
        for report in one.reports
    ]
    return csv_bytes([["driver", "budget_ms", "track", *_FIELDS], *lines])


def labels(assessments: Sequence[Assessment]) -> list[str]:
    one_budget = len({one.trial.budget for one in assessments}) == 1
    return [
        one.name if one_budget else f"{one.name}@{one.trial.budget.ms:g}ms" for one in assessments
    ]


def worst_tracks(assessments: Sequence[Assessment], count: int) -> list[int]:
    """Those with the fewest finishes, and then the slowest laps, in their own order."""

    def merit(track: int) -> tuple[int, float]:
        reports = [one.reports[track] for one in assessments]
        return sum(r.finished for r in reports), -sum(r.ideal_ratio or 0 for r in reports)

    return sorted(sorted(range(len(assessments[0].reports)), key=merit)[:count])


def as_html(drivers: Sequence[Sequence[Assessment]], ideals: Sequence[IdealLap]) -> bytes:
    from hotlap_policies.evaluation.loss_picture import loss_picture  # noqa: PLC0415 - slow

    everyone = [one for budgets in drivers for one in budgets]
    names, drawn = labels(everyone), worst_tracks(everyone, DRAWN_TRACKS)
    flies = everyone[0].trial.laps > 1
    lap_columns = (
        ["first lap s", "x ideal", "later laps s", "x ideal"] if flies else ["lap s", "x ideal"]
    )
    parts = [
        *map(html_page.lead, remarks(drivers)),
        html_page.table(columns(everyone[0].trial), rows(everyone)),
        html_page.paragraph(LEGEND),
        *(
            html_page.paragraph(f"{own[0].name} drove {conditions(own[0])}.")
            for own in drivers
            if len(own) == 1
        ),
    ]
    for track, ideal in enumerate(ideals):
        reports = [(name, one.reports[track]) for name, one in zip(names, everyone, strict=True)]
        laps = [
            [
                name,
                f"{r.finished}/{r.starts}",
                r.lap_s and f"{r.lap_s:.2f}",
                r.ideal_ratio and f"{r.ideal_ratio:.3f}",
                *[
                    r.flying_lap_s and f"{r.flying_lap_s:.2f}",
                    r.flying_ratio and f"{r.flying_ratio:.3f}",
                ]
                * flies,
            ]
            for name, r in reports
        ]
        parts.append(html_page.heading(f"{ideal.track.name}: the ideal lap is {ideal.lap_s:.2f} s"))
        parts.append(html_page.table(["<driver", "finished", *lap_columns], laps))
        if track in drawn:
            shown = dict(zip(names[:DRAWN_DRIVERS], everyone, strict=False))
            parts.append(html_page.chart(loss_picture("", shown, {track: ideal})))
        crashes = [
            [
                name,
                c.seed,
                f"{c.time_s:.1f}",
                f"{c.station_m:.0f}",
                f"{c.speed_mps * 3.6:.0f}",
                f"{c.steering:+.2f}",
            ]
            for name, report in reports
            for c in report.crashes[:LISTED_CRASHES]
        ]
        if crashes:
            heads = ["<crash of", "start's seed", "after s", "at m", "km/h", "steering"]
            parts.append(html_page.table(heads, crashes))
    return html_page.page("Hotlap evaluation", parts)
