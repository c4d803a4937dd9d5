"""From keys and gamepads to steering, throttle and the window's commands."""

import math
from collections.abc import Container
from typing import Literal, NamedTuple, TypeAlias

import pygame
from pygame._sdl2 import controller

COASTING_THROTTLE = 0.4
DEAD_ZONE = 0.12
AXIS_RANGE = 32767

Button: TypeAlias = Literal[
    "left", "right", "throttle", "brake",
    "confirm", "record", "discard", "camera", "telemetry", "next", "pause", "leave",
    "1", "2", "3",
]  # fmt: skip

_KEYS: dict[int, Button] = {
    pygame.K_LEFT: "left",
    pygame.K_RIGHT: "right",
    pygame.K_UP: "throttle",
    pygame.K_DOWN: "brake",
    pygame.K_RETURN: "confirm",
    pygame.K_KP_ENTER: "confirm",
    pygame.K_r: "record",
    pygame.K_BACKSPACE: "discard",
    pygame.K_c: "camera",
    pygame.K_t: "telemetry",
    pygame.K_TAB: "next",
    pygame.K_n: "next",
    pygame.K_p: "pause",
    pygame.K_ESCAPE: "leave",
}
# These four go by their place, so that they lie together on every keyboard layout.
_BY_PLACE: dict[int, Button] = {
    pygame.KSCAN_W: "throttle",
    pygame.KSCAN_A: "left",
    pygame.KSCAN_S: "brake",
    pygame.KSCAN_D: "right",
}
# For a layout whose letters are not Latin, and for digits, which some reach only with Shift.
_COMMANDS_BY_PLACE: dict[int, Button] = {
    pygame.KSCAN_R: "record",
    pygame.KSCAN_C: "camera",
    pygame.KSCAN_T: "telemetry",
    pygame.KSCAN_N: "next",
    pygame.KSCAN_P: "pause",
    pygame.KSCAN_1: "1",
    pygame.KSCAN_2: "2",
    pygame.KSCAN_3: "3",
}
_ARROWS = (pygame.K_LEFT, pygame.K_RIGHT, pygame.K_UP, pygame.K_DOWN)
_AXES = (
    pygame.CONTROLLER_AXIS_LEFTX,
    pygame.CONTROLLER_AXIS_TRIGGERRIGHT,
    pygame.CONTROLLER_AXIS_TRIGGERLEFT,
)
_PAD: dict[int, Button] = {
    pygame.CONTROLLER_BUTTON_DPAD_LEFT: "left",
    pygame.CONTROLLER_BUTTON_DPAD_RIGHT: "right",
    pygame.CONTROLLER_BUTTON_A: "throttle",
    pygame.CONTROLLER_BUTTON_B: "brake",
    pygame.CONTROLLER_BUTTON_X: "record",
    pygame.CONTROLLER_BUTTON_Y: "camera",
    pygame.CONTROLLER_BUTTON_RIGHTSHOULDER: "next",
    pygame.CONTROLLER_BUTTON_LEFTSHOULDER: "1",
    pygame.CONTROLLER_BUTTON_START: "confirm",
    pygame.CONTROLLER_BUTTON_BACK: "pause",
}


class DriverInput(NamedTuple):
    steer: float = 0.0
    throttle: float = COASTING_THROTTLE
    hands_on: bool = False


def driver_input(held: Container[str], stick: float, push: float, brake: float) -> DriverInput:
    """From the buttons that are held, and a gamepad's stick and two triggers."""
    steer = ("right" in held) - ("left" in held) or _beyond_dead_zone(stick)
    push = ("throttle" in held) or _beyond_dead_zone(push)
    brake = ("brake" in held) or _beyond_dead_zone(brake)
    throttle = (COASTING_THROTTLE + (1 - COASTING_THROTTLE) * push) * (1 - brake)
    return DriverInput(float(steer), throttle, bool(steer or push or brake or "left" in held))


def _beyond_dead_zone(value: float) -> float:
    return math.copysign(min(max(abs(value) - DEAD_ZONE, 0) / (1 - DEAD_ZONE), 1), value) or 0.0


class Wheel:
    def __init__(self) -> None:
        controller.init()
        self._pads: list[controller.Controller] = []  # SDL reports only those that are open
        self._held: dict[tuple[str, int], Button] = {}
        self._tapped: set[Button] = set()  # a press counts even if it ends within the frame
        self._axes: dict[int, float] = {}
        self._by_letters = False  # they last drove with W, A, S and D, and not with the arrows

    def hear(self, event: pygame.event.Event) -> Button | None:
        """Returns the button that the event pressed, if any."""
        match event.type:
            case pygame.KEYDOWN if not getattr(event, "mod", 0) & (
                pygame.KMOD_ALT | pygame.KMOD_GUI
            ):
                return self._press(("key", event.key), self._meaning(event))
            case pygame.KEYUP:
                self._held.pop(("key", event.key), None)
            case pygame.CONTROLLERBUTTONDOWN:
                return self._press(("pad", event.button), _PAD.get(event.button))
            case pygame.CONTROLLERBUTTONUP:
                self._held.pop(("pad", event.button), None)
            case pygame.CONTROLLERAXISMOTION:
                self._axes[event.axis] = event.value / AXIS_RANGE
            case pygame.CONTROLLERDEVICEADDED:
                self._pads.append(controller.Controller(event.device_index))
            case pygame.WINDOWFOCUSLOST | pygame.CONTROLLERDEVICEREMOVED:
                self._held, self._tapped, self._axes = {}, set(), {}
        return None

    def read(self) -> DriverInput:
        """Call once a frame."""
        down, self._tapped = self._tapped | set(self._held.values()), set()
        axes = (self._axes.get(axis, 0.0) for axis in _AXES)
        return driver_input(down, *axes)

    def _meaning(self, event: pygame.event.Event) -> Button | None:
        """Colemak has R on the brake's key. It brakes for one who drives there; Shift records."""
        place, named = getattr(event, "scancode", 0), _KEYS.get(event.key)
        shifted = getattr(event, "mod", 0) & pygame.KMOD_SHIFT
        if place in _BY_PLACE and (named is None or (self._by_letters and not shifted)):
            self._by_letters = True
            return _BY_PLACE[place]
        self._by_letters &= event.key not in _ARROWS
        is_latin = pygame.K_a <= event.key <= pygame.K_z
        return named or (None if is_latin else _COMMANDS_BY_PLACE.get(place))

    def _press(self, source: tuple[str, int], button: Button | None) -> Button | None:
        if button is not None:
            self._held[source] = button
            self._tapped.add(button)
        return button
