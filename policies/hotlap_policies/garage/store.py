"""The garage's models, jobs and replays, in one SQLite file. Each change is whole or not at all."""

import secrets
import sqlite3
import time
from dataclasses import dataclass
from pathlib import Path

from hotlap.files.database import Database
from hotlap.wire.garage import Caller, JobInfo, Kind, ModelInfo, Report, Score
from hotlap.wire.refusal import Refused
from hotlap_policies.garage.limits import MAX_ATTEMPTS, MAX_JOBS, MEGABYTES, MODELS

_OPEN = "state IN ('queued', 'running')"
_IN_TURN = "ORDER BY kind = 'coached', made_at"  # coaching takes a minute, and a clone seconds


@dataclass(frozen=True)
class Job:
    id: str
    kind: Kind
    caller: Caller
    input: bytes


@dataclass(frozen=True)
class Product:
    """What a job ends with. An examination of an upload makes no new model."""

    report: Report
    content: bytes = b""
    about: str = ""


class Store:
    """Any thread may use it."""

    def __init__(self, path: Path) -> None:
        self._database = Database(path, Path(__file__).with_name("migrations"))

    def models(self, caller: Caller, driver: str | None = None) -> list[ModelInfo]:
        """One driver's, or all. The newest come first."""
        with self._database.transaction() as db:
            rows = db.execute(
                "SELECT id, driver, owner, name, label, kind, about, made_at, score, "
                "setting = :setting AS fits, 1 = row_number() OVER (PARTITION BY driver "
                "ORDER BY setting = :setting DESC, chosen DESC, made_at DESC) AS hand_in "
                "FROM models WHERE :driver IS NULL OR driver = :driver ORDER BY made_at DESC",
                {"driver": driver, "setting": caller.setting.model_dump_json()},
            ).fetchall()
        scores = [row["score"] and Score.model_validate_json(row["score"]) for row in rows]
        return [ModelInfo(**{**row, "score": s}) for row, s in zip(rows, scores, strict=True)]

    def content(self, model: str, caller: Caller | None = None) -> bytes:
        """Without a caller, it is for racing."""
        with self._database.transaction() as db:
            return bytes(_owned(db, model, caller)["content"])

    def report(self, model: str, caller: Caller) -> str | None:
        """As JSON."""
        with self._database.transaction() as db:
            report: str | None = _owned(db, model, caller)["report"]
        return report

    def add_upload(self, caller: Caller, name: str, content: bytes, about: str) -> str:
        with self._database.transaction() as db:
            db.execute("BEGIN IMMEDIATE")
            job = _enqueue(db, caller, "uploaded", content)
            _add_model(db, Job(job, "uploaded", caller, b""), name, content, about)
        return job

    def rename(self, model: str, caller: Caller, name: str) -> None:
        with self._database.transaction() as db:
            db.execute("BEGIN IMMEDIATE")
            label = _free_label(db, _owned(db, model, caller)["owner"], name, model)
            db.execute("UPDATE models SET name = ?, label = ? WHERE id = ?", (name, label, model))

    def rename_owner(self, driver: str, owner: str) -> None:
        with self._database.transaction() as db:
            db.execute("BEGIN IMMEDIATE")
            query = "SELECT id, name FROM models WHERE driver = ?"
            for model, name in db.execute(query, (driver,)).fetchall():
                values = owner, _free_label(db, owner, name, model), model
                db.execute("UPDATE models SET owner = ?, label = ? WHERE id = ?", values)
            query = "UPDATE jobs SET caller = json_set(caller, '$.name', ?) WHERE driver = ?"
            db.execute(query, (owner, driver))

    def hand_in(self, model: str, caller: Caller) -> None:
        with self._database.transaction() as db:
            values = model, _owned(db, model, caller)["driver"]
            db.execute("UPDATE models SET chosen = (id = ?) WHERE driver = ?", values)

    def delete(self, model: str, caller: Caller) -> None:
        with self._database.transaction() as db:
            _owned(db, model, caller)
            db.execute("DELETE FROM models WHERE id = ?", (model,))
            _drop_job(db, model)

    def jobs(self, driver: str) -> list[JobInfo]:
        with self._database.transaction() as db:
            queue = [
                job
                for (job,) in db.execute(f"SELECT id FROM jobs WHERE state = 'queued' {_IN_TURN}")
            ]
            query = (
                "SELECT id, kind, state, problem FROM jobs WHERE driver = ? ORDER BY made_at DESC"
            )
            jobs = [JobInfo(**row) for row in db.execute(query, (driver,))]
        for job in jobs:
            job.place = queue.index(job.id) + 1 if job.id in queue else None
            job.model = job.id if job.state == "done" else None
        return jobs

    def enqueue(self, caller: Caller, kind: Kind, input: bytes) -> str:
        """One who asks again while their job has not ended is given that job."""
        with self._database.transaction() as db:
            db.execute("BEGIN IMMEDIATE")
            query = f"SELECT id FROM jobs WHERE driver = ? AND kind = ? AND {_OPEN}"
            row = db.execute(query, (caller.driver, kind)).fetchone()
            return str(row["id"]) if row else _enqueue(db, caller, kind, input)

    def cancel(self, job: str, caller: Caller) -> None:
        with self._database.transaction() as db:
            query = "SELECT 1 FROM jobs WHERE id = ? AND (driver = ? OR ?)"
            if not db.execute(query, (job, caller.driver, caller.operator)).fetchone():
                raise Refused("not_found", "you have no such job")
            _drop_job(db, job)

    def claim(self, *, coaching: bool) -> Job | None:
        with self._database.transaction() as db:
            row = db.execute(
                "UPDATE jobs SET state = 'running', attempts = attempts + 1 WHERE id = (SELECT id "
                f"FROM jobs WHERE state = 'queued' AND (? OR kind != 'coached') {_IN_TURN}) "
                "RETURNING id, kind, caller, input",
                (coaching,),
            ).fetchone()
        return _job(row) if row else None

    def finish(self, job: str, product: Product) -> None:
        """Nothing is kept of a job that has been cancelled meanwhile."""
        with self._database.transaction() as db:
            row = db.execute(
                f"UPDATE jobs SET state = 'done', input = x'' WHERE id = ? AND {_OPEN} "
                "RETURNING id, kind, caller, input",
                (job,),
            ).fetchone()
            if row is None:
                return
            if product.content:
                ended = _job(row)
                (number,) = db.execute(
                    "INSERT INTO numbers VALUES (?, 1) ON CONFLICT DO UPDATE "
                    "SET latest = latest + 1 RETURNING latest",
                    (ended.caller.driver,),
                ).fetchone()
                _add_model(db, ended, f"{ended.kind} {number}", product.content, product.about)
            values = product.report.score.model_dump_json(), product.report.model_dump_json(), job
            db.execute("UPDATE models SET score = ?, report = ? WHERE id = ?", values)

    def fail(self, job: str, problem: str) -> None:
        with self._database.transaction() as db:
            _fail(db, job, problem)

    def take_up(self, jobs: list[str] | None = None, *, blameless: bool = False) -> None:
        """Those that were running when their process ended go back into the queue, once."""
        with self._database.transaction() as db:
            query = "SELECT id, attempts FROM jobs WHERE state = 'running'"
            for job, attempts in db.execute(query).fetchall():
                if jobs is not None and job not in jobs:
                    continue
                if attempts >= MAX_ATTEMPTS and not blameless:
                    _fail(db, job, "the garage stopped twice while it worked on this")
                    continue
                db.execute("DELETE FROM replays WHERE model = ?", (job,))
                query = "UPDATE jobs SET state = 'queued', attempts = attempts - ? WHERE id = ?"
                db.execute(query, (blameless, job))

    def add_replay(self, job: str, replay: str, content: bytes) -> None:
        with self._database.transaction() as db:
            query = "INSERT INTO replays SELECT ?, id, driver, ? FROM jobs WHERE id = ?"
            db.execute(query, (replay, content, job))

    def replay(self, replay: str) -> bytes:
        with self._database.transaction() as db:
            row = db.execute("SELECT content FROM replays WHERE id = ?", (replay,)).fetchone()
        if row is None:
            raise Refused("not_found", "no such replay; its model may have been deleted")
        return bytes(row["content"])


def _job(row: sqlite3.Row) -> Job:
    return Job(row["id"], row["kind"], Caller.model_validate_json(row["caller"]), row["input"])


def _owned(db: sqlite3.Connection, model: str, caller: Caller | None) -> sqlite3.Row:
    row: sqlite3.Row | None = db.execute("SELECT * FROM models WHERE id = ?", (model,)).fetchone()
    if row is None:
        raise Refused("not_found", "no such model; it may have been deleted")
    if caller is not None and not caller.operator and caller.driver != row["driver"]:
        raise Refused("forbidden", "that model is someone else's")
    return row


def _enqueue(db: sqlite3.Connection, caller: Caller, kind: Kind, input: bytes) -> str:
    making = f"SELECT driver, 1 FROM jobs WHERE {_OPEN} AND kind != 'uploaded'"
    sizes = "SELECT driver, (length(content) + coalesce(length(report), 0)) / 1e6 AS n FROM models "
    sizes += "UNION ALL SELECT driver, length(content) / 1e6 FROM replays "
    sizes += "UNION ALL SELECT driver, length(input) / 1e6 FROM jobs"
    for what, limit, more, rows in (
        ("models", MODELS, 1, f"SELECT driver, 1 AS n FROM models UNION ALL {making}"),
        ("MB", MEGABYTES, len(input) / 1e6, sizes),
    ):
        query = f"SELECT total(n * (driver = ?)), total(n) FROM ({rows})"
        own, total = db.execute(query, (caller.driver,)).fetchone()
        if own + more > limit.each:
            raise Refused("too_many", f"a driver may keep {limit.each} {what}; delete a model")
        if total + more > limit.total:
            raise Refused("server_full", f"the garage is full: it keeps {limit.total} {what}")
    if db.execute(f"SELECT count(*) FROM jobs WHERE {_OPEN}").fetchone()[0] >= MAX_JOBS:
        raise Refused("server_full", f"the garage has {MAX_JOBS} jobs already; try again later")

    query = f"DELETE FROM jobs WHERE NOT {_OPEN} AND (driver = ? OR made_at < ?)"
    db.execute(query, (caller.driver, time.time() - 24 * 3600))
    job = secrets.token_hex(8)
    values = job, caller.driver, kind, time.time(), caller.model_dump_json(), input
    db.execute("INSERT INTO jobs VALUES (?, ?, ?, 'queued', 0, NULL, ?, ?, ?)", values)
    return job


def _add_model(db: sqlite3.Connection, job: Job, name: str, content: bytes, about: str) -> None:
    caller = job.caller
    names = caller.name, name, _free_label(db, caller.name, name, job.id)
    facts = job.kind, about, time.time(), caller.setting.model_dump_json()
    db.execute(
        "INSERT INTO models VALUES (?, ?, ?, ?, ?, ?, ?, ?, 0, ?, NULL, NULL, ?)",
        (job.id, caller.driver, *names, *facts, content),
    )


def _free_label(db: sqlite3.Connection, owner: str, name: str, model: str) -> str:
    taken = {label for (label,) in db.execute("SELECT label FROM models WHERE id != ?", (model,))}
    labels = (f"{owner}{f' {n}' * (n > 1)}: {name}" for n in range(1, len(taken) + 2))
    return next(label for label in labels if label not in taken)


def _fail(db: sqlite3.Connection, job: str, problem: str) -> None:
    query = f"UPDATE jobs SET state = 'failed', problem = ?, input = x'' WHERE id = ? AND {_OPEN}"
    if db.execute(query, (problem, job)).rowcount:
        db.execute("DELETE FROM replays WHERE model = ?", (job,))


def _drop_job(db: sqlite3.Connection, job: str) -> None:
    db.execute("DELETE FROM jobs WHERE id = ?", (job,))
    db.execute(
        "DELETE FROM replays WHERE model = ? AND model NOT IN (SELECT id FROM models)", (job,)
    )
