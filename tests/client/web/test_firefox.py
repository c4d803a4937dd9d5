"""The main path in a second browser."""

import pytest

from support.browser import GAMEPAD, RING_M
from support.courses import write_ring
from support.firefox import FIREFOX, firefox
from support.processes import running


@pytest.mark.skipif(FIREFOX is None, reason="this needs Firefox on PATH")
def test_a_race_its_rematch_and_its_replay(tmp_path):
    ring = write_ring(tmp_path, radius=RING_M, width=12)
    (tmp_path / "hotlap.toml").write_text("always_on = false\ngarage = false\nbudget_ms = 100")
    arguments = ("rules", "--config", tmp_path / "hotlap.toml", "--track", ring, "--port", 0)
    with (
        running("serve", *arguments, env={"HOTLAP_DATA": str(tmp_path)}) as server,
        firefox(tmp_path) as tab,
    ):
        tab.open(server.url)
        tab.value(f"(() => {{ {GAMEPAD} }})(), $('[name=laps]').value = 1")
        tab.click("#drive")
        tab.until("visit?.seat")
        tab.key("s", "keyDown")
        tab.until("feed.frame?.tick > 0 && visit.seat.car.action[1] === 0")
        tab.key("s", "keyUp")
        tab.until("$('#headline').textContent === '2nd place'")
        race = tab.value("feed.id")
        tab.click("[name=rematch]")
        tab.until(f"feed.id !== '{race}' && feed.race?.phase === 'countdown'")

        tab.call("browsingContext.reload", **tab.tab, wait="complete")
        tab.until("feed?.seat === 1")
        tab.open(server.url)
        tab.click("#give-up")
        tab.until("$('#seated').hidden")
        tab.click("[data-tab=history]")
        tab.click(f"#history [data-key='{race}'] a")
        tab.until("feed?.timeline && stage.drawn?.followed.id === 1 && stage.drawn.followed.speed")
        assert tab.faults == []
