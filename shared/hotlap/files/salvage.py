"""Reads the rows that can still be read from a damaged SQLite file."""

import contextlib
import sqlite3
from collections.abc import Iterator

MAX_FAILURES = 20_000  # in a row; then the rest of a table is given up


def readable_version(damaged: sqlite3.Connection) -> int:
    """Of its schema, or 0. It also takes the write lock if it can, so that no new row is missed."""
    with contextlib.suppress(sqlite3.DatabaseError):
        damaged.execute("PRAGMA writable_schema = ON")  # lets it open a file that was cut short
        damaged.execute("BEGIN IMMEDIATE")
    with contextlib.suppress(sqlite3.DatabaseError):
        return max(int(damaged.execute("PRAGMA user_version").fetchone()[0]), 0)
    return 0


def copy_rows(damaged: sqlite3.Connection, fresh: sqlite3.Connection) -> int:
    """Into the empty tables of the same schema. Returns how many."""
    count = 0
    for (table,) in fresh.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
        for row in _rows(damaged, table):
            with contextlib.suppress(sqlite3.DatabaseError):  # a row of rubbish
                marks = ", ".join("?" * len(row))
                fresh.execute(f"INSERT OR REPLACE INTO {table} VALUES ({marks})", row)
                count += 1
    return count


def drop_orphans(db: sqlite3.Connection) -> None:
    while orphans := db.execute("PRAGMA foreign_key_check").fetchall():
        for table, rowid, *_ in orphans:
            db.execute(f"DELETE FROM {table} WHERE rowid = ?", (rowid,))


def _rows(damaged: sqlite3.Connection, table: str) -> Iterator[tuple[object, ...]]:
    """One at a time, so as to step over a bad page, with strides that grow if it goes on."""
    query = f"SELECT rowid, * FROM {table} WHERE rowid >= ? ORDER BY rowid LIMIT 1"
    at, failures = 1, 0
    while failures < MAX_FAILURES:
        try:
            row = damaged.execute(query, (at,)).fetchone()
        except (sqlite3.DatabaseError, OverflowError, UnicodeError):
            at, failures = at + 1 + failures // 200, failures + 1
            continue
        if row is None:
            return
        yield tuple(row)[1:]
        at, failures = max(at, row[0]) + 1, 0
