import contextlib
import math
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from hotlap.callables import callable_driver
from hotlap.errors import HotlapError
from hotlap.files.replay import Replay
from hotlap.race.plan import Entry, RacePlan
from hotlap.race.rollout import run_offline
from hotlap.setting import DEFAULT_SETTING, Car, Setting
from hotlap_server.results.boards import BOARD_PLACES, boards_of
from hotlap_server.results.store import Driver, Participant, Results, course_of
from support.courses import ring
from support.processes import wait_for
from support.races import RULES, cruise
from support.server import OPERATOR, bearer, served
from support.services import scripted_services, sound

CRUISE = callable_driver(cruise, "cruise")


def replay_of(*cars, **conditions):
    """Each car is (driver, name, budget or None for a person, other fields of its entry)."""
    entries = tuple(Entry(name=name, budget_ms=ms, **more) for _, name, ms, more in cars)
    race = run_offline(RacePlan(ring(), entries, **conditions), [car[0] for car in cars])
    return Replay.of(race, race.result())


@pytest.fixture
def results(tmp_path):
    return Results(tmp_path / "results.sqlite", keep_mb=10)


def boards(results):
    return {
        (board.budget_ms, board.lockstep): [lap.name for lap in board.laps]
        for board in results.boards(ring(), DEFAULT_SETTING)
    }


def test_laps_rank_only_with_their_like_and_once_for_each_driver(results):
    sha = {"model_sha256": "a" * 64}
    field = [(CRUISE, "me'; --", None, {}), (RULES, "one", 10, sha), (RULES, "slow", 50, {})]
    results.store("1", replay_of(*field), lockstep=False)
    results.store("2", replay_of((RULES, "renamed", 10, sha)), lockstep=False)
    results.store("3", replay_of((RULES, "unjudged", 10, {})), lockstep=True)
    results.store("4", replay_of((RULES, "helped", 10, {"corrected": True})), lockstep=False)
    grippy = Setting(car=Car(grip_mps2=30))
    results.store("5", replay_of((CRUISE, "grippy", 10, {}), setting=grippy), lockstep=False)
    assert boards(results) == {
        (10, False): ["one", "me'; --"],
        (50, False): ["slow"],
        (10, True): ["unjudged"],
    }
    assert [race.id for race in results.history(3, before=1e12)] == ["5", "4", "3"]


def test_the_tally_counts_people_against_policies_by_pace(results):
    easy = {"throttle_cap": 0.45}
    results.store("1", replay_of((RULES, "me", None, {}), (CRUISE, "a", 10, easy)), lockstep=False)
    results.store("2", replay_of((CRUISE, "me", None, {}), (RULES, "a", 10, {})), lockstep=False)
    results.store("3", replay_of((CRUISE, "b", 10, {}), (RULES, "a", 10, {})), lockstep=False)
    assert [(t.humans, t.models) for t in results.tally()] == [(1, 0), (0, 0), (0, 1)]
    results.delete("1")
    assert [(t.humans, t.models) for t in results.tally()] == [(0, 0), (0, 0), (0, 1)]


def test_a_drivers_laps_are_theirs_by_key_and_always_on_their_board(results):
    quick, slow = (replay_of((driver, "same", None, {})) for driver in (RULES, CRUISE))
    for number in range(BOARD_PLACES + 2):
        people = {0: Participant(Driver(str(number), f"name {number}"), [(0, 30)])}
        results.store(str(number), quick if number else slow, lockstep=False, people=people)
    results.store("models", replay_of((CRUISE, "a", 50, {})), lockstep=False)
    board = results.boards(ring(), DEFAULT_SETTING, "0")[0]
    assert [(lap.place, lap.name) for lap in board.laps if lap.mine] == [(12, "name 0")]
    assert len(board.laps) == BOARD_PLACES + 1
    counts = [len(list(results.history(99, math.inf, w, "0"))) for w in ("mine", "people", "all")]
    assert counts == [1, 12, 13]
    assert [results.race("0", driver).cars[0].recorded_s for driver in "01"] == [0.5, 0]


def test_a_race_that_is_stored_again_counts_once(results):
    won = replay_of((RULES, "me", None, {}), (CRUISE, "a", 10, {}))
    for _ in range(2):
        results.store("1", won, lockstep=False)
    assert (
        sum(row.humans for row in results.tally()) == len(list(results.history(9, math.inf))) == 1
    )


def test_disk_use_is_bounded_and_records_keep_their_replays(tmp_path):
    results = Results(tmp_path / "results.sqlite", keep_mb=0.2)
    results.store("record", replay_of((RULES, "a", 10, {})), lockstep=False)
    slower = replay_of((CRUISE, "a", 10, {}), (CRUISE, "me", None, {}), time_limit_s=12)
    for race in range(60):
        results.store(str(race), slower, lockstep=False)
    kept = [race.id for race in results.history(100, before=1e12)]
    assert kept[0] == "59" and kept[-1] == "record" and len(kept) < 30
    assert (tmp_path / "results.sqlite").stat().st_size < 0.2e6 + 3 * len(slower.pack())
    assert results.replay("record").verify()


def test_a_newer_schema_is_refused(tmp_path):
    with sqlite3.connect(tmp_path / "newer.sqlite") as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(HotlapError, match="from a newer Hotlap"):
        Results(tmp_path / "newer.sqlite", 1)


def filled(path, races=30):
    results = Results(path, keep_mb=10)
    replay = replay_of((RULES, "me", None, {}), (CRUISE, "a", 10, {}))
    for race in range(races):
        results.store(str(race), replay, lockstep=False)
    return replay


def test_whichever_page_is_damaged_the_file_is_kept_and_storing_goes_on(tmp_path, caplog):
    replay = filled(tmp_path / "whole.sqlite")
    whole, saved = (tmp_path / "whole.sqlite").read_bytes(), []
    pages = len(whole) // 4096
    damages = [
        whole[: 4096 * page] + b"\xff" * 4096 + whole[4096 * (page + 1) :]
        for page in [*range(24), pages // 2, pages - 1]
    ]
    for number, content in enumerate([*damages, whole[: len(whole) // 2], b"my notes"]):
        path = tmp_path / str(number) / "results.sqlite"
        path.parent.mkdir()
        path.write_bytes(content)
        results = Results(path, keep_mb=10)
        results.store("new", replay, lockstep=False)
        races = [race.id for race in results.history(99, math.inf)]
        assert races[0] == "new" and results.replay("new").verify()
        assert boards(results) == {(10, False): ["me", "a"]}
        for kept in path.parent.glob("*.damaged-*"):
            assert len(kept.read_bytes()) >= len(content) and str(kept) in caplog.text
            saved.append(len(races) - 1)
    assert len(saved) > 15 and np.median(saved) == 30
    assert kept.read_bytes() == b"my notes"


def test_threads_that_meet_damage_together_mend_it_once_and_lose_no_race(tmp_path):
    replay, path = filled(tmp_path / "results.sqlite"), tmp_path / "results.sqlite"
    results = Results(path)
    with contextlib.closing(sqlite3.connect(path)) as db:
        (page,) = db.execute(
            "SELECT rootpage FROM sqlite_master WHERE name = 'races_by_time'"
        ).fetchone()
    with path.open("r+b") as file:
        file.seek(4096 * (page - 1))
        file.write(bytes(4096))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda race: results.store(race, replay, lockstep=False), "abcdefgh"))
    assert len(list(results.history(99, math.inf))) == results.tally()[2].humans == 38
    assert len(list(tmp_path.glob("*.damaged-*"))) == 1


def test_a_lower_limit_frees_the_disk_at_once_and_no_limit_changes_nothing(tmp_path):
    replay, path = filled(tmp_path / "results.sqlite", 100), tmp_path / "results.sqlite"
    size = path.stat().st_size
    assert len(list(Results(path).history(999, math.inf))) == 100
    kept = [race.id for race in Results(path, size / 3e6).history(999, math.inf)]
    assert path.stat().st_size <= size / 3 and (kept[0], kept[-1]) == ("99", "0")
    results = Results(path)
    for race in range(40):
        results.store(f"later {race}", replay, lockstep=False)
    assert path.stat().st_size < size / 2


def test_when_a_best_lap_is_deleted_the_next_best_takes_its_place(results):
    for race, driver in ("slow", CRUISE), ("quick", RULES), ("as quick", RULES):
        results.store(race, replay_of((driver, "a", 10, {})), lockstep=False)
    for race in "quick", "as quick", "slow":
        (board,) = results.boards(ring(), DEFAULT_SETTING)
        assert [lap.race for lap in board.laps] == [race]
        results.delete(race)
    assert boards(results) == {}


def test_reading_a_board_takes_no_more_steps_after_many_races(tmp_path):
    def steps(races):
        filled(path := tmp_path / f"{races}.sqlite", races)
        with contextlib.closing(sqlite3.connect(path)) as db:
            db.row_factory, counted = sqlite3.Row, []
            db.set_progress_handler(lambda: counted.append(1), 1)
            assert boards_of(db, "ring", course_of(ring(), DEFAULT_SETTING), "me")
        return len(counted)

    assert steps(2) == steps(40)


def test_neither_kill_nor_sigterm_loses_a_race_and_only_the_operator_deletes(tmp_path):
    with scripted_services({"": sound}) as url:
        with served(tmp_path, {"bot": url}) as server:
            killed = server.create("bot", lockstep=True, laps=1, budget_ms=100)
            wait_for(lambda: server.info(killed)["phase"] == "finished")
            server.command.process.kill()
        with served(tmp_path, {"bot": url}) as server:
            stopped = server.create("bot", laps=100)
            with server.watch(stopped) as viewer:
                viewer.until("frame", lambda frame: frame["tick"] > 5)
                server.command.process.terminate()
                assert server.command.process.wait(30) == 0
    with served(tmp_path, {}) as server:
        stored = [race["id"] for race in server.http.get("/api/results").json()]
        assert stored == [stopped["race"], killed["race"]]
        url = f"/api/results/{killed['race']}"
        assert server.http.delete(url, headers=bearer(killed["token"])).status_code == 403
        assert server.http.delete(url, headers=bearer(OPERATOR)).status_code == 204
        assert server.http.get(f"{url}/replay").status_code == 404


def test_results_of_schema_1_keep_their_history_laps_and_replays(tmp_path):
    stored = Path(__file__).parent / "stored" / "results-1.sqlite"
    results = Results(Path(shutil.copy(stored, tmp_path)), keep_mb=10)
    (race,) = results.history(10, math.inf)
    times_s = {car.name: round(car.time_s, 3) for car in race.cars}
    assert times_s == {"rules": 9.724, "td3": 8.162}
    replay = results.replay(race.id)
    assert replay.verify().startswith("143d94bad799d691") and replay.result.unverified_applied
    (board,) = results.boards(replay.log.plan.track, DEFAULT_SETTING)
    assert [lap.name for lap in board.laps] == ["td3", "rules"]


def test_people_and_their_wins_come_through_from_schema_1(tmp_path):
    path = Path(shutil.copy(Path(__file__).parent / "stored" / "results-1.sqlite", tmp_path))
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        db.execute(
            "UPDATE cars SET name = 'Ann', best_lap_s = NULL WHERE car = 0"
        )  # she corrected it
        db.execute("INSERT INTO tally VALUES ('easy', 'humans', 3)")
    with ThreadPoolExecutor() as pool:  # as when two servers meet it at once
        results, *_ = pool.map(Results, [path] * 4, [10] * 4)
    (race,) = results.history(10, math.inf, "people")
    assert [car.name for car in race.cars] == ["a model corrected by Ann", "td3"]
    assert results.tally()[0].humans == 3
