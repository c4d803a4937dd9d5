"""The page's geometry and motion, run in the browser without a server."""

import numpy as np
import pytest

from hotlap.race.plan import Entry, RacePlan
from hotlap.tracks.catalog import load_track
from support.races import hello


def on_course(page, track, expression, seed=0):
    plan = RacePlan(load_track(track), (Entry(name="car", budget_ms=None),), seed=seed)
    script = f"""async (hello) => {{
        const {{ Course }} = await import("/draw/course.js");
        const {{ advice }} = await import("/race/advice.js");
        const course = new Course(hello);
        return {expression};
    }}"""
    return plan, page.evaluate(script, hello(plan).model_dump(mode="json"))


def test_a_crossing_becomes_a_bridge_with_one_pass_on_the_ground(page):
    heights = "course.bridges.map((b) => [b.under, b.over].map((s) => [s, course.heightAt(s)]))"
    plan, [[(under, low), (over, high)]] = on_course(page, "eight", heights)
    track = plan.track
    a, b = np.transpose([np.interp([under, over], track.stations[:-1], c) for c in track.centre.T])
    assert np.hypot(*(a - b)) < 1 and over - under > 100
    assert low == 0 and high > 4
    assert on_course(page, "hairpins", "course.bridges")[1] == []


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_seeded_start_line_is_found_where_the_server_put_it(page, seed):
    plan, station = on_course(page, "eight", "course.startStation", seed)
    assert station == pytest.approx(plan.starts()[0].line_m, abs=0.3)


@pytest.mark.parametrize(
    ("station", "angle", "speed", "throttle", "advice"),
    [
        (10, 0, 40, 1, ""),
        (125, 0, 40, 1, "Ease off"),
        (125, 0, 40, 0.4, ""),
        (125, 0, 20, 1, ""),
        (10, 3, 5, 1, "Wrong way"),
    ],
)
def test_advice_comes_only_when_it_is_needed(page, station, angle, speed, throttle, advice):
    car = f"{{station: {station}, angle: {angle}, speed: {speed}}}"
    asked = f"advice(course, {car}, {throttle}, hello.setting.car)"
    assert on_course(page, "oval", asked)[1] == advice


@pytest.mark.parametrize("display_hz", [30, 60, 75, 144])
def test_motion_is_even_at_any_display_rate_though_frames_come_unevenly(page, display_hz):
    arrivals_ms = np.arange(240) * 1000 / 60 + np.random.default_rng(0).uniform(0, 15, 240)
    places = page.evaluate(
        """async ([arrivals, hz]) => {
            const playout = new (await import("/race/playout.js")).Playout();
            const places = [];
            for (let now = 20, tick = 0; now < 3900; now += 1000 / hz) {
                for (; arrivals[tick] <= now; tick++) {
                    const car = { x: tick / 2, y: 0, heading: [1, 0], state: [] };
                    playout.add({ tick, cars: [car] }, arrivals[tick]);
                }
                places.push(playout.advance(now, 1 / hz, 1, 40)[0].x);
            }
            return places;
        }""",
        [arrivals_ms.tolist(), display_hz],
    )
    speeds = np.diff(places)[display_hz:] * display_hz
    assert speeds == pytest.approx(30, rel=0.06)


def test_names_of_cars_on_one_spot_neither_cover_each_other_nor_make_a_tower(page):
    rows = page.evaluate("""async () => {
        const tags = new (await import("/draw/name_tags.js")).NameTags();
        const context = document.createElement("canvas").getContext("2d");
        const rows = [];
        context.fillText = (text, x, y) => text === "twin" && rows.push(y);
        const tag = (id) => ({ car: { name: "twin", id, place: id }, x: 200 + id, y: 300 });
        tags.draw(context, [...Array(30).keys()].map(tag), { width: 400, seconds: 1 });
        return rows;
    }""")
    assert len(rows) == 4 and np.diff(sorted(rows)).min() >= 20
