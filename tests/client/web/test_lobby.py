"""The lobby's lists, and races of models that a visitor starts."""

import pytest

from support.server import served
from support.services import scripted_services, sound


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with (
        scripted_services({"": sound}) as url,
        served(tmp_path_factory.mktemp("lobby"), {"bot": url}) as server,
    ):
        yield server


def test_lists_keep_their_focus_and_repeat_no_row(server, open_tab):
    for _ in range(45):
        server.race("bot", lockstep=True, time_limit_s=0.05)
    tab = open_tab(server.url)
    rows = tab.page.locator("#history li")
    tab.page.click("[data-tab=history]")
    tab.page.dblclick("#older")
    rows.nth(39).wait_for()
    rows.nth(30).locator("a").focus()
    where = "[document.activeElement.href, document.activeElement.getBoundingClientRect().top]"
    before = tab.value(where)

    newest = server.create("bot", lockstep=True, laps=2)
    tab.reads(f"#history [data-key='{newest['race']}']", "laps 0:")
    assert tab.value(where) == pytest.approx(before, abs=1)
    keys = rows.evaluate_all("rows => rows.map((row) => row.dataset.key)")
    assert len(keys) == len(set(keys)) > 40
    tab.page.check("[name=whose][value=people]")
    tab.page.wait_for_selector("#no-history")


def test_a_best_lap_is_replayed_from_its_own_car_and_lap(server, open_tab):
    replay = server.race(
        {"name": "bot", "budget_ms": 20}, {"name": "bot", "budget_ms": 50}, lockstep=True
    )
    tab = open_tab(server.url)
    tab.page.click("[data-tab=boards]")
    tab.page.click(".board:has-text('50 ms') a")
    tab.until("feed.timeline && car?.lap === 1")
    tab.page.click("#race-ghost")
    assert tab.until("visit.seat?.ghost?.lap_s") == replay.result.cars[1].laps_s[1]


def test_models_are_watched_under_budgets_of_their_own_stopped_and_run_again(server, open_tab):
    tab = open_tab(server.url)
    tab.page.click("#exhibition summary")
    tab.page.select_option("#exhibition-field li:first-child [aria-label=Budget]", "50")
    tab.page.click("#watch-models")
    assert "bot @50 ms" in tab.reads("#standings", "bot 2 @100 ms")
    first = tab.until("feed.frame.tick > 0 && feed.id")
    tab.page.click("[data-command=stop]")
    tab.reads("#card-detail", "its host ended it")
    tab.choose("Run again")
    second = tab.until(f"feed.id !== '{first}' && feed.frame?.tick > 0 && feed.id")
    tab.keyboard.press("Escape")
    assert server.replay({"race": second}).result.cars[1].budget_ms == 100
