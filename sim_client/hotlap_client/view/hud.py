"""The instruments around the edge of the window."""

import functools
import math
from dataclasses import replace

import numpy as np
import pygame

from hotlap.setting import SPEED, TICK_RATE
from hotlap.wire.stream import CarFrame
from hotlap_client.playhead import Pose
from hotlap_client.race_state import RaceState
from hotlap_client.view.camera import Camera
from hotlap_client.view.canvas import (
    CYAN,
    FAINT,
    INK,
    MARGIN,
    MUTED,
    PURPLE,
    RED,
    SMOOTHING,
    WHITE,
    YELLOW,
    Canvas,
    Colour,
    clock,
)
from hotlap_client.view.cars import badge
from hotlap_client.view.circuit import Circuit
from hotlap_client.view.display import Display
from hotlap_client.view.scenery import draw_diagram

COLUMN = 244  # the width of the panels at either side
TIMES_HEIGHT = 108
MAP = (200, 170)
DIAL_RADIUS, DIAL_MARKS = 68, 30
MAX_ROWS = 16
LAP_BANNER_S, CRASH_BANNER_S = 2.5, 0.8


def draw_standings(canvas: Canvas, state: RaceState) -> None:
    order, cars = state.standings, state.frame.cars
    first = max(order.index(state.followed) - MAX_ROWS + 1, 0)
    rows = order[first : first + MAX_ROWS]
    left, right = MARGIN + 14, MARGIN + COLUMN - 14
    canvas.panel((MARGIN, MARGIN, COLUMN, 62 + 25 * len(rows)))
    if len(cars) > 1 and state.frame.tick:
        width = canvas.text(f"P{cars[state.followed].position}", (left, 46), 34)
        canvas.text(f"/ {len(cars)}", (left + width + 6, 52), 16, MUTED)
    else:
        canvas.text("Grid" if len(cars) > 1 else "Solo", (left, 48), 26)
    canvas.text(state.race.track, (right, 52), 14, MUTED, "midright", 110)
    for row, car in enumerate(rows):
        y = 83 + 25 * row
        if car == state.followed:
            canvas.panel((MARGIN + 6, y - 12, COLUMN - 12, 24), FAINT, 6)
        badge(canvas, state, car, (left + 9, y), 10)
        canvas.text(state.race.cars[car].name, (left + 27, y), 14, room=130)
        gap, colour = _gap(cars[car]) if state.frame.tick and len(cars) > 1 else ("", MUTED)
        canvas.text(gap, (right, y), 13, colour, "midright")


def _gap(car: CarFrame) -> tuple[str, Colour]:
    if car.gap_s is None:
        return "out", RED
    if car.gone and car.status == "running":
        return "gone", RED
    if car.stopped:
        return "stopped", RED
    if car.position == 1:
        return ("winner", YELLOW) if car.status == "finished" else ("leader", MUTED)
    return f"+{car.gap_s:.2f}", WHITE


def draw_times(canvas: Canvas, state: RaceState) -> None:
    car, laps = state.frame.cars[state.followed], state.race.laps
    left, right = canvas.width - MARGIN - COLUMN + 14, canvas.width - MARGIN - 14
    canvas.panel((left - 14, MARGIN, COLUMN, TIMES_HEIGHT))
    canvas.text("LAP", (left, 33), 11, MUTED)
    canvas.text(f"{min(car.lap + 1, laps)}/{laps}", (left, 52), 20)
    shown_s = car.last_lap_s if car.status == "finished" else car.lap_s
    canvas.text(clock(shown_s, 2), (right, 46), 32, anchor="midright")
    for y, label, lap_s, colour in (
        (82, "LAST", car.last_lap_s, WHITE),
        (105, "BEST", car.best_lap_s, PURPLE),
    ):
        canvas.text(label, (left, y), 11, MUTED)
        canvas.text(clock(lap_s), (right, y), 16, colour, "midright")


def draw_speed(canvas: Canvas, state: RaceState) -> None:
    pace = state.frame.cars[state.followed].state[SPEED]
    x, y = canvas.width - MARGIN - DIAL_RADIUS, canvas.height - MARGIN - DIAL_RADIUS
    size = max(round(2 * DIAL_RADIUS * canvas.unit), 1)
    canvas.image(_dial(size, round(pace * DIAL_MARKS)), (x, y), "center")
    kmh = pace * state.hello.setting.car.top_speed_mps * 3.6
    canvas.text(f"{kmh:.0f}", (x, y), 38, anchor="center")
    canvas.text("km/h", (x, y + 32), 13, MUTED, "center")


@functools.lru_cache(maxsize=2 * DIAL_MARKS)
def _dial(size: int, lit: int) -> pygame.Surface:
    radius = size * SMOOTHING / 2
    image = pygame.Surface((2 * radius, 2 * radius), pygame.SRCALPHA)
    pygame.draw.circle(image, (*INK, 222), (radius, radius), radius)
    for mark in range(DIAL_MARKS):
        angle = 135 + 270 * mark / (DIAL_MARKS - 1)
        corners = [
            pygame.Vector2(reach * radius, 0).rotate(angle + side) + pygame.Vector2(radius)
            for reach, side in ((0.75, -3.2), (0.9, -3.2), (0.9, 3.2), (0.75, 3.2))
        ]
        colour = pygame.Color(*YELLOW).lerp(RED, (mark / DIAL_MARKS) ** 2)
        pygame.draw.polygon(image, colour if mark < lit else (62, 68, 82), corners)
    return pygame.transform.smoothscale(image, (size, size))


def draw_minimap(canvas: Canvas, state: RaceState, circuit: Circuit, poses: list[Pose]) -> None:
    top = canvas.height - MARGIN - MAP[1]
    camera, image = _map(circuit, canvas.unit)
    canvas.image(image, (MARGIN, top), "topleft")
    spots = camera.project(np.array([(pose.x, pose.y) for pose in poses]))
    spots = (spots + np.array([MARGIN, top])).tolist()
    for car in sorted(range(len(poses)), key=lambda car: car == state.followed):
        if car == state.followed:
            canvas.disc(spots[car], 10, WHITE)
        badge(canvas, state, car, spots[car], 8 if car == state.followed else 7)


@functools.lru_cache(maxsize=1)
def _map(circuit: Circuit, unit: float) -> tuple[Camera, pygame.Surface]:
    camera = Camera.above(circuit.centre, MAP, (MAP[0] - 36, MAP[1] - 36), (MAP[0] / 2, MAP[1] / 2))
    scale = unit * SMOOTHING
    image = pygame.Surface([math.ceil(side * scale) for side in MAP], pygame.SRCALPHA)
    pygame.draw.rect(image, (*INK, 222), image.get_rect(), border_radius=round(10 * scale))
    large = replace(camera, anchor=image.get_rect().center, scale=camera.scale * scale)
    draw_diagram(image, large, circuit, 4.5 * scale, MUTED, (*INK, 222))
    return camera, pygame.transform.smoothscale_by(image, 1 / SMOOTHING)


def draw_messages(canvas: Canvas, state: RaceState, display: Display, now: float) -> None:
    """A column of short lines at the top, and what has just happened below them."""
    lines: list[tuple[str, Colour]] = [(display.caption, WHITE)] if display.caption else []
    own, car = state.own, state.frame.cars[state.followed]
    if state.followed != state.seat:
        lines.append((f"Watching {state.race.cars[state.followed].name}", WHITE))
    if state.seat is not None and own is not None:
        if state.race.cars[state.seat].pupil and not state.is_over:
            mine = ("You have the wheel", YELLOW)
            lines.append(
                mine
                if display.driver_input.hands_on
                else ("The model drives: steer to take over", CYAN)
            )
        kept = f"{own.recorded_ticks / TICK_RATE:.1f} s"
        if state.update.recording:
            lines.append((f"RECORDING  {kept}", RED))
        elif own.recorded_ticks:
            lines.append((f"Recording is off, {kept} kept", MUTED))
    if state.frame.tick < 5 * TICK_RATE:
        lines += [(notice, YELLOW) for notice in state.race.notices[:2]]
    if now < display.toast_until:
        lines.append((display.toast_text, WHITE))
    for row, (text, colour) in enumerate(lines):
        canvas.pill(text, (canvas.width / 2, MARGIN + 14 + 32 * row), 14, colour, 700)

    if state.race.phase != "running" or state.is_over:
        return
    history, (x, y) = state.histories[state.followed], (canvas.width / 2, canvas.height * 0.27)
    if now - history.crashed_at < CRASH_BANNER_S:
        canvas.shout("CRASH", (x, y), 48, RED)
    elif now - history.lapped_at < LAP_BANNER_S:
        best = car.lap > 1 and car.last_lap_s == car.best_lap_s
        canvas.shout(clock(car.last_lap_s), (x, y), 44, PURPLE if best else WHITE)
        notes = ["BEST LAP"] * best + ["FINAL LAP"] * (car.lap + 1 == state.race.laps)
        canvas.shout("  \N{MIDDLE DOT}  ".join(notes), (x, y + 42), 20, YELLOW)


def draw_keys(canvas: Canvas, state: RaceState, display: Display) -> None:
    hints = [("C", "chase" if display.whole_track else "whole track"), ("T", "telemetry")]
    if len(state.frame.cars) > 1:
        hints.append(("Tab", "next car"))
    if state.own is not None:
        hints.append(("R", "stop" if state.update.recording else "record"))
        if state.own.recorded_ticks:
            hints.append(("Backspace", "discard 5 s"))
    if state.update.can_pause:
        hints.append(("P", "pause"))
    hints.append(("Esc", "leave"))
    width, (x, y) = (
        canvas.keys_width(hints, 12) + 24,
        (canvas.width / 2, canvas.height - MARGIN - 15),
    )
    canvas.panel((x - width / 2, y - 15, width, 30))
    canvas.keys(hints, (x, y), 12)
