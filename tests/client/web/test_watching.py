"""The page follows the race that is always on, and plays replay files."""

import numpy as np
import pytest

from hotlap.files.replay import Replay
from hotlap.race.plan import Entry, RacePlan
from hotlap.race.rollout import run_offline
from hotlap.tracks.catalog import load_track
from hotlap_policies.drivers import load_driver
from support.courses import write_ring
from support.processes import running


def test_the_lobby_shows_race_after_race_and_outlives_its_server(open_tab, tmp_path):
    write_ring(tmp_path, radius=14, width=12)
    config = tmp_path / "hotlap.toml"
    config.write_text('tracks = ["ring.csv"]\ngarage = false\nlaps = 1\nbudget_ms = 100')
    serve = ("serve", "rules", "--config", config, "--port")

    with running(*serve, 0) as server:
        tab = open_tab(server.url)
        tab.until("car?.latency_ms > 0")
        assert "/ 100 ms" in tab.reads("#standings", "rules")
        assert tab.page.is_visible("#drive")
        tab.keyboard.press("Tab")
        assert tab.value("document.activeElement.id") == "drive"

        first = tab.value("feed.id")
        watcher = open_tab(f"{server.url}/#race={first}")
        watcher.until(f"feed && feed.id !== '{first}' && feed.ready")
        tab.until(f"feed.id !== '{first}' && feed.ready")
        port = server.url.rpartition(":")[2]
    tab.reads("#offline", "cannot be reached")

    before = [each.value("feed.id") for each in (tab, watcher)]
    with running(*serve, port):
        for each in (tab, watcher):
            each.until(f"!{before}.includes(feed.id) && feed.link === 'open' && car?.distance_m")
        tab.page.wait_for_selector("#offline", state="hidden")


def test_a_replay_file_can_be_scrubbed_and_shows_what_each_car_sensed(open_tab, tmp_path):
    entries = (Entry(name="quick", budget_ms=10), Entry(name="slow", budget_ms=50))
    plan = RacePlan(load_track("eight"), entries, time_limit_s=12)
    race = run_offline(plan, [load_driver("rules")] * 2)
    replay = Replay.of(race, race.result())
    replay.save(tmp_path / "race.npz")
    states = [world.states.copy() for world in replay.log.play()]

    with running("replay", tmp_path / "race.npz", "--headless") as server:
        tab = open_tab(server.url)
        tab.reads("#race-title", "eight")
        tab.until("feed.frame.tick > 0")
        for key in "pt":
            tab.keyboard.press(key)
        tab.keyboard.press("n")
        tab.reads("#telemetry-name", "slow")
        reached = set()
        for _ in range(12):
            tab.keyboard.press("Tab")
            reached.add(tab.value("document.activeElement.id"))
        assert {"scrub", "play", "replay-speed"} <= reached
        tab.page.fill("#scrub", "400")
        tab.reads("#replay-time", "0:06.7 / 0:12.0")
        shown = tab.page.locator("#state output").all_inner_texts()
        assert np.array(shown, float) == pytest.approx(states[400][1], abs=0.0051)

        tab.keyboard.press("ArrowLeft")
        tab.until("feed.frame.tick === 100")
        tab.page.select_option("#replay-speed", "8")
        tab.reads("#play", "Again")
        assert tab.page.is_hidden("#replay-file")  # this server stores no results

        tab.keyboard.press("Escape")
        tab.reads("#drive", "practice")
        assert tab.page.is_hidden("[data-tab=boards]")
