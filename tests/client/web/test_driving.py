"""People race from the page: by keys, gamepad and touch, alone and with a friend."""

import base64
import io
import json

import httpx
import numpy as np
import pytest
from matplotlib.image import imread

from hotlap.files.demo import load_demo
from support.browser import GAMEPAD, LAN_NAME, PHONE, RING_M
from support.courses import write_ring
from support.processes import running

HOSTILE = "<img src=x onerror=alert(1)>"
YELLOW = np.array([0xFF, 0xD2, 0x3F]) / 255


@pytest.fixture(scope="module")
def url(browser, tmp_path_factory):
    folder = tmp_path_factory.mktemp("driving")
    write_ring(folder, radius=RING_M, width=12)
    config = folder / "hotlap.toml"
    config.write_text(
        'tracks = ["oval", "ring.csv"]\nalways_on = false\ngarage = false\nbudget_ms = 100'
    )
    network = ("--host", "127.0.0.1", "--port", 0, "--lan-address", LAN_NAME)
    env = {"HOTLAP_DATA": str(folder)}
    with running("serve", "rules", "td3", "--config", config, *network, env=env) as server:
        yield server.url


def where_yellow_is(tab):
    """The middle of the pixels that have the colour of one's own car."""
    tab.value("new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
    address = tab.value("document.getElementById('scene').toDataURL()")
    picture = imread(io.BytesIO(base64.b64decode(address.partition(",")[2])))
    rows, columns = np.nonzero(abs(picture[..., :3] - YELLOW).max(axis=2) < 0.03)
    return columns.mean(), rows.mean()


def roll(tab, until, *keys):
    """Lets go of the brake, holds the keys until something is so, and brakes to a stop."""
    for key in keys:
        tab.keyboard.down(key)
    tab.keyboard.up("ArrowDown")
    tab.until(until)
    tab.keyboard.down("ArrowDown")
    for key in keys:
        tab.keyboard.up(key)
    tab.until("car.state.at(-2) === 0 && car.state.at(-1) === 0")


def test_drive_starts_a_race_against_td3_and_keys_move_the_car_the_right_way(url, open_tab):
    tab = open_tab(url)
    tab.page.click("#drive")
    tab.reads("#standings", "td3 (easy)")
    tab.keyboard.down("ArrowDown")
    tab.keyboard.press("c")
    tab.until("feed.frame.tick > 0 && car.state.at(-2) === 0 && stage.drawn.camera.middle")

    # The oval's start faces east, so the car's left is the top of the picture.
    start_x, start_y = where_yellow_is(tab)
    roll(tab, "car.distance_m > 4 && car.action[1] === 1", "ArrowUp")
    x, y = where_yellow_is(tab)
    assert x > start_x + 5 and y == pytest.approx(start_y, abs=2)
    roll(tab, "car.y > 2", "ArrowLeft")
    assert where_yellow_is(tab)[1] < y - 2
    turned = tab.value("car.heading[1]")
    roll(tab, f"car.heading[1] < {turned} - 0.1", "KeyD")

    # From behind the car, too, what is on its left is on the left.
    tab.keyboard.press("c")
    tab.until("stage.drawn.camera.focal")
    assert tab.value("""(({ camera, followed: { x, y, angle } }) =>
        camera.project(x - Math.sin(angle), y + Math.cos(angle), 0).x < camera.project(x, y, 0).x
    )(stage.drawn)""")

    tab.keyboard.down("KeyA")
    tab.until("car.action[0] === -1 && car.action[1] === 0")
    tab.value("dispatchEvent(new Event('blur'))")
    tab.until("car.action[0] === 0 && Math.abs(car.action[1] - 0.4) < 1e-6")

    tab.keyboard.press("p")
    tab.reads("#cards", "Paused")
    tab.keyboard.press("Escape")
    tab.reads("#headline", "Leave the race?")
    tab.keyboard.press("Escape")
    tab.choose("Resume")
    tab.until("feed.race.phase === 'running'")
    tab.keyboard.press("Escape")
    tab.reads("#headline", "Leave the race?")
    tab.keyboard.press("Enter")
    tab.page.wait_for_selector("#drive")


def test_a_match_leaves_a_demo_a_best_lap_a_replay_and_a_ghost(url, open_tab):
    tab = open_tab(url, script=GAMEPAD)
    page = tab.page
    page.check("[name=track][value=ring]")
    page.check("[name='pace td3'][value=off]")
    page.check("[name='pace rules'][value=full]")
    page.fill("#name", HOSTILE)
    page.fill("[name=laps]", "1")
    with page.expect_download() as download:
        page.press("[name=laps]", "Enter")
        tab.until("feed?.seat === 1")
        tab.keyboard.press("r")
        tab.reads("#recording", "REC")
    result = tab.until("feed.race.result")
    assert [car["status"] for car in result["cars"]] == ["finished", "finished"]
    tab.reads("#result-table", HOSTILE)

    demo = load_demo(download.value.path())
    states = np.array([world.states[1].copy() for world in demo.log.play()])
    assert len(demo.s) > 300 and (demo.label.driver, demo.label.source) == (HOSTILE, "human")
    np.testing.assert_array_equal(demo.s, states[demo.tick])
    np.testing.assert_array_equal(demo.a, demo.log.actions[demo.tick, 1])
    assert np.median(demo.a, axis=0) == pytest.approx([-0.376, 0.218], abs=0.002)

    race = tab.value("feed.id")
    downloads = []
    page.on("download", lambda download: downloads.append(download))
    page.reload()
    tab.reads("#choices", "Download demo")
    tab.until("!document.getElementById('card').inert")
    tab.keyboard.press("Enter")
    tab.until(f"feed.id !== '{race}' && feed.seat === 1 && feed.race.phase === 'countdown'")
    tab.keyboard.press("Escape")

    page.click("[data-tab=history]")
    tab.reads("#history", HOSTILE)
    assert (
        page.locator("#history li").count() == 1
    )  # the race that was left in its countdown is not
    assert not downloads
    page.click("[data-tab=boards]")
    tab.reads("#tally", "0 : 1" if result["cars"][0]["position"] == 1 else "1 : 0")
    mine = page.locator("#boards tr", has_text=HOSTILE)
    assert f"{result['cars'][1]['laps_s'][0]:.3f}" in mine.inner_text()
    mine.get_by_text("Replay").click()
    page.click("#play:has-text('Pause')")
    tick = int(demo.tick[200])
    page.fill("#scrub", str(tick))
    tab.until(f"feed.frame.tick === {tick}")
    assert tab.value("car.state") == pytest.approx(demo.s[200])
    assert page.locator("img").count() == 0

    page.click("#race-ghost")
    ghost = tab.until("feed.seat === 0 && stage.drawn.cars.find((car) => car.id === 'ghost')")
    assert ghost["name"] == f"{HOSTILE} (ghost)"
    assert tab.value(f"(({{x, y}}) => [x, y])(visit.ghost.at({tick} / 60))") == pytest.approx(
        demo.xy[200], abs=0.01
    )

    # Standing still, one falls behind the ghost by the time that passes.
    tab.keyboard.down("ArrowDown")
    tab.until("feed.frame.tick > 90")
    assert tab.reads("#ghost-gap", "+1.") and tab.reads("#place", "2nd")
    assert "leader" not in page.inner_text("#standings")
    tab.keyboard.up("ArrowDown")
    tab.until("car.lap === 1")
    assert tab.reads("#call", "+").count("+") == 1


def test_a_friend_joins_from_plain_http_drops_out_and_gets_the_seat_back(url, open_tab):
    host = open_tab(url.replace("127.0.0.1", LAN_NAME))
    assert host.value("[isSecureContext, 'clipboard' in navigator]") == [False, False]
    host.page.click("#drive:enabled ~ section [value=invite]")
    host.page.click("[data-command=copy]")
    host.reads("#toasts", "copied")
    link = host.page.input_value("#invite-link")
    assert link == f"{url.replace('127.0.0.1', LAN_NAME)}/#party={host.value('visit.seat.party')}"

    friend = open_tab(f"{link}/")
    friend.page.fill("#join-name", "")
    friend.keyboard.type("Crew pit")  # its letters are also keys of the game
    friend.keyboard.press("Enter")
    host.reads("#roster", "Crew pit")
    assert not friend.value("stage.wholeTrack || stage.telemetry")
    for tab in (host, friend):
        tab.page.wait_for_selector("[name=ready]")
        tab.keyboard.press("Enter")
    host.keyboard.down("ArrowDown")
    friend.keyboard.down("ArrowUp")
    host.until("feed.frame.cars[2].action[1] === 1")
    assert host.value("car.action[1]") == 0  # the friend's keys are not the host's

    friend.page.goto("about:blank")
    host.until("feed.frame.cars[2].stopped && feed.frame.cars[2].state.at(-2) === 0")
    host.reads("#standings", "offline")
    assert host.value("feed.race.phase") == "running"
    friend.page.goto(link)
    friend.until("feed?.seat === 2")
    host.until("feed.race.cars[2].connected")


def test_on_a_phone_touch_corrects_a_model_and_leaving_saves_the_demo(url, open_tab):
    tab = open_tab(url, viewport={"width": 360, "height": 640}, **PHONE)
    page = tab.page
    page.select_option("[name=pupil]", "rules")
    page.check("[name=contact]")
    assert tab.value("document.documentElement.scrollWidth") == 360
    page.tap("#drive")
    tab.until("visit?.seat && car?.distance_m > -4 && feed.frame.tick > 0")
    assert tab.value("[feed.race.contact, feed.update.recording, car.recorded_ticks]") == [
        True,
        True,
        0,
    ]
    assert page.get_attribute("#scene", "width") == "720"

    def thumb(control):
        box = page.locator(f"[data-control={control}]").bounding_box()
        assert box["x"] >= 0 and box["x"] + box["width"] <= 360
        return {"x": box["x"] + 20, "y": box["y"] + 20, "id": int(control == "brake")}

    held, fingers = [thumb("right"), thumb("brake")], page.context.new_cdp_session(page)
    touches = {"type": "touchStart", "touchPoints": held}
    fingers.send("Input.dispatchTouchEvent", touches)
    tab.until("car.recorded_ticks > 40 && car.action[0] === 1 && car.action[1] === 0")

    box = page.locator("#tools [data-command=pause]").bounding_box()
    third = {"x": box["x"] + 9, "y": box["y"] + 9, "id": 2}
    fingers.send("Input.dispatchTouchEvent", touches | {"touchPoints": [*held, third]})
    fingers.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": [third]})
    tab.reads("#headline", "Paused")
    fingers.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    with page.expect_download() as download:
        tab.choose("Leave")
        tab.reads("#headline", "Leave the race?")
        tab.choose("Leave")
    assert np.median(load_demo(download.value.path()).a, axis=0).tolist() == [1, 0]
    page.click("[data-tab=history]")
    tab.reads("#history .mine", "rules corrected by Driver")


def test_a_seat_link_leaves_the_address_bar_and_a_wrong_one_only_watches(url, open_tab):
    request = {"track": "oval", "driver": "human"}
    ticket = httpx.post(f"{url}/api/races", json=request, trust_env=False, timeout=60).json()
    link = f"{url}/#race={ticket['race']}"
    tab = open_tab(f"{link}&seat={ticket['token']}")
    tab.until("feed?.seat === 0")
    assert ticket["token"] not in tab.page.url
    tab.page.reload()
    tab.page.wait_for_selector("[name=ready]")

    stranger = open_tab(f"{link}&seat=wrong")
    stranger.page.wait_for_selector("#join")
    assert stranger.value("[feed.seat, visit.seat]") == [None, None]
    stranger.page.goto(f"{url}/#race=gone")
    stranger.reads("#card-detail", "no such race")


def test_on_plain_http_a_demo_is_not_said_to_be_saved_and_backspace_says_what_it_cut(url, open_tab):
    tab, downloads = open_tab(url.replace("127.0.0.1", LAN_NAME)), []
    tab.page.on("download", lambda download: downloads.append(download))
    tab.page.click("#drive")
    tab.until("visit?.seat && feed.frame?.tick > 0")
    for key, wait in (("r", "car.recorded_ticks > 20"), ("r", "!feed.update.recording")):
        tab.keyboard.press(key)
        tab.until(wait)
    seconds = tab.value("car.recorded_ticks") / 60
    tab.keyboard.press("Backspace")
    tab.reads("#toasts", f"Discarded the last {seconds:.1f} s of the recording; none is left")
    tab.keyboard.press("Backspace")
    tab.reads("#toasts", "nothing was discarded")

    tab.keyboard.press("r")
    tab.until("car.recorded_ticks > 0")
    race = tab.value("feed.id")
    tab.keyboard.press("p")
    tab.choose("Restart")
    tab.until(f"feed.id !== '{race}' && feed.update?.recording")
    tab.page.go_back()
    tab.reads("#seated", "You still have a seat")
    tab.page.click("[data-tab=history]")
    assert not downloads
    with tab.page.expect_download() as download:
        tab.page.click("#history button:has-text('Demo')")
    assert download.value.suggested_filename == f"oval-{race}.npz"
    tab.reads("#toasts", "may block")


def test_shortcuts_go_by_any_layout_and_a_strange_gamepad_is_left_alone(url, open_tab):
    tab = open_tab(url, script=GAMEPAD + "pad.mapping = '';")
    tab.page.click("#drive")
    tab.until("visit?.seat && feed.frame?.tick > 10")
    assert tab.value("car.action[0]") == 0

    def press(key, code, kind="keydown", shift=False):
        event = {"key": key, "code": code, "shiftKey": shift, "bubbles": True}
        tab.value(f"document.body.dispatchEvent(new KeyboardEvent('{kind}', {json.dumps(event)}))")

    press("\u043a", "KeyR")  # Russian
    tab.until("feed.update.recording")
    press("r", "KeyS")  # Colemak, for one who drives with the arrows
    tab.until("!feed.update.recording")
    press("a", "KeyA")
    press("r", "KeyS")  # and for one who drives with the letters
    tab.until("car.action[0] === -1 && car.action[1] === 0")
    assert not tab.value("feed.update.recording")
    press("R", "KeyS", shift=True)
    tab.until("feed.update.recording")
    press("p", "KeyR")
    tab.reads("#headline", "Paused")
