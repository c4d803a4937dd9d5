import signal

import psutil
import pytest

from hotlap.files.demo import load_demo
from hotlap.wire.address import Address
from support.courses import write_ring
from support.processes import PATIENCE_S, refusal, running, wait_for
from support.windows import ask, watch_until

NO_SCREEN = {"SDL_VIDEODRIVER": "dummy"}


def own_server(command):
    """The address of the server that `drive` started, with its one race."""

    def listener():
        assert command.process.poll() is None, command.stderr
        children = psutil.Process(command.process.pid).children()
        sockets = [one for child in children for one in child.net_connections()]
        return next((one.laddr for one in sockets if one.status == "LISTEN"), None)

    server = Address(f"http://127.0.0.1:{wait_for(listener).port}")
    (race,) = ask(server, lambda client: client.lobby()).races
    return Address(server.http, race.id), race


def family(command):
    return psutil.Process(command.process.pid).children(recursive=True)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def recorded(frame):
    return frame.cars[-1].recorded_ticks


def test_ctrl_c_keeps_the_demo_and_leaves_no_child(tmp_path):
    opponents, names = ["--vs", "rules", "rules@50ms"], ["rules (easy)", "rules (easy) 2"]
    options = ["--track", write_ring(tmp_path), "--record", "laps", "--pace", "easy"]
    with running("drive", *opponents, *options, cwd=tmp_path, env=NO_SCREEN) as command:
        address, race = own_server(command)
        assert [car.name for car in race.cars] == [*names, "player"]
        seen = recorded(watch_until(address, lambda frame: recorded(frame) >= 10))
        children = family(command)
        command.process.send_signal(signal.SIGINT)
        assert command.process.wait(PATIENCE_S) == 130
        assert len(children) > len(names)
        wait_for(lambda: all(map(has_ended, children)), 5)
        assert "ring-001.npz" in command.stderr and not command.stdout
    assert len(load_demo(tmp_path / "laps" / "ring-001.npz").s) >= seen


def test_a_window_that_is_killed_takes_its_server_along():
    with running("drive", env=NO_SCREEN) as command:
        own_server(command)
        children = family(command)
        command.process.kill()
        wait_for(lambda: all(map(has_ended, children)))


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--vs=nobody"], "nobody"),
        (["--laps", "0"], "--laps"),
        (["--vs", "a", "--vs", "b", "http://127.0.0.1:9/#race=a"], "--vs is for a new match"),
    ],
)
def test_a_mistake_gets_one_line(arguments, complaint):
    assert complaint in refusal("drive", *arguments, env=NO_SCREEN)


@pytest.mark.skipif(not psutil.LINUX, reason="other systems always have a display")
def test_no_display_gets_one_line(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    assert "no display" in refusal("drive")
