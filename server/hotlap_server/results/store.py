"""Races, their replays and who drove them, in one SQLite file of bounded size."""

import hashlib
import io
import json
import math
import sqlite3
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hotlap.errors import HotlapError
from hotlap.files.database import Database
from hotlap.files.replay import Replay, load_replay
from hotlap.latency.budget import DEFAULT_BUDGET
from hotlap.race.plan import Entry
from hotlap.race.recorder import Span
from hotlap.race.result import RaceResult
from hotlap.setting import TICK_RATE, Setting
from hotlap.tracks.track import Track
from hotlap.wire.api import THROTTLE_CAPS, Board, StoredCar, StoredRace, Tally, Whose
from hotlap.wire.refusal import Refused
from hotlap_server.results.boards import boards_of
from hotlap_server.results.drivers import Drivers
from hotlap_server.results.duel import duel_of
from hotlap_server.results.room import make_room, set_limit

_WHOSE: dict[Whose, str] = {
    "all": "1",
    "people": "people",
    "mine": "id IN (SELECT race FROM cars WHERE driver = :driver)",
}
_RACES = """
    SELECT id, finished_at, result, ended_because, (
        SELECT json_group_object(car, json_array(name, driver = :driver, json(spans)))
        FROM cars WHERE race = races.id
    ) AS cars
    FROM races WHERE {} AND finished_at < :before ORDER BY finished_at DESC LIMIT :limit
"""


@dataclass(frozen=True)
class Driver:
    """A person, as the server knows them."""

    id: str  # the hash of their key
    name: str
    lasting: bool = True  # else the server made their key up, and their laps rank by their name


@dataclass(frozen=True)
class Participant:
    driver: Driver
    spans: list[Span]  # that they recorded
    driven: list[Span] = field(default_factory=list)  # that a clone can learn from


def course_of(track: Track, setting: Setting) -> str:
    """Equal for races whose laps may be compared: the same walls and the same car."""
    walls = track.left.astype("<f8").tobytes() + track.right.astype("<f8").tobytes()
    return hashlib.sha256(walls + setting.model_dump_json().encode()).hexdigest()


def identity_of(entry: Entry, participant: Participant | None) -> str:
    if entry.model_sha256:
        return f"model:{entry.model_sha256}"
    if entry.is_human and participant and participant.driver.lasting:
        return f"driver:{participant.driver.id}"
    return f"{'human' if entry.is_human else 'service'}:{entry.name}"


class Results:
    """Any thread or process may use it. `driver` is always a driver's id."""

    def __init__(self, path: Path, keep_mb: float | None = None) -> None:
        """Without `keep_mb`, the file's limit stays as it is."""
        self._database = Database(path, Path(__file__).with_name("migrations"))
        self._database.run(lambda db: set_limit(db, keep_mb))
        self.drivers = Drivers(self._database)

    def store(
        self,
        race: str,
        replay: Replay,
        *,
        lockstep: bool,
        people: Mapping[int, Participant] = {},
        ended_because: str | None = None,
    ) -> None:
        """It takes the place of what was stored of that race earlier. `people` are by car."""
        plan, result, packed = replay.log.plan, replay.result, replay.pack()
        row = (
            race,
            time.time(),
            course_of(plan.track, plan.setting),
            plan.track.name,
            plan.setting.model_dump_json(),
            plan.contact,
            lockstep,
            *(duel_of(replay) or (None, None)),
            result.model_dump_json(),
            ended_because,
            any(entry.is_human or entry.corrected for entry in plan.entries),
        )

        def write(db: sqlite3.Connection) -> None:
            _strike(db, race)
            db.execute("INSERT INTO races VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
            db.execute("INSERT INTO replays VALUES (?, ?)", (race, packed))
            for car, (entry, told) in enumerate(zip(plan.entries, result.cars, strict=True)):
                best, person = min(told.laps_s, default=None), people.get(car)
                db.execute(
                    "INSERT INTO cars VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                    (
                        race,
                        car,
                        entry.name,
                        identity_of(entry, person),
                        entry.is_human,
                        entry.budget_ms or DEFAULT_BUDGET.ms,
                        None if entry.corrected else best,
                        told.laps_s.index(best) if best else None,
                        person and person.driver.id,
                        person and json.dumps(person.spans),
                        person and json.dumps(person.driven),
                    ),
                )
            drivers = [(person.driver.id, person.driver.name) for person in people.values()]
            db.executemany(
                "INSERT INTO drivers (id, name) VALUES (?, ?) "
                "ON CONFLICT DO UPDATE SET name = excluded.name WHERE NOT renamed",
                drivers,
            )
            if not make_room(db, race):
                raise HotlapError(
                    "lap records fill all the room for results; raise keep_results_mb"
                )

        self._database.run(write)

    def history(
        self, limit: int, before: float, whose: Whose = "all", driver: str | None = None
    ) -> Iterator[StoredRace]:
        """Reads the file at once, and parses each race when it is asked for."""
        values = {"limit": limit, "before": before, "driver": driver}
        query = _RACES.format(_WHOSE[whose])
        return map(_summary, self._database.run(lambda db: db.execute(query, values).fetchall()))

    def race(self, race: str, driver: str | None = None) -> StoredRace:
        values = {"race": race, "limit": 1, "before": math.inf, "driver": driver}
        with self._database.transaction() as db:
            return _summary(_found(db.execute(_RACES.format("id = :race"), values).fetchone()))

    def boards(self, track: Track, setting: Setting, driver: str | None = None) -> list[Board]:
        course = course_of(track, setting)
        return self._database.run(lambda db: boards_of(db, track.name, course, driver))

    def tally(self) -> list[Tally]:
        with self._database.transaction() as db:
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
        with self._database.transaction() as db:
            row = db.execute("SELECT content FROM replays WHERE race = ?", (race,)).fetchone()
        return bytes(_found(row)["content"])

    def replay(self, race: str) -> Replay:
        return load_replay(Path(race), io.BytesIO(self.packed_replay(race)))

    def delete(self, race: str) -> None:
        with self._database.transaction() as db:
            if not _strike(db, race):
                raise Refused("not_found", "no such stored race")


def _strike(db: sqlite3.Connection, race: str) -> bool:
    """Takes a race from the record, if it is there: laps, replay, and its point in the tally."""
    db.execute(
        "UPDATE tally SET wins = wins - 1 "
        "WHERE (pace, side) = (SELECT pace, winner FROM races WHERE id = ?)",
        (race,),
    )
    return bool(db.execute("DELETE FROM races WHERE id = ?", (race,)).rowcount)


def _found(row: sqlite3.Row | None) -> sqlite3.Row:
    if row is None:
        raise Refused("not_found", "no such stored race")
    return row


def _summary(row: sqlite3.Row) -> StoredRace:
    result, seats, cars = RaceResult.model_validate_json(row["result"]), json.loads(row["cars"]), []
    for index, car in enumerate(result.cars):
        name, mine, spans = seats[str(index)]
        cars.append(
            StoredCar(
                name=name,
                human=car.budget_ms is None,
                position=car.position,
                status=car.status,
                time_s=car.time_s,
                best_lap_s=min(car.laps_s, default=None),
                laps_s=car.laps_s,
                mine=bool(mine),
                recorded_s=sum(end - first for first, end in spans) / TICK_RATE if mine else 0,
            )
        )
    return StoredRace(
        id=row["id"],
        finished_at=row["finished_at"],
        track=result.track,
        laps=result.laps,
        contact=result.contact,
        cars=cars,
        ended_because=row["ended_because"],
    )
