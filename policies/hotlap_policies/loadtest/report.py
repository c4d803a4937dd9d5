"""Runs side by side, as rows of a table and as a page with charts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from hotlap.latency.percentiles import Percentiles
from hotlap_policies.loadtest.samples import Samples
from hotlap_policies.loadtest.summary import Summary
from hotlap_policies.reports import html_page
from hotlap_policies.reports.pictures import literal

if TYPE_CHECKING:
    from matplotlib.figure import Figure

TIME_BINS = 100
LINE_STYLES = ("-", "--", "-.", ":")


def comparison(runs: Sequence[Summary]) -> tuple[list[str], list[list[str]]]:
    """Column names and rows, with one column for each run."""
    columns = [_statistics(run) for run in runs]
    rows = [[label, *(column[label] for column in columns)] for label in columns[0]]
    return ["<", *(f" {run.name}" for run in runs)], rows


def verdict(run: Summary) -> str:
    budget, cars = f"{run.budget_ms:g} ms", f"{run.cars:,} car{'s' * (run.cars != 1)}"
    if run.holds is None:
        return f"{run.name} has no verdict for {cars}, because {run.invalid_because}."
    misses = f"{run.miss_rate:.2%} of the turns missed, and {run.max_miss_rate * 100:g}% may"
    if not run.holds:
        why = f" The last missed because {run.problem}." if run.problem else ""
        even = "even " * (run.max_cars == 0)
        return f"{run.name} does not hold {budget} {even}for {cars}: {misses}.{why}"
    if run.max_cars is None:
        return f"{run.name} holds {budget} for {cars}: {misses}."
    if run.max_cars_limited_by == "the service":
        return f"{run.name} holds {budget} for {cars}, and not for many more."
    return (
        f"{run.name} holds {budget} for at least {cars}; the limit was {run.max_cars_limited_by}."
    )


def html_report(runs: Sequence[tuple[Summary, Samples]]) -> bytes:
    summaries = [summary for summary, _ in runs]
    parts = [
        *(html_page.lead(verdict(summary)) for summary in summaries),
        html_page.table(*comparison(summaries)),
        html_page.paragraph(
            "A turn that was skipped because an answer was still owed is a miss, and waits "
            "until that answer comes. The charts show the latency of answers alone."
        ),
        html_page.chart(_charts(runs)),
    ]
    return html_page.page("Hotlap load test", parts)


def _statistics(run: Summary) -> dict[str, str]:
    def ms(value: float | None) -> str:
        return "-" if value is None else f"{value:.2f}"

    def pair(times: Percentiles) -> str:
        return f"{ms(times.p50)} / {ms(times.p99)}"

    latency = run.latency_ms
    return {
        "verdict": {True: "holds", False: "does not hold", None: "none"}[run.holds],
        "cars / connections": f"{run.cars} / {run.connections}",
        "budget, arrivals": f"{run.budget_ms:g} ms, {run.arrivals}",
        "offered per s": f"{run.offered_per_s:,.0f}",
        "achieved per s": f"{run.achieved_per_s:,.0f}",
        "misses": f"{run.misses:,} of {run.requests:,}",
        "unverified": f"{run.unverified:,}",
        "miss rate (95% bound)": f"{run.miss_rate:.2%} ({run.miss_rate_bound:.2%})",
        "answers p50 ms": ms(latency.p50),
        "answers p90 ms": ms(latency.p90),
        "answers p99 ms": ms(latency.p99),
        "answers p99.9 ms": ms(latency.p999),
        "answers max ms": ms(latency.max),
        "skipped turns' wait p50 / p99 ms": pair(run.skipped_wait_ms),
        "any turn's wait p50 / p99 ms": pair(run.turn_ms),
        "inference p50 / p99 ms": pair(run.infer_ms),
        "the rest p50 / p99 ms": pair(run.other_ms),
        "generator late p50 / p99 ms": pair(run.generator_lateness_ms),
        "generator kept up": "yes" if run.valid else "NO",
    }


def _charts(runs: Sequence[tuple[Summary, Samples]]) -> "Figure":
    from matplotlib.figure import Figure  # noqa: PLC0415 - slow, and only for --html

    figure = Figure(figsize=(10, 9.5), layout="constrained")
    tail, timeline, missed = figure.subplots(3, height_ratios=[3, 3, 1.6])
    nines = np.linspace(0, 4, 200)
    for index, (run, samples) in enumerate(runs):
        colour, dashes = f"C{index}", LINE_STYLES[index % len(LINE_STYLES)]
        at_s, cars, latency, _ = samples.latencies()
        turns = max(run.requests // run.cars, 1)
        edges = np.linspace(0, run.seconds, min(TIME_BINS, turns) + 1)
        if len(latency):
            ranked = np.quantile(latency, 1 - 10**-nines, weights=cars, method="inverted_cdf")
            tail.plot(nines, ranked, dashes, color=colour, label=literal(run.name))
            stretch = np.digitize(at_s, edges[1:-1])
            groups = [latency[stretch == n] for n in range(len(edges) - 1)]
            middle, worst = np.transpose(
                [np.quantile(g, [0.5, 1]) if len(g) else [np.nan] * 2 for g in groups]
            )
            timeline.plot(edges[:-1], middle, dashes, color=colour)
            timeline.fill_between(edges[:-1], middle, worst, color=colour, alpha=0.2, linewidth=0)
        miss_s, miss_cars = samples.missed()
        missed.stairs(
            np.histogram(miss_s, edges, weights=miss_cars)[0], edges, color=colour, linestyle=dashes
        )
    for budget_ms in {run.budget_ms for run, _ in runs}:
        tail.axhline(budget_ms, color="black", linewidth=1, label=f"budget, {budget_ms:g} ms")
        timeline.axhline(budget_ms, color="black", linewidth=1)
    tail.set_xticks([np.log10(2), 1, 2, 3, 4], ["p50", "p90", "p99", "p99.9", "p99.99"])
    tail.set(title="Answers' latency by percentile", ylabel="ms", yscale="log")
    tail.legend()
    timeline.set(
        title="Latency over time: median, shaded up to the worst", ylabel="ms", yscale="log"
    )
    missed.set(title="Misses over time", xlabel="seconds", ylabel="turns", ylim=(0, None))
    missed.sharex(timeline)
    for axes in (tail, timeline):
        axes.yaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.3)
    return figure
