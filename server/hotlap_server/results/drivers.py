"""What is stored of each person: their name, and the ticks that they drove."""

import io
import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Literal

from hotlap.files.database import Database
from hotlap.files.replay import Replay, load_replay
from hotlap.race.recorder import Span
from hotlap.setting import TICK_RATE, Setting
from hotlap.wire.garage import DrivenRace, Pupil
from hotlap.wire.refusal import Refused

LISTED_RACES = 50


class Drivers:
    """`driver` is always a driver's id."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def name_of(self, driver: str) -> str | None:
        with self._database.transaction() as db:
            row = db.execute("SELECT name FROM drivers WHERE id = ?", (driver,)).fetchone()
        return str(row["name"]) if row else None

    def everyone(self) -> list[Pupil]:
        with self._database.transaction() as db:
            query = "SELECT id AS driver, name, renamed FROM drivers ORDER BY rowid DESC LIMIT 500"
            return [Pupil(**row) for row in db.execute(query)]

    def imposed_names(self) -> dict[str, str]:
        with self._database.transaction() as db:
            return dict(db.execute("SELECT id, name FROM drivers WHERE renamed").fetchall())

    def ticks(
        self, race: str, driver: str, which: Literal["spans", "driven"]
    ) -> tuple[int, list[Span]]:
        """The driver's car in that race, and the ticks that they recorded, or drove cleanly."""
        with self._database.transaction() as db:
            query = f"SELECT car, {which} FROM cars WHERE race = ? AND driver = ?"
            row = db.execute(query, (race, driver)).fetchone()
        if row is None:
            raise Refused("no_seat", "that token holds no seat in this race")
        return row["car"], [(first, end) for first, end in json.loads(row[which])]

    def amend_recording(self, race: str, driver: str, spans: list[Span]) -> None:
        with self._database.transaction() as db:
            values = json.dumps(spans), race, driver
            db.execute("UPDATE cars SET spans = ? WHERE race = ? AND driver = ?", values)

    def driven_races(self, driver: str, setting: Setting) -> list[DrivenRace]:
        """The newest first."""
        with self._database.transaction() as db:
            rows = db.execute(
                "SELECT race, track, finished_at, NOT human AS corrected, driven "
                "FROM cars JOIN races ON id = race WHERE driver = ? AND setting = ? "
                "AND driven != '[]' ORDER BY finished_at DESC LIMIT ?",
                (driver, setting.model_dump_json(), LISTED_RACES),
            ).fetchall()
        ticks = [sum(end - first for first, end in json.loads(row["driven"])) for row in rows]
        pairs = zip(rows, ticks, strict=True)
        return [DrivenRace(**row, seconds=count / TICK_RATE, used=False) for row, count in pairs]

    def rename(self, driver: str, name: str) -> None:
        """For good, and in all that is stored."""
        with self._database.transaction() as db:
            db.execute("INSERT OR REPLACE INTO drivers VALUES (?, ?, 1)", (driver, name))
            query = "SELECT race, car, human FROM cars WHERE driver = ?"
            cars = db.execute(query, (driver,)).fetchall()
        for race, car, human in cars:
            self._rename_car(race, car, name if human else f"a model corrected by {name}")

    def relabel(self, labels: Mapping[str, str]) -> None:
        """Models of the garage, in all that is stored. A pace or a number may follow a label."""
        for old, new in labels.items():
            with self._database.transaction() as db:
                cars = db.execute(
                    "SELECT race, car, name FROM cars "
                    "WHERE NOT human AND instr(name || ' ', ?) = 1",
                    (f"{old} ",),
                ).fetchall()
            for race, car, name in cars:
                self._rename_car(race, car, new + name.removeprefix(old))

    def _rename_car(self, race: str, car: int, name: str) -> None:
        with self._database.transaction() as db:
            row = db.execute("SELECT content FROM replays WHERE race = ?", (race,)).fetchone()
            if row is None:
                return
            replay = _renamed(load_replay(Path(race), io.BytesIO(row["content"])), car, name)
            db.execute("UPDATE replays SET content = ? WHERE race = ?", (replay.pack(), race))
            result = replay.result.model_dump_json()
            db.execute("UPDATE races SET result = ? WHERE id = ?", (result, race))
            db.execute("UPDATE cars SET name = ? WHERE race = ? AND car = ?", (name, race, car))


def _renamed(replay: Replay, car: int, name: str) -> Replay:
    """Names are no part of the hash, so it still verifies."""
    entries = list(replay.log.label.entries)
    entries[car], replay.result.cars[car].name = (
        entries[car].model_copy(update={"name": name}),
        name,
    )
    label = replay.log.label.model_copy(update={"entries": tuple(entries)})
    return replace(replay, log=replace(replay.log, label=label))
