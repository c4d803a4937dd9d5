"""Keeps the results file within its size."""

import logging
import math
import sqlite3

from hotlap_server.results.boards import BOARD_PLACES, PLACES

DEFAULT_KEEP_MB = 500.0
SLACK = 1.1  # a file that is larger than its limit by more than this is rewritten

_log = logging.getLogger(__name__)


def make_room(db: sqlite3.Connection, newest: str = "") -> bool:
    """Forgets the oldest races: first the models' own, and last a person's best on a track.

    One that holds a place on a board stays. False if those alone are too many.
    """
    if _sizes(db)[0] <= (limit := _limit_bytes(db)):
        return True
    for (race,) in db.execute(
        f"SELECT id FROM races LEFT JOIN ({PLACES}) ON race = id "
        "WHERE id != ? AND (place IS NULL OR place > ?) "
        "ORDER BY people, place IS NOT NULL, finished_at",
        (newest, BOARD_PLACES),
    ).fetchall():
        db.execute("DELETE FROM races WHERE id = ?", (race,))
        if _sizes(db)[0] <= limit:
            break
    db.execute(
        "DELETE FROM drivers WHERE NOT renamed "
        "AND NOT EXISTS (SELECT * FROM cars WHERE driver = id)"
    )
    return _sizes(db)[0] <= limit


def set_limit(db: sqlite3.Connection, keep_mb: float | None) -> None:
    """It stays in force for every command that opens the file. A lower one frees the disk now.

    A file that was never given one keeps at least what it holds.
    """
    (known,) = db.execute("SELECT max(keep_mb) FROM size_limit").fetchone()
    if keep_mb is None and known:
        return
    keep_mb = keep_mb or max(DEFAULT_KEEP_MB, _sizes(db)[1] / 1e6)
    if keep_mb != known:
        db.execute("DELETE FROM size_limit")
        db.execute("INSERT INTO size_limit VALUES (?)", (keep_mb,))
        db.commit()
    if (size := _sizes(db)[1]) > SLACK * keep_mb * 1e6:
        _log.warning(f"Cutting the stored results from {size / 1e6:,.0f} MB to {keep_mb:,g} MB")
        db.execute("PRAGMA secure_delete = OFF")  # no use in wiping what is about to be rewritten
        make_room(db)
        db.commit()
        db.execute("VACUUM")


def _limit_bytes(db: sqlite3.Connection) -> float:
    (keep_mb,) = db.execute("SELECT max(keep_mb) FROM size_limit").fetchone()
    return float(1e6 * keep_mb) if keep_mb else math.inf  # damage has taken it


def _sizes(db: sqlite3.Connection) -> tuple[int, int]:
    """Bytes in use, and of the file. Freed pages are used again."""
    pages, free, size = db.execute(
        "SELECT * FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    ).fetchone()
    return (pages - free) * size, pages * size
