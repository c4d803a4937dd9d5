"""The page in headless Chromium: frames a second with eight cars, and how soon a key shows.

Everything runs on this machine: the server, a policy service and a browser that draws without a
GPU. It is measured on loopback, and again with 80 ms of added round trip.

Frame rate is taken in a race with contact, from the back of the grid, so the other cars are in
view. Then the car is stopped, so that the picture is still, and two things are timed from a key
event to the end of the picture that first differs:

steer  The canvas's pixels round the car change. The page draws steering ahead of the server.
move   The drawn car leaves its place once the brake is let go. That place is the server's alone.
"""

import contextlib
import json
import random
import time

import httpx
import numpy as np

from benchmarks.delay_proxy import delayed
from benchmarks.inputs import Inputs
from hotlap.errors import HotlapError
from support.browser import CHROMIUM, Tab, chromium
from support.processes import running

CARS = 8
WINDOW = {"width": 1280, "height": 720}
ROUND_TRIPS_MS = (0, 80)
RATE_S = 8
TRIALS = 15
FRAME_MS = 1000 / 60

# The page asked for its animation frame first, so these callbacks run just after it has drawn.
PICTURES = f"""new Promise((done) => {{
    const pictures = [];
    const note = (at) => {{
        const {{ x, y, speed }} = stage.drawn.followed;
        const {{ cars, camera }} = stage.drawn;
        pictures.push([at, x, y, speed, cars.filter((c) => camera.sees(c.x, c.y, 0)).length]);
        if (at - pictures[0][0] > {RATE_S * 1000}) done(pictures);
        else requestAnimationFrame(note);
    }};
    requestAnimationFrame(note);
}})"""

LOOKS = {
    "steer": """(({ camera, followed }) => {
        const { x, y } = camera.project(followed.x, followed.y, followed.z);
        const context = document.getElementById("scene").getContext("2d");
        return context.getImageData(x - 60, y - 70, 120, 50).data;
    })(stage.drawn)""",
    "move": "[stage.drawn.followed.x * 1e5, stage.drawn.followed.y * 1e5]",
}

# A change of under 24 in 255 is only the smoothing of an edge. For a place, that is 0.24 mm.
ARM = """new Promise((armed) => {
    const look = () => LOOK;
    let [before, stillFor, keyAt, pictures] = [look(), 0, null, 0];
    const differs = () => look().some((value, at) => Math.abs(value - before[at]) > 24);
    window.timed = new Promise((done) => {
        const watch = () => {
            if (keyAt !== null) pictures++;
            if (differs()) {
                if (keyAt !== null) return done([performance.now() - keyAt, pictures]);
                [before, stillFor] = [look(), 0];
            }
            if (++stillFor === 6) armed();
            requestAnimationFrame(watch);
        };
        requestAnimationFrame(watch);
    });
    addEventListener("EVENT", (event) => (keyAt = event.timeStamp), { once: true, capture: true });
})"""


def frame_rate(tab: Tab) -> dict[str, float]:
    at_ms, x, y, speed, in_view = np.transpose(tab.value(PICTURES))
    gaps_ms = np.diff(at_ms)
    drawn_speed = np.hypot(np.diff(x), np.diff(y)) / gaps_ms * 1000
    return {
        "frames_per_s": round(1000 / gaps_ms.mean(), 1),
        "frame_ms_p99": round(np.percentile(gaps_ms, 99), 1),
        "cars_in_view": round(in_view.mean(), 1),
        "uneven_steps_share": round(np.mean(abs(drawn_speed / speed[1:] - 1) > 0.25), 3),
    }


def key_to_picture(tab: Tab, kind: str) -> dict[str, float]:
    keys, trials = tab.keyboard, []
    key, event = ("ArrowLeft", "keydown") if kind == "steer" else ("ArrowDown", "keyup")
    act, undo = (keys.down, keys.up) if kind == "steer" else (keys.up, keys.down)
    for _ in range(TRIALS):
        tab.until("car.state.at(-2) === 0 && car.state.at(-1) === 0 && !stage.drawn.followed.speed")
        tab.value(ARM.replace("LOOK", LOOKS[kind]).replace("EVENT", event))
        time.sleep(random.uniform(0, FRAME_MS / 1000))  # anywhere between two pictures
        act(key)
        trials.append(tab.value("timed"))
        tab.until("car.state.at(-2) || car.state.at(-1)")
        undo(key)
    ms, pictures = np.transpose(trials)
    return {
        "ms_p50": round(np.median(ms), 1),
        "ms_max": round(ms.max(), 1),
        "frames_p50": np.median(pictures),
        "frames_max": pictures.max(),
    }


def measure(tab: Tab, url: str) -> dict[str, object]:
    with httpx.Client(base_url=url, trust_env=False, timeout=30) as http:
        request = {
            "track": http.get("/api/tracks").json()[0]["name"],
            "laps": 20,
            "opponents": [{"name": "rules"}] * (CARS - 1),
            "driver": "benchmark",
            "pupil": "rules",
            "contact": True,
        }
        ticket = http.post("/api/races", json=request).raise_for_status().json()
    tab.page.goto(f"{url}/#race={ticket['race']}&seat={ticket['token']}")
    tab.choose("Ready")
    tab.until("feed.frame.tick > 60")
    figures: dict[str, object] = dict(frame_rate(tab))
    tab.keyboard.down("ArrowDown")
    tab.keyboard.down("ArrowUp")
    figures |= {kind: key_to_picture(tab, kind) for kind in LOOKS}
    tab.keyboard.press("Escape")
    tab.reads("#headline", "Leave the race?")
    tab.choose("Leave")
    tab.page.wait_for_selector("#drive")
    return figures


def run(inputs: Inputs) -> None:
    if CHROMIUM is None:
        raise HotlapError("this needs Chromium or Chrome on PATH")
    report = {}
    with (
        chromium() as browser,
        running(*inputs.serve("rules"), "--track", inputs.longest) as server,
    ):
        for added_ms in ROUND_TRIPS_MS:
            with (
                delayed(server.url, added_ms) as url,
                contextlib.closing(Tab(browser, viewport=WINDOW)) as tab,
            ):
                report[f"added_{added_ms}_ms"] = measure(tab, url)
    print("The page:", json.dumps(report, indent=2))
