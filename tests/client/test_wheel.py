import pygame
import pytest
from pygame.event import Event

from hotlap_client.wheel import Wheel


def down(key, **more):
    place = getattr(pygame, f"KSCAN_{chr(key).upper()}", 0) if key < 128 else 0
    return Event(pygame.KEYDOWN, {"key": key, "scancode": place} | more)


def up(key):
    return Event(pygame.KEYUP, key=key)


def axis(which, share):
    return Event(pygame.CONTROLLERAXISMOTION, axis=which, value=round(32767 * share))


@pytest.fixture
def wheel():
    return Wheel()


@pytest.mark.parametrize(
    ("events", "action"),
    [
        ([], (0, 0.4)),
        ([down(pygame.K_w), down(pygame.K_a)], (-1, 1)),
        ([down(pygame.K_UP), down(pygame.K_DOWN), down(pygame.K_RIGHT)], (1, 0)),
        ([down(pygame.K_LEFT), down(pygame.K_RIGHT)], (0, 0.4)),
        ([down(pygame.K_a), down(pygame.K_LEFT), up(pygame.K_a)], (-1, 0.4)),
        ([down(pygame.K_z, scancode=pygame.KSCAN_W)], (0, 1)),  # a French keyboard
        ([down(pygame.K_w, mod=pygame.KMOD_LGUI)], (0, 0.4)),
        ([down(pygame.K_UP), Event(pygame.WINDOWFOCUSLOST)], (0, 0.4)),
        ([axis(pygame.CONTROLLER_AXIS_LEFTX, 0.1)], (0, 0.4)),
        ([axis(pygame.CONTROLLER_AXIS_LEFTX, -0.56)], (-0.5, 0.4)),
        ([axis(pygame.CONTROLLER_AXIS_TRIGGERRIGHT, 0.56)], (0, 0.7)),
        ([axis(pygame.CONTROLLER_AXIS_TRIGGERLEFT, 1)], (0, 0)),
        ([axis(pygame.CONTROLLER_AXIS_LEFTX, 1), Event(pygame.CONTROLLERDEVICEREMOVED)], (0, 0.4)),
        ([Event(pygame.CONTROLLERBUTTONDOWN, button=pygame.CONTROLLER_BUTTON_A)], (0, 1)),
    ],
)
def test_what_is_held_gives_the_action(wheel, events, action):
    for event in events:
        wheel.hear(event)
    wheel.read()
    assert wheel.read()[:2] == pytest.approx(action, abs=1e-3)


def test_a_tap_within_one_frame_counts(wheel):
    wheel.hear(down(pygame.K_LEFT))
    wheel.hear(up(pygame.K_LEFT))
    assert [wheel.read(), wheel.read()] == [(-1, 0.4, True), (0, 0.4, False)]


def test_commands_are_found_on_russian_and_colemak_keyboards(wheel):
    colemak_r = down(pygame.K_r, scancode=pygame.KSCAN_S)
    shifted = down(pygame.K_r, scancode=pygame.KSCAN_S, mod=pygame.KMOD_LSHIFT)
    presses = [
        (down(0x43A, scancode=pygame.KSCAN_R), "record"),
        (down(pygame.K_p, scancode=pygame.KSCAN_R), "pause"),
        (down(pygame.K_k, scancode=pygame.KSCAN_N), None),
        (colemak_r, "record"),
        (down(pygame.K_w), "throttle"),
        (colemak_r, "brake"),
        (shifted, "record"),
        (down(pygame.K_UP), "throttle"),
        (colemak_r, "record"),
    ]
    assert [wheel.hear(event) for event, _ in presses] == [meaning for _, meaning in presses]
