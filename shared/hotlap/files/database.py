"""An SQLite file, and the steps that bring an older one up to date."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from hotlap.errors import HotlapError


class StorageError(HotlapError):
    """The file cannot be read or written just now."""


@contextlib.contextmanager
def transaction(path: Path) -> Iterator[sqlite3.Connection]:
    """On a connection of its own, so any thread or process may use the file."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.closing(sqlite3.connect(path, timeout=30)) as db, db:
            db.execute("PRAGMA foreign_keys = ON")
            db.row_factory = sqlite3.Row
            yield db
    except (sqlite3.Error, OSError) as error:
        raise StorageError(f"{path.name}: {error.args[-1]}") from error


def migrate(path: Path, scripts: Path) -> None:
    """The script N.sql leads to schema N. A file takes all that it lacks, or none."""
    newest = len(list(scripts.glob("*.sql")))
    with transaction(path) as db:
        if _version(db) < newest:
            db.execute("BEGIN IMMEDIATE")  # and look again: another server may have been quicker
        if (version := _version(db)) > newest:
            raise HotlapError(f"{path}: from a newer Hotlap (schema {version}); upgrade")
        for step in range(version + 1, newest + 1):
            for statement in _statements(scripts / f"{step}.sql"):
                db.execute(statement)
            db.execute(f"PRAGMA user_version = {step}")


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _statements(script: Path) -> Iterator[str]:
    """One by one, since `executescript` would first commit, and so give up the lock."""
    statement = ""
    for line in script.read_text(encoding="utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
