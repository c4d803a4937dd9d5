"""The best laps of a course. Reading them takes no longer as the history grows."""

import sqlite3
from collections.abc import Iterator

from hotlap.wire.api import BestLap, Board

BOARD_PLACES = 10

_CONDITIONS = "course, lockstep, contact, budget_ms"
_ON_BOARD = f"({_CONDITIONS}) = (:course, :lockstep, :contact, :budget_ms)"
_LAPS = """
    SELECT coalesce(drivers.name, cars.name), human, coalesce(driver = :driver, 0), lap_s, race,
        car, best_lap, finished_at
    FROM (SELECT * FROM best_laps WHERE {} ORDER BY lap_s, finished_at, car LIMIT :places) AS best
    CROSS JOIN cars USING (race, car) LEFT JOIN drivers ON best.identity = 'driver:' || drivers.id
    ORDER BY lap_s, finished_at, car
"""
# The best place on any board of each race that has one.
PLACES = f"""
    SELECT race, min(place) AS place FROM (
        SELECT race, row_number() OVER (
            PARTITION BY {_CONDITIONS} ORDER BY lap_s, finished_at, car
        ) AS place FROM best_laps
    ) GROUP BY race
"""


def boards_of(db: sqlite3.Connection, track: str, course: str, driver: str | None) -> list[Board]:
    """The first places, and the driver's own wherever it is."""
    boards = []
    for conditions in _boards(db, course):
        values = {**conditions, "course": course, "driver": driver, "places": BOARD_PLACES}
        laps = list(enumerate(db.execute(_LAPS.format(_ON_BOARD), values), 1))
        for own in db.execute(
            _LAPS.format(f"identity = 'driver:' || :driver AND {_ON_BOARD}"), values
        ):
            (ahead,) = db.execute(
                f"SELECT count(*) FROM best_laps WHERE {_ON_BOARD} "
                "AND (lap_s, finished_at, car) < (:lap_s, :finished_at, :car)",
                {**own, **values},
            ).fetchone()
            laps += [(ahead + 1, own)] * (ahead >= BOARD_PLACES)
        rows = [dict(zip(BestLap.model_fields, (at, *lap), strict=False)) for at, lap in laps]
        boards.append(Board(track=track, laps=[*map(BestLap.model_validate, rows)], **conditions))
    return boards


def _boards(db: sqlite3.Connection, course: str) -> Iterator[sqlite3.Row]:
    """It jumps along the index from one set of conditions to the next."""
    query = (
        "SELECT lockstep, contact, budget_ms FROM best_laps WHERE course = ? AND lockstep = ? "
        "AND contact = ? AND budget_ms > ? ORDER BY budget_ms LIMIT 1"
    )
    for lockstep, contact in (0, 0), (0, 1), (1, 0), (1, 1):
        budget_ms = 0
        while board := db.execute(query, (course, lockstep, contact, budget_ms)).fetchone():
            yield board
            budget_ms = board["budget_ms"]
