"""An SQLite file that is brought up to date when it is opened, and mended when it is damaged."""

import contextlib
import logging
import sqlite3
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from hotlap.errors import HotlapError
from hotlap.files.salvage import copy_rows, drop_orphans, readable_version

Result = TypeVar("Result")

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_log = logging.getLogger(__name__)


class StorageError(HotlapError):
    """The file cannot be read or written just now."""


class Mended(StorageError):
    """The file was damaged and has been replaced, so another try should succeed."""


class _Gate:
    """Keeps this process's connections off a file while it is replaced.

    One that stayed open would take the new file's journal for its own.
    """

    def __init__(self) -> None:
        self._entry, self._left, self._inside = threading.Lock(), threading.Condition(), 0

    @contextlib.contextmanager
    def shared(self) -> Iterator[None]:
        with self._entry, self._left:
            self._inside += 1
        try:
            yield
        finally:
            with self._left:
                self._inside -= 1
                self._left.notify()

    @contextlib.contextmanager
    def alone(self) -> Iterator[None]:
        with self._entry:
            with self._left:
                self._left.wait_for(lambda: not self._inside, timeout=30)
            yield


_gate = _Gate()


class Database:
    """Any thread or process may use it.

    Among the `scripts`, N.sql leads to schema N, and mend.sql tidies what is left after damage.
    """

    def __init__(self, path: Path, scripts: Path) -> None:
        self.path, self._scripts = path, scripts
        self._newest = len(list(scripts.glob("[0-9]*.sql")))
        self.run(lambda db: self._migrate(db, self._newest))

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with _gate.shared(), _connect(self.path) as db:
                inode = self.path.stat().st_ino
                db.execute("PRAGMA foreign_keys = ON")
                yield db
        except (sqlite3.Error, OSError) as error:
            code = getattr(error, "sqlite_errorcode", 0)
            if code & 0xFF in _DAMAGE or code == sqlite3.SQLITE_READONLY_DBMOVED:
                self._mend(inode)
                raise Mended(f"{self.path.name} was damaged, and is mended; try again") from error
            raise StorageError(f"{self.path.name}: {error.args[-1]}") from error

    def run(self, work: Callable[[sqlite3.Connection], Result]) -> Result:
        """A transaction that is made again if it meets damage."""
        with contextlib.suppress(Mended), self.transaction() as db:
            return work(db)
        with self.transaction() as db:
            return work(db)

    def _migrate(self, db: sqlite3.Connection, target: int) -> None:
        """A file takes all the steps that it lacks, or none."""
        if _version(db) < target and not db.in_transaction:
            db.execute("BEGIN IMMEDIATE")  # and look again: another server may have been quicker
        if (version := _version(db)) > target:
            raise HotlapError(f"{self.path}: from a newer Hotlap (schema {version}); upgrade")
        for step in range(version + 1, target + 1):
            _run_script(db, self._scripts / f"{step}.sql")
            db.execute(f"PRAGMA user_version = {step}")

    def _mend(self, inode: int) -> None:
        """Copies what can be read into a new file, and keeps the damaged one beside it."""
        path = self.path
        try:
            with _gate.alone(), tempfile.TemporaryDirectory(dir=path.parent) as folder:
                fresh = Path(folder, path.name)
                with (
                    contextlib.closing(sqlite3.connect(path, timeout=30)) as old,
                    _connect(fresh) as new,
                ):
                    version = min(readable_version(old), self._newest)
                    if path.stat().st_ino != inode:  # another thread or process has done it
                        return
                    self._migrate(new, version)
                    saved = copy_rows(old, new)
                    self._migrate(new, self._newest)
                    drop_orphans(new)
                    _run_script(new, self._scripts / "mend.sql")
                    drop_orphans(new)
                kept = path.with_name(f"{path.name}.damaged-{time.strftime('%Y%m%d-%H%M%S')}")
                while kept.exists():
                    kept = kept.with_name(f"{kept.name}+")
                path.rename(kept)
                fresh.replace(path)
        except (sqlite3.Error, OSError) as error:
            raise StorageError(
                f"{path} is damaged and could not be mended ({error.args[-1]}); move it away"
            ) from error
        _log.warning(f"{path} was damaged. {saved:,} rows could be read. The old file is {kept}")


@contextlib.contextmanager
def _connect(path: Path) -> Iterator[sqlite3.Connection]:
    with contextlib.closing(sqlite3.connect(path, timeout=30)) as db, db:
        db.row_factory = sqlite3.Row
        yield db


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def _run_script(db: sqlite3.Connection, script: Path) -> None:
    """Not by `executescript`, which would first commit, and so give up the lock."""
    statement = ""
    for line in script.read_text(encoding="utf-8").splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            db.execute(statement)
            statement = ""
