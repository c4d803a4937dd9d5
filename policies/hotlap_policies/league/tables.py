"""Standings as CSV and HTML."""

from collections.abc import Sequence
from pathlib import Path

from hotlap.files.archive import write_atomically
from hotlap.race.result import RaceResult
from hotlap_policies.league.draw import Heat, League
from hotlap_policies.league.season import page_path, replay_path
from hotlap_policies.league.standings import Standing
from hotlap_policies.reports import html_page
from hotlap_policies.reports.csv_file import csv_bytes

COLUMNS = (
    "",
    "<driver",
    "score",
    "95% range",
    "places",
    "finished",
    "clean",
    "wins",
    "time",
    "crashes",
    "contacts",
    "<remarks",
)
_CAR_FIELDS = ("name", "position", "status", "time_s", "crashes", "contacts", "misses", "problem")


def rows(table: Sequence[Standing]) -> list[list[object]]:
    return [
        [
            s.position,
            s.name,
            f"{s.score:.1f}",
            None if s.score_low is None else f"{s.score_low:.1f}-{s.score_high:.1f}",
            s.position_best and f"{s.position_best}-{s.position_worst}",
            f"{s.finished}/{s.heats}",
            s.clean,
            s.wins,
            s.time_ratio and f"+{s.time_ratio - 1:.1%}",
            s.crashes,
            s.contacts,
            "; ".join(filter(None, [s.problem, s.notes])),
        ]
        for s in table
    ]


def write_tables(
    folder: Path,
    league: League,
    table: Sequence[Standing],
    results: Sequence[tuple[Heat, RaceResult]],
    crash_penalty_s: float,
) -> None:
    lines = [list(Standing.model_fields), *(list(dict(s).values()) for s in table)]
    write_atomically(folder / "standings.csv", csv_bytes(lines))
    heats = [
        [heat.name, result.track, result.seed, slot, *(getattr(car, f) for f in _CAR_FIELDS)]
        for heat, result in results
        for slot, car in enumerate(result.cars, 1)
    ]
    headings = ["heat", "track", "seed", "slot", *_CAR_FIELDS]
    write_atomically(folder / "heats.csv", csv_bytes([headings, *heats]))

    pace = f"live, under {league.budget.ms:g} ms" if league.live_cars else "in lockstep"
    links = [
        [
            html_page.Link(heat.name, page_path(Path(), heat).as_posix()),
            html_page.Link("replay", replay_path(Path(), heat).as_posix()),
            ", ".join(car.name for car in result.cars if car.position == 1 and car.time_s) or None,
            result.state_hash[:16],
        ]
        for heat, result in results
    ]
    parts = [
        html_page.paragraph(
            f"Tracks: {len(league.tracks)}. Seeds for each: {league.seeds}. Raced {pace}, "
            f"{'with' if league.contact else 'without'} contact. A score is the mean share of "
            "rivals beaten, and a heat that is not finished scores 0. "
            + f"Each crash adds {crash_penalty_s:g} s. "
            * (crash_penalty_s > 0)
            + "Ranges hold 95% of leagues resampled from these rounds; one round gives none. "
            "A clean heat is finished without a crash. Time is the mean gap to the winner."
        ),
        html_page.table(COLUMNS, rows(table)),
        html_page.heading("Heats"),
        html_page.paragraph("Check any of them with: hotlap replay FILE --verify"),
        html_page.table(["<watch", "<file", "<first home", "<state hash"], links),
    ]
    write_atomically(folder / "standings.html", html_page.page("League standings", parts))
