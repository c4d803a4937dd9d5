"""Finished races and their replays, in one SQLite file of bounded size."""

import contextlib
import hashlib
import io
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path

from hotlap.errors import HotlapError
from hotlap.files.replay import Replay, load_replay
from hotlap.latency.budget import DEFAULT_BUDGET
from hotlap.race.plan import Entry
from hotlap.race.result import RaceResult
from hotlap.setting import Setting
from hotlap.tracks.track import Track
from hotlap.wire.api import THROTTLE_CAPS, BestLap, Board, Pace, StoredCar, StoredRace, Tally
from hotlap.wire.refusal import Refused

SCHEMA_VERSION = 1
BOARD_PLACES = 10
SCHEMA = Path(__file__).with_name("results.sql")


def course_of(track: Track, setting: Setting) -> str:
    """Equal for races whose laps may be compared: the same walls and the same car."""
    walls = track.left.astype("<f8").tobytes() + track.right.astype("<f8").tobytes()
    return hashlib.sha256(walls + setting.model_dump_json().encode()).hexdigest()


def identity_of(entry: Entry) -> str:
    if entry.model_sha256:
        return f"model:{entry.model_sha256}"
    return f"{'human' if entry.is_human else 'service'}:{entry.name}"


class Results:
    """Each call opens its own connection, so any thread or process may use the file."""

    def __init__(self, path: Path, keep_mb: float) -> None:
        self._path, self._keep_bytes = path, keep_mb * 1e6
        with self._transaction() as db:
            version = db.execute("PRAGMA user_version").fetchone()[0]
            if version == 0:
                db.executescript(SCHEMA.read_text(encoding="utf-8"))
            elif version != SCHEMA_VERSION:
                raise HotlapError(f"{path}: results of a newer Hotlap (schema {version}); upgrade")

    def store(self, race: str, replay: Replay, *, lockstep: bool) -> None:
        plan, result, packed = replay.log.plan, replay.result, replay.pack()
        row = (
            race,
            time.time(),
            course_of(plan.track, plan.setting),
            plan.track.name,
            plan.setting.model_dump_json(),
            plan.contact,
            lockstep,
            *(_duel(replay) or (None, None)),
            result.model_dump_json(),
        )
        with self._transaction() as db:
            db.execute("INSERT INTO races VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            db.execute("INSERT INTO replays VALUES (?, ?)", (race, packed))
            for car, (entry, told) in enumerate(zip(plan.entries, result.cars, strict=True)):
                best = min(told.laps_s, default=None)
                ranked = best is not None and not entry.corrected
                db.execute(
                    "INSERT INTO cars VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    (
                        race,
                        car,
                        entry.name,
                        identity_of(entry),
                        entry.is_human,
                        entry.budget_ms or DEFAULT_BUDGET.ms,
                        best if ranked else None,
                        told.laps_s.index(best) if best else None,
                    ),
                )
            self._make_room(db, race)

    def history(self, limit: int, before: float) -> Iterator[StoredRace]:
        """Reads the file at once, and parses each race when it is asked for."""
        with self._transaction() as db:
            rows = db.execute(
                "SELECT id, finished_at, result FROM races WHERE finished_at < ? "
                "ORDER BY finished_at DESC LIMIT ?",
                (before, limit),
            ).fetchall()
        return (_summary(race, at, RaceResult.model_validate_json(text)) for race, at, text in rows)

    def boards(self, track: Track, setting: Setting) -> list[Board]:
        boards: dict[tuple[float, bool, bool], list[BestLap]] = {}
        with self._transaction() as db:
            for budget_ms, contact, lockstep, name, human, lap_s, race, car, lap in db.execute(
                "SELECT budget_ms, contact, lockstep, name, human, best_lap_s, race, car, best_lap "
                "FROM ranking WHERE course = ? AND place <= ? "
                "ORDER BY lockstep, contact, budget_ms, place",
                (course_of(track, setting), BOARD_PLACES),
            ):
                best = BestLap(name=name, human=human, lap_s=lap_s, race=race, car=car, lap=lap)
                boards.setdefault((budget_ms, contact, lockstep), []).append(best)
        return [
            Board(track=track.name, budget_ms=ms, contact=contact, lockstep=lockstep, laps=laps)
            for (ms, contact, lockstep), laps in boards.items()
        ]

    def tally(self) -> list[Tally]:
        with self._transaction() as db:
            wins = {(pace, side): n for pace, side, n in db.execute("SELECT * FROM tally")}
        return [
            Tally(
                pace=pace,
                humans=wins.get((pace, "humans"), 0),
                models=wins.get((pace, "models"), 0),
            )
            for pace in THROTTLE_CAPS
        ]

    def packed_replay(self, race: str) -> bytes:
        with self._transaction() as db:
            row = db.execute("SELECT content FROM replays WHERE race = ?", (race,)).fetchone()
        if row is None:
            raise Refused("not_found", "no such stored race")
        return bytes(row[0])

    def replay(self, race: str) -> Replay:
        return load_replay(Path(race), io.BytesIO(self.packed_replay(race)))

    def delete(self, race: str) -> None:
        """Strikes a race from the record: its laps, its replay, and its point in the tally."""
        with self._transaction() as db:
            db.execute(
                "UPDATE tally SET wins = wins - 1 "
                "WHERE (pace, side) = (SELECT pace, winner FROM races WHERE id = ?)",
                (race,),
            )
            if not db.execute("DELETE FROM races WHERE id = ?", (race,)).rowcount:
                raise Refused("not_found", "no such stored race")

    def _make_room(self, db: sqlite3.Connection, newest: str) -> None:
        """Forgets the oldest races that hold no place on a board. Freed pages are used again."""

        def overfull() -> bool:
            (used,) = db.execute(
                "SELECT (page_count - freelist_count) * page_size "
                "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
            ).fetchone()
            return bool(used > self._keep_bytes)

        if not overfull():
            return
        for (race,) in db.execute(
            "SELECT id FROM races WHERE id != ? "
            "AND id NOT IN (SELECT race FROM ranking WHERE place <= ?) ORDER BY finished_at",
            (newest, BOARD_PLACES),
        ).fetchall():
            db.execute("DELETE FROM races WHERE id = ?", (race,))
            if not overfull():
                return
        raise HotlapError("lap records fill all the room for results; raise keep_results_mb")

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with contextlib.closing(sqlite3.connect(self._path, timeout=30)) as db, db:
                db.execute("PRAGMA foreign_keys = ON")
                yield db
        except (sqlite3.Error, OSError) as error:
            raise Refused("unavailable", f"{self._path.name}: {error.args[-1]}") from error


def _duel(replay: Replay) -> tuple[Pace, str] | None:
    """The quickest opponent's pace and the side that won, if it was people against policies."""
    entries = replay.log.label.entries
    caps = [entry.throttle_cap for entry in entries if not entry.is_human]
    winners = {
        entry.is_human
        for entry, car in zip(entries, replay.result.cars, strict=True)
        if car.position == 1 and car.status == "finished"
    }
    if len(winners) != 1 or len(caps) in (0, len(entries)) or any(e.corrected for e in entries):
        return None
    pace = next(pace for pace, cap in THROTTLE_CAPS.items() if cap >= max(caps))
    return pace, "humans" if winners.pop() else "models"


def _summary(race: str, finished_at: float, result: RaceResult) -> StoredRace:
    cars = [
        StoredCar(
            name=car.name,
            human=car.budget_ms is None,
            position=car.position,
            status=car.status,
            time_s=car.time_s,
            best_lap_s=min(car.laps_s, default=None),
        )
        for car in result.cars
    ]
    return StoredRace(
        id=race,
        finished_at=finished_at,
        track=result.track,
        laps=result.laps,
        contact=result.contact,
        cars=cars,
    )
