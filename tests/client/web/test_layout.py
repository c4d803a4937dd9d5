"""On a phone nothing covers anything else, and on a projector every car is on the screen."""

import itertools
from pathlib import Path

import pytest

from hotlap.files.replay import Replay
from support.browser import GAMEPAD, PHONE, RING_M
from support.courses import write_ring
from support.processes import running
from support.races import RULES, race_of

SIZES = [(320, 568), (360, 640), (390, 844), (412, 915), (768, 1024)]
SIZES += [(640, 280), (667, 320), (740, 360), (844, 390), (932, 430), (860, 600), (1024, 768)]
PARTS = "#hud :is(.panel, #recording, #tools button, #pads button, #note)"
LOOK = Path(__file__).with_name("look.js").read_text().replace("export ", "")


def faults(tab, controls, parts=PARTS):
    found = []
    for width, height in SIZES:
        tab.page.set_viewport_size({"width": width, "height": height})
        boxes, unreachable = tab.value(f"({LOOK})(stage, feed, {parts!r}, {controls!r})")
        found += [(width, height, f"{name} cannot be reached") for name in unreachable]
        for (first, a), (second, b) in itertools.combinations(boxes, 2):
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
            if min(across, down) > 0.5:
                found.append((width, height, f"{first} and {second} overlap"))
    return found


def test_on_a_phone_no_control_covers_another_or_the_car(open_tab, tmp_path):
    ring = write_ring(tmp_path, radius=RING_M, width=12)
    (tmp_path / "hotlap.toml").write_text("always_on = false\nbudget_ms = 100")
    arguments = ("rules", "--config", tmp_path / "hotlap.toml", "--track", ring, "--port", 0)
    with running("serve", *arguments, env={"HOTLAP_DATA": str(tmp_path)}) as server:
        tab = open_tab(server.url, script=GAMEPAD, **PHONE | {"device_scale_factor": 1})
        tab.page.fill("[name=laps]", "1")
        tab.page.tap("[value=invite]")
        tab.reads("#headline", "On the grid")
        assert faults(tab, "#choices button", "#card-nothing") == []
        tab.choose("Ready")
        tab.choose("Race alone")
        tab.until("feed.frame.tick > 0")
        tab.page.tap("[data-command=record]")
        tab.until("car.recorded_ticks > 10")
        tab.keyboard.down("ArrowDown")
        driving = "#tools button, #pads button, #recording button"
        assert faults(tab, driving) == []
        tab.keyboard.press("t")
        assert faults(tab, driving) == []
        tab.keyboard.press("t")
        tab.keyboard.up("ArrowDown")

        watch = "stage.cards.shown ? seen(card.inert) : requestAnimationFrame(look)"
        deaf = tab.value(f"new Promise((seen) => (function look() {{ {watch} }})())")
        assert deaf and tab.until("!document.getElementById('card').inert")
        assert faults(tab, "#choices button", "#card-nothing") == []
        tab.choose("Replay")
        tab.page.tap("#play:has-text('Pause')")
        assert faults(tab, "#tools button, #replay-bar :is(button, a, select, input)") == []
        tab.page.set_viewport_size({"width": 320, "height": 568})
        assert tab.page.is_visible("#replay-file")


@pytest.mark.parametrize("size", [(1280, 720), (1024, 768)])
def test_a_projector_shows_64_cars_and_follows_a_fight(open_tab, tmp_path, size):
    race = race_of(*[RULES] * 64, budgets_ms=range(10, 330, 5), time_limit_s=8)
    Replay.of(race, race.result()).save(tmp_path / "race.npz")
    with running("replay", tmp_path / "race.npz", "--headless") as server:
        tab = open_tab(server.url, viewport=dict(zip(("width", "height"), size, strict=True)))
        tab.until("feed?.timeline && feed.ready")
        tab.value("visit.seek(420, 0)")
        tab.until("feed.frame.tick === 420")
        rows = tab.page.locator("#standings tbody tr").evaluate_all("""(rows) => rows.map((row) => {
            const { left, right, top, bottom } = row.getBoundingClientRect();
            const shown = document.elementFromPoint(left + 9, (top + bottom) / 2);
            return right < innerWidth / 2 && row.contains(shown);
        })""")
        assert rows == [True] * 64
        cars, followed = tab.value("[feed.frame.cars, visit.followed]")
        leads = [car["distance_m"] - cars[followed]["distance_m"] for car in cars]
        assert sorted(lead for lead in leads if lead >= 0)[1] < 1
        tab.keyboard.press("n")
        assert tab.value("[visit.followed, visit.director]") == [(followed + 1) % 64, None]
