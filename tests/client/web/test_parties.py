"""Two people, each with a browser of their own, and servers that stop."""

import signal

import pytest

from hotlap.files.demo import load_demo
from support.browser import GAMEPAD, RING_M
from support.courses import write_ring
from support.processes import running


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parties")
    write_ring(folder, radius=RING_M, width=12)
    config = folder / "hotlap.toml"
    config.write_text(
        'tracks = ["ring.csv", "oval"]\nalways_on = false\ngarage = false\nbudget_ms = 100'
    )
    env = {"HOTLAP_DATA": str(folder)}
    return lambda port=0: running("serve", "rules", "--config", config, "--port", port, env=env)


def states(tab):
    return tab.value("feed?.update?.party.members.map(({ name, state }) => name + ' ' + state)")


def test_a_party_waits_for_its_members_and_stays_together(serve, open_tab):
    with serve() as server:
        ann = open_tab(server.url, script=GAMEPAD)
        ann.page.fill("#name", "Ann")
        ann.page.fill("[name=laps]", "1")
        ann.page.click("[value=invite]")
        ann.page.dblclick("[name=ready]", delay=150)
        ann.reads("#card-note", "Waiting for someone to join")
        link = ann.page.input_value("#invite-link")

        bo = open_tab(link, script=GAMEPAD)
        bo.page.fill("#join-name", "Bo")
        bo.choose("Join the race")
        ann.reads("#card-note", "Waiting for Bo (not ready)")
        bo.choose("Leave the party")
        ann.reads("#toasts", "Bo has left")
        ann.reads("#choices", "Race alone")
        bo.page.goto(link)
        bo.choose("Join the race")
        bo.choose("Ready")
        bo.keyboard.down("ArrowDown")
        ann.until("feed.frame.tick > 0")
        assert ann.value("feed.race.cars.map(({ name }) => name)") == ["rules (easy)", "Ann", "Bo"]
        ann.keyboard.press("Escape")
        ann.choose("Stay")

        # Ann is done while Bo still drives, and waits for him in the next race that she has set.
        ann.choose("Change the race")
        ann.page.check("#editor [name=track][value=oval]")
        ann.page.click("#editor .primary")
        ann.choose("Ready")
        ann.reads("#card-note", "Waiting for Bo (racing)")
        bo.keyboard.up("ArrowDown")
        assert "Waiting for you: Ann" in bo.reads("#card-note", "Next: 1 lap of oval")

        late = open_tab(link)
        late.page.wait_for_selector("#join")
        assert late.value("feed.race.track") == "oval"

        # A second tab of Bo's takes his seat, and the first is told.
        twin = open_tab(link, beside=bo)
        bo.reads("#headline", "You are driving elsewhere")
        twin.page.close()
        bo.choose("Drive here")
        ann.choose("Leave the party")
        bo.reads("#toasts", "You are the host now")
        bo.choose("Join the next race")
        bo.choose("Race alone")
        late.reads("#card-detail", "your seat will be in the next")
        late.choose("Join the party")
        late.reads("#roster", "racing")


def test_a_frozen_server_is_not_live_and_a_stopped_one_keeps_the_recording(serve, open_tab):
    with serve() as server:
        tab = open_tab(server.url, script=GAMEPAD)
        tab.page.fill("[name=laps]", "0")
        tab.page.click("[data-tab=history]")
        tab.page.click("#drive")
        assert tab.until("document.activeElement.name") == "laps"
        tab.page.fill("[name=laps]", "20")
        tab.page.fill("#name", "Cy")
        own_link = tab.page.input_value("#driver-link")
        tab.page.click("#drive")
        tab.until("visit?.seat && feed.frame?.tick > 0")
        tab.keyboard.press("r")
        tab.until("car.recorded_ticks > 30")

        server.process.send_signal(signal.SIGSTOP)
        try:
            tab.reads("#race-kind", "No signal")
        finally:
            server.process.send_signal(signal.SIGCONT)
        tab.reads("#race-kind", "Live")
        link, port = tab.page.url, server.url.rpartition(":")[2]
    assert "Your demo is stored" in tab.reads("#card-note", "cannot be reached")
    assert "the server was stopped" in tab.page.inner_text("#card-detail")
    assert "demo" not in tab.page.inner_text("#choices")

    with serve(port):
        tab.reads("#headline", "This race is over")
        again = open_tab(link, beside=tab)
        with again.page.expect_download() as download:
            again.choose("Download demo")
        assert len(load_demo(download.value.path()).s) > 30
        again.choose("Replay")
        again.reads("#followed-name", "Cy")

        phone = open_tab(own_link)
        phone.reads("#toasts", "You go on as Cy")
        phone.page.click("[data-tab=history]")
        phone.reads("#history li:has(button) .mine", "Cy did not finish")
        assert "driver=" not in phone.page.url
