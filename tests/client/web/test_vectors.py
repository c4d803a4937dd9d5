"""The page's side of the test vectors. ../test_vectors.py is the window's."""

import re
import typing

import pytest

from hotlap import setting
from hotlap.race import result
from hotlap.wire import api, garage, party, stream
from support.browser import WEB
from support.vectors import INPUTS, PLAYOUTS, TURNS


@pytest.mark.parametrize("case", INPUTS)
def test_inputs(page, case):
    script = """async ({ held, stick, push, brake }) => {
        const { driverInput } = await import("/race/controls.js");
        return Object.values(driverInput(new Set(held), stick, push, brake));
    }"""
    assert page.evaluate(script, case) == pytest.approx(case["gives"])


@pytest.mark.parametrize("case", TURNS)
def test_turns(page, case):
    script = """async ([{ round_trip_ms, speed, steering, steer, pupil }, parameters]) => {
        const { turnToCome } = await import("/race/wheel.js");
        const car = { steering, speed, asked: steering, pupil };
        const sent = [{ steer, hands_on: !pupil, at: 0 }];
        return turnToCome(sent, 1000, round_trip_ms, car, parameters);
    }"""
    turned = page.evaluate(script, [case, setting.DEFAULT_SETTING.car.model_dump()])
    assert turned["turn"] == pytest.approx(case["turn"])


@pytest.mark.parametrize(("arrivals_ms", "wanted"), PLAYOUTS)
def test_playouts(page, arrivals_ms, wanted):
    script = """async (arrivals) => {
        const playout = new (await import("/race/playout.js")).Playout();
        for (let now = 200, tick = 0; now <= 3000; now += 10) {
            for (; arrivals[tick] <= now; tick++) playout.add({ tick, cars: [] }, arrivals[tick]);
            playout.advance(now, 0.01, 1, 40);
        }
        return playout.tick;
    }"""
    assert page.evaluate(script, arrivals_ms) == pytest.approx(wanted, abs=0.01)


def test_the_pages_types_name_only_fields_that_the_server_has():
    models = {"CarParameters": setting.Car, "GhostLap": api.Ghost, "ModelReport": garage.Report}
    models |= vars(setting) | vars(result) | vars(api) | vars(party) | vars(garage) | vars(stream)
    text = "".join((WEB / name).read_text() for name in ("messages.d.ts", "garage/messages.d.ts"))
    declared = re.findall(r"interface (\w+) {(.*?)\n}", text, re.S)
    assert len(declared) > 15
    for name, body in declared:
        assert set(re.findall(r"\n  (\w+)", body)) <= typing.get_type_hints(models[name]).keys(), (
            name
        )
