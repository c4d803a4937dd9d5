"""Pictures of races that are made here, without a server's process."""

import itertools

import numpy as np
import pygame
import pytest

from hotlap.setting import DEFAULT_SETTING, Sensors, Setting
from hotlap.tracks.catalog import SHIPPED, load_track
from hotlap.wire.api import RaceSettings
from hotlap.wire.stream import decode_server
from hotlap_client.connection import Catalogue
from hotlap_client.playhead import Pose
from hotlap_client.race_editor import RaceEditor
from hotlap_client.race_state import RaceState
from hotlap_client.view.camera import Camera
from hotlap_client.view.canvas import Canvas, clock
from hotlap_client.view.cars import place_names
from hotlap_client.view.circuit import ASPHALT, Circuit
from hotlap_client.view.display import Display
from hotlap_client.view.painter import Painter
from hotlap_server.match.match import Conditions, Match
from hotlap_server.match.seats import person_seat
from hotlap_server.party.cards import viewers_update
from hotlap_server.results.store import Driver
from support.races import hello


@pytest.fixture(autouse=True)
def _fonts():
    pygame.font.init()


def race_of(names, track="oval", setting=DEFAULT_SETTING, phase="running", seat=0):
    seats = [person_seat(Driver(name, name)) for name in names]
    match = Match(Conditions(load_track(track), setting, laps=2), seats)
    match.phase = phase
    update, frame = (
        viewers_update(match).model_copy(update={"seat": seat}),
        decode_server(match.audience.frame("json")),
    )
    state = RaceState(hello(match.live.race.plan), update, frame)
    state.advance(update, frame, 0.0)
    return state


@pytest.mark.parametrize("track", SHIPPED)
def test_only_a_track_that_crosses_itself_has_a_bridge(track):
    first = race_of(["Ann"], track).hello
    circuit = Circuit(first)
    raised = np.array([circuit.is_on_bridge(m) for m in range(int(first.length_m))])
    assert np.count_nonzero(np.diff(raised)) == (2 if track == "eight" else 0)


@pytest.mark.parametrize("whole_track", [False, True])
def test_the_road_is_drawn_where_it_is(whole_track):
    state, painter, surface = race_of(["Ann"]), Painter(), pygame.Surface((1280, 720))
    state.frame.tick = 100
    painter.paint(surface, state, Display(whole_track=whole_track), 0.0)
    road, field = painter.camera.project(np.array([[20.0, 3.0], [20.0, 16.0]])).astype(int)
    assert tuple(surface.get_at(road.tolist()))[:3] == pytest.approx(ASPHALT, abs=3)
    red, green, _, _ = surface.get_at(field.tolist())
    assert green > red + 30


@pytest.mark.parametrize("row", [20, 360, 700])
def test_names_on_one_spot_stay_apart_and_in_the_window(row):
    state = race_of([f"driver {car}" for car in range(12)])
    canvas, pose = Canvas(pygame.Surface((1280, 720))), Pose(0, 0, 0)
    camera = Camera((1280, 720), (0, 0), (1270, row), 20)
    tags = [tag for _, tag in place_names(canvas, camera, state, [pose] * 12, range(12)).values()]
    assert 3 <= len(tags) <= 6 and all(pygame.FRect(0, 0, 1280, 720).contains(tag) for tag in tags)
    assert not any(a.colliderect(b) for a, b in itertools.combinations(tags, 2))


@pytest.mark.parametrize("size", [(1, 1), (200, 900), (1500, 120), (640, 360)])
def test_every_view_differs_and_fits_any_window(size):
    names = ["\u200b", "W" * 40, "Łukasz 名 🏁", *map(str, range(20))]
    five_rays = Setting(sensors=Sensors(ray_angles_deg=(-90, -45, 0, 45, 90)))
    painter, surface, pictures = Painter(), pygame.Surface(size), set()
    views = [
        ("waiting", Display(invite="http://127.0.0.1:8000", caption="a caption")),
        ("countdown", Display(whole_track=True)),
        ("running", Display(telemetry=True)),
        ("running", Display(lost=True)),
        ("paused", Display()),
        ("running", Display(leaving=True)),
        (
            "waiting",
            Display(editor=RaceEditor(RaceSettings(track="oval"), Catalogue(["oval"], names))),
        ),
        ("cancelled", Display()),
    ]
    for phase, display in views:
        painter.paint(surface, race_of(names, setting=five_rays, phase=phase), display, 0.0)
        pictures.add(pygame.image.tobytes(surface, "RGB"))
    assert len(pictures) == len(views) or size == (1, 1)


def test_a_lap_time_is_rounded_before_it_is_split():
    assert [clock(59.9996), clock(61.25, 2), clock(5.5)] == ["1:00.000", "1:01.25", "0:05.500"]
