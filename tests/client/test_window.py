"""The real loop, against a real server."""

import contextlib
import math
import signal
import socket
import threading
from dataclasses import replace

import numpy as np
import psutil
import pygame
import pytest

from hotlap.errors import HotlapError
from hotlap.files.demo import load_demo
from hotlap.wire.address import Address
from hotlap.wire.api import MatchRequest, OpponentChoice
from hotlap.wire.client import Refused
from hotlap_client import connection
from hotlap_client.entrance import enter
from hotlap_client.view.canvas import YELLOW
from hotlap_client.window import WindowOptions, play
from support.courses import write_ring
from support.processes import running
from support.windows import ask, hold, opened, post, run_until, tap, watch_until


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    ring = write_ring(tmp_path_factory.mktemp("tracks"), radius=16, width=16)
    with running("serve", "rules", "--port", 0, "--track", ring) as command:
        yield Address.parse(command.url)


@pytest.fixture(autouse=True)
def _no_screen(monkeypatch, tmp_path):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    monkeypatch.chdir(tmp_path)


def go_to(link, *, watch=False, **wish):
    # The budget is one that a busy machine can keep.
    request = MatchRequest(**{"track": "", "driver": "Ann", "budget_ms": 100, "laps": 9} | wish)
    return ask(link, lambda client: enter(link, request, watch=watch))[0]


def own_car_on_screen():
    """The middle of its paint, between the panels."""
    surface = pygame.display.get_surface()
    middle = surface.subsurface(surface.get_rect().inflate(-290, -60))
    paint = pygame.mask.from_threshold(middle, YELLOW, (30, 30, 30))
    assert paint.count()
    return pygame.Vector2(paint.centroid())


def ticks_on(window, ticks):
    end = window.state.frame.tick + ticks
    run_until(window, lambda state: state.frame.tick >= end)


def stay_on_the_ring(window):
    rays = window.state.own.state
    hold(pygame.K_LEFT, rays[2] + rays[1] > rays[4] + rays[5])


def test_keys_move_the_car_the_right_way_on_screen(server):
    with opened(go_to(server), ready=True) as window:
        tap(pygame.K_c)
        hold(pygame.K_DOWN)
        run_until(window, lambda state: state.frame.tick > 50)  # when the lights have gone
        start = own_car_on_screen()
        assert window.state.own.state[-2] == 0

        # The start is at the right of the ring, facing up.
        hold(pygame.K_DOWN, down=False)
        hold(pygame.K_UP)
        hold(pygame.K_LEFT)
        run_until(window, lambda state: state.own.heading[0] < -0.7)
        moved = own_car_on_screen() - start
        assert moved.x < -3 and moved.y < -8
        assert window.state.own.action == (-1, 1)

        post(pygame.WINDOWFOCUSLOST)
        run_until(window, lambda state: state.own.action == pytest.approx((0, 0.4)))

        # From behind, a car that turns right sees what was ahead of it move to the left.
        tap(pygame.K_c)
        ticks_on(window, 5)
        pose = window.painter.poses[0]
        ahead = np.array([[pose.x + 30 * math.cos(pose.angle), pose.y + 30 * math.sin(pose.angle)]])
        x, y = window.painter.camera.project(ahead)[0]
        assert y < window.painter.camera.anchor[1]
        hold(pygame.K_d)
        run_until(window, lambda state: window.painter.camera.project(ahead)[0, 0] < x - 30)
        assert window.state.own.action[0] == 1 and not window.state.own.crashes

        tap(pygame.K_p)
        run_until(window, lambda state: state.race.phase == "paused")
        paused_at = window.state.frame.tick
        for _ in range(10):
            window.step()
        assert window.state.frame.tick == paused_at
        tap(pygame.K_p)
        ticks_on(window, 1)
        tap(pygame.K_ESCAPE)
        window.step()
        assert window.is_open and window.display.leaving
        tap(pygame.K_RETURN)
        window.step()
        assert not window.is_open
    assert window.close() == (None, [])


def test_a_person_and_a_model_finish_and_each_race_leaves_its_demo(server, tmp_path):
    seat = go_to(server, laps=1, opponents=[OpponentChoice(name="rules")])
    (tmp_path / "ring-001.npz").write_text("an older demo")
    with opened(seat, record=tmp_path) as window:
        assert window.state.race.phase == "waiting"
        tap(pygame.K_t)
        tap(pygame.K_RETURN)
        run_until(window, lambda state: state.race.result, lambda: stay_on_the_ring(window))
        result = window.state.race.result
        assert [(car.name, car.status) for car in result.cars] == [
            ("rules", "finished"),
            ("Ann", "finished"),
        ]
        tap(pygame.K_RETURN)
        tap(pygame.K_RETURN)
        run_until(window, lambda state: state.race.id != seat.race and state.own.recorded_ticks > 9)
        rematch = window.state.race.id
        post(pygame.QUIT)
        window.step()
        assert not window.is_open

    shown, paths = window.close()
    assert shown == result
    assert paths == [tmp_path / "ring-002.npz", tmp_path / "ring-003.npz"]
    assert (tmp_path / "ring-001.npz").read_text() == "an older demo"
    for race, path in zip((seat.race, rematch), paths, strict=True):
        assert path.read_bytes() == ask(seat, lambda client: client.demo(race, seat.token))  # noqa: B023

    demo = load_demo(paths[0])
    states = np.array([world.states[1].copy() for world in demo.log.play()])
    assert np.array_equal(states[demo.tick], demo.s)
    assert demo.label.state_hash == result.state_hash
    assert set(demo.a[:, 0]) == {-1, 0} and set(demo.a[:, 1]) == {np.float32(0.4)}


def test_corrections_outlast_a_lost_connection(server, tmp_path):
    with opened(go_to(server, pupil="rules"), ready=True) as window:
        tap(pygame.K_r)
        run_until(window, lambda state: state.own.distance_m > 1)
        assert window.state.update.recording and not window.state.own.recorded_ticks

        hold(pygame.K_UP)
        run_until(window, lambda state: state.own.recorded_ticks)
        hold(pygame.K_UP, down=False)
        tap(pygame.K_r)
        tap(pygame.K_BACKSPACE)
        run_until(window, lambda state: not state.update.recording and not state.own.recorded_ticks)
        assert window.display.toast_text.endswith("s of the recording; none is left")

        hold(pygame.K_DOWN)
        tap(pygame.K_r)
        run_until(window, lambda state: state.own.recorded_ticks >= 10)
        cut_our_connections(server)
        run_until(window, lambda state: list(tmp_path.glob("demos/*.npz")))
        run_until(window, lambda state: state.own.recorded_ticks >= 60)
        assert not window.display.lost

    (path,) = tmp_path.glob("demos/*.npz")
    demo = load_demo(path)
    assert len(demo.a) >= 60 and not demo.a[5:].any()


def cut_our_connections(server):
    port = int(server.http.rpartition(":")[2])
    ours = [c for c in psutil.Process().net_connections() if c.raddr and c.raddr.port == port]
    assert ours
    for found in ours:
        with socket.fromfd(found.fd, found.family, found.type) as line:
            line.shutdown(socket.SHUT_RDWR)


def test_a_party_stays_together_while_its_host_changes_the_race(server):
    host = go_to(server)
    invitation = Address.parse(f"{Address(server.http, party=host.party)}/")
    guest = go_to(invitation, driver="<img src=x onerror=alert(1)>")
    assert guest.token not in (None, host.token) and guest.party == host.party
    assert go_to(Address(server.http, host.race)) == host  # the same name is the same driver
    assert go_to(invitation, watch=True) == Address(server.http, host.race)
    with opened(host, ready=True, invite=server.http) as window:
        run_until(window, lambda state: state.race.cars[0].ready)
        tap(pygame.K_RETURN)  # a second press leaves nobody behind
        tap(pygame.K_3)
        run_until(window, lambda state: window.display.editor)
        for key in (pygame.K_DOWN, pygame.K_LEFT, *[pygame.K_DOWN] * 2, pygame.K_RIGHT):
            tap(key)
        tap(pygame.K_RETURN)
        run_until(window, lambda state: state.race.laps == 8)
        cars = window.state.race.cars
        assert [car.name[:12] for car in cars] == ["rules (easy)", "Ann", "<img src=x o"]
        assert not cars[1].ready

        tap(pygame.K_RETURN)
        run_until(window, lambda state: state.race.cars[1].ready)
        assert window.state.update.card.others[0].label.startswith("Start without <img")
        tap(pygame.K_1)
        run_until(window, lambda state: state.race.phase != "waiting")
        started = Address(server.http, window.state.race.id)
        assert go_to(started, driver="late") == started
        assert go_to(invitation, driver="late").race not in (host.race, started.race)
        run_until(window, lambda state: window.display.toast_text == "late has joined")
        tap(pygame.K_TAB)
        run_until(window, lambda state: state.followed == 0)


def test_a_winner_who_leaves_at_once_is_given_the_result(server):
    slow = OpponentChoice(name="rules", pace="easy", budget_ms=1000)
    with opened(go_to(server, laps=1, opponents=[slow]), ready=True) as window:
        run_until(
            window,
            lambda state: state.update.card and state.own.lap,
            lambda: stay_on_the_ring(window),
        )
        assert window.state.update.card.headline == "You win!" and not window.state.race.result
    assert [car.status for car in window.close().result.cars] == ["running", "finished"]


def test_a_viewer_sees_the_race_that_is_always_on(server):
    with opened(go_to(server, watch=True)) as window:
        for key in (pygame.K_t, pygame.K_r, pygame.K_p, pygame.K_RETURN, pygame.K_UP):
            tap(key)
        run_until(window, lambda state: len(state.histories[0].samples) > 10)
        assert window.state.seat is None and window.state.race.cars[0].name == "rules"
    assert window.close().demos == []


def test_sigterm_keeps_the_demo(server, tmp_path):
    seat = go_to(server)

    def terminate():
        watch_until(seat, lambda frame: frame.cars[0].recorded_ticks >= 10)
        signal.raise_signal(signal.SIGTERM)

    threading.Thread(target=terminate, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        play(seat, WindowOptions(record=tmp_path, ready=True))
    assert len(load_demo(tmp_path / "ring-001.npz").s) >= 10


def test_a_wrong_token_is_refused(server):
    with pytest.raises(Refused, match="holds no seat"):
        play(replace(go_to(server), token="guessed"), WindowOptions())


@pytest.mark.parametrize(
    ("wish", "complaint"),
    [({"track": "moon"}, "this server has ring"), ({"pupil": "td4"}, "this server has rules")],
)
def test_the_server_says_what_it_has(server, wish, complaint):
    with pytest.raises(HotlapError, match=complaint):
        go_to(server, **wish)


def test_a_server_that_is_not_there_is_named():
    with contextlib.closing(socket.socket()) as unused:
        unused.bind(("127.0.0.1", 0))
        link = Address.parse(f"127.0.0.1:{unused.getsockname()[1]}")
        with pytest.raises(HotlapError, match=f"cannot reach {link.http}"):
            go_to(link)


def test_the_seat_of_hotlap_race_keeps_its_demo_when_that_dies(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "REDIAL_S", 0.3)
    with running("race", "human", "--headless", "--track", write_ring(tmp_path)) as race:
        seat = go_to(Address.parse(race.url))
        with (
            pytest.raises(HotlapError, match="lost the connection"),
            opened(seat, ready=True, record=tmp_path) as window,
        ):
            run_until(window, lambda state: state.own.recorded_ticks >= 10)
            race.process.kill()
            while window.is_open:
                window.step()
    # The tape goes before its frame, so the server may have died between the two.
    assert len(load_demo(tmp_path / "ring-001.npz").s) >= window.state.own.recorded_ticks >= 10
