"""Standings as CSV and HTML."""

import csv
import io
from collections.abc import Sequence
from pathlib import Path

from hotlap.files.archive import write_atomically
from hotlap.race.result import RaceResult
from hotlap_policies.league.draw import Heat, League
from hotlap_policies.league.season import replay_path
from hotlap_policies.league.standings import Standing
from hotlap_policies.reports import html_page

COLUMNS = (
    "",
    "<driver",
    "score",
    "95% range",
    "places",
    "finished",
    "wins",
    "time",
    "crashes",
    "<problem",
)
_CAR_FIELDS = ("name", "position", "status", "time_s", "crashes", "contacts", "misses", "problem")


def rows(table: Sequence[Standing]) -> list[list[object]]:
    return [
        [
            s.position,
            s.name,
            f"{s.score:.1f}",
            f"{s.score_low:.1f}-{s.score_high:.1f}",
            f"{s.position_best}-{s.position_worst}",
            f"{s.finished}/{s.heats}",
            s.wins,
            s.time_ratio and f"+{s.time_ratio - 1:.1%}",
            s.crashes,
            s.problem or "",
        ]
        for s in table
    ]


def write_tables(
    folder: Path,
    league: League,
    table: Sequence[Standing],
    results: Sequence[tuple[Heat, RaceResult]],
) -> None:
    _write_csv(
        folder / "standings.csv",
        [list(Standing.model_fields), *(list(dict(s).values()) for s in table)],
    )
    heats = [
        [heat.name, result.track, result.seed, slot, *(getattr(car, f) for f in _CAR_FIELDS)]
        for heat, result in results
        for slot, car in enumerate(result.cars, 1)
    ]
    _write_csv(folder / "heats.csv", [["heat", "track", "seed", "slot", *_CAR_FIELDS], *heats])

    pace = f"live, under {league.budget.ms:g} ms" if league.live_cars else "in lockstep"
    links = [
        [
            html_page.Link(heat.name, replay_path(Path(), heat).as_posix()),
            ", ".join(car.name for car in result.cars if car.position == 1 and car.time_s) or None,
            result.state_hash[:16],
        ]
        for heat, result in results
    ]
    parts = [
        html_page.paragraph(
            f"{len(league.tracks)} tracks with {league.seeds} seeds each, {pace}, "
            f"{'with' if league.contact else 'without'} contact. A score is the mean share of "
            "rivals beaten, and a heat that is not finished scores 0. Ranges hold 95% of leagues "
            "resampled from these rounds. Time is the mean gap to the winner."
        ),
        html_page.table(COLUMNS, rows(table)),
        html_page.heading("Heats"),
        html_page.paragraph("Check any of them with: hotlap replay FILE --verify"),
        html_page.table(["<replay", "<winner", "<state hash"], links),
    ]
    write_atomically(folder / "standings.html", html_page.page("League standings", parts))


def _write_csv(path: Path, lines: Sequence[Sequence[object]]) -> None:
    text = io.StringIO()
    csv.writer(text).writerows([_inert(cell) for cell in line] for line in lines)
    write_atomically(path, text.getvalue().encode(errors="replace"))


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip()[:1] in tuple("=+-@") else cell
