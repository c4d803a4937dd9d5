"""Stored races for a garage to learn from, and the calls that a driver makes to it."""

import secrets

from hotlap.files.replay import Replay
from hotlap.race.plan import MAX_LAPS, Entry, RacePlan
from hotlap.race.rollout import race_rollout
from hotlap.race.rules import Race
from hotlap.setting import DEFAULT_SETTING
from hotlap.tracks.catalog import load_track
from hotlap_policies.drivers.keyboard import USUAL_STYLE, keyboard_driver
from hotlap_server.admission.tokens import driver_id
from hotlap_server.match.seats import Person
from hotlap_server.results.store import Driver, Results
from support.processes import wait_for
from support.server import bearer


def scripted_race(seconds, track="chicane", seed=0, style=USUAL_STYLE):
    """The scripted `keyboard` driver in a person's seat. Returns what stores it for a key."""
    entry = Entry(name="scripted", budget_ms=None)
    race = Race(RacePlan(load_track(track), (entry,), MAX_LAPS, seed, seconds))
    person = Person(Driver("", ""))
    for _ in race_rollout(race, [keyboard_driver(DEFAULT_SETTING, style)]):
        if race.tick:
            person.driving.note(race, 0)
    replay = Replay.of(race, race.result())

    def store(folder, key, name="scripted"):
        person.driver, stored = Driver(driver_id(key), name), secrets.token_hex(6)
        results = Results(folder / "results.sqlite", keep_mb=500)
        results.store(stored, replay, lockstep=False, people={0: person.so_far()})
        return stored

    return store


class Owner:
    def __init__(self, server, key=None, name="Ann"):
        self.server, self.key, self.name = server, key or secrets.token_hex(16), name

    def call(self, method, path="", params=None, **request):
        params = {"driver": self.name} | (params or {})
        url, headers = f"/api/garage{path}", bearer(self.key)
        return self.server.http.request(method, url, headers=headers, params=params, **request)

    def overview(self):
        response = self.call("GET")
        return response.json() if response.is_success else {"models": [], "jobs": []}

    def upload(self, content, name="mine", file="mine.npz"):
        return self.call("POST", "/models", {"name": name, "file": file}, content=content)

    def job(self, job):
        return next((one for one in self.overview()["jobs"] if one["id"] == job), {})

    def until(self, job, *states):
        return wait_for(lambda: (found := self.job(job)).get("state") in states and found)
