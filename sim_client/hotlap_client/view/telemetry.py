"""What a car's driver sees and does, and how long it takes to answer."""

import math

import numpy as np
import pygame

from hotlap.setting import SPEED, STEERING, TICK_RATE
from hotlap_client.playhead import Pose
from hotlap_client.race_state import HISTORY_S, RaceState
from hotlap_client.view.camera import Camera
from hotlap_client.view.canvas import (
    CYAN,
    FAINT,
    GREEN,
    MARGIN,
    MUTED,
    RED,
    WHITE,
    YELLOW,
    Box,
    Canvas,
    Colour,
)
from hotlap_client.view.display import Display
from hotlap_client.view.hud import COLUMN, TIMES_HEIGHT

HEIGHT = 428
GAUGES_HEIGHT = 176  # for the state, however many numbers it has
TROUGH = (54, 60, 74)
CHART_BUDGETS = 1.5  # the height of the latency chart


def draw_rays(canvas: Canvas, camera: Camera, state: RaceState, pose: Pose) -> None:
    sensors = state.hello.setting.sensors
    readings = np.array(state.frame.cars[state.followed].state[:SPEED])
    angles = pose.angle - np.radians(sensors.ray_angles_deg)
    reach = np.column_stack([np.cos(angles), np.sin(angles)]) * readings[:, None]
    spot = np.array([pose.x, pose.y])
    origin, *ends = camera.project(np.vstack([spot, spot + reach * sensors.ray_range_m])).tolist()
    for end, reading in zip(ends, readings, strict=True):
        pygame.draw.aaline(canvas.surface, CYAN, origin, end, math.ceil(1.5 * canvas.unit))
        if reading < 1:  # else it found no wall
            canvas.disc((end[0] / canvas.unit, end[1] / canvas.unit), 4, CYAN)


def draw_telemetry(canvas: Canvas, state: RaceState, display: Display) -> None:
    car = state.frame.cars[state.followed]
    left, top = canvas.width - MARGIN - COLUMN + 14, MARGIN + TIMES_HEIGHT + 8
    canvas.panel((left - 14, top, COLUMN, HEIGHT))
    canvas.text("STATE", (left, top + 17), 11, MUTED)
    name = state.race.cars[state.followed].name
    canvas.text(name, (left + COLUMN - 28, top + 17), 13, anchor="midright", room=160)

    labels = [
        f"ray {angle:g}\N{DEGREE SIGN}" for angle in state.hello.setting.sensors.ray_angles_deg
    ]
    step = GAUGES_HEIGHT / max(len(car.state), 9)
    rows = [(label, value, CYAN, False) for label, value in zip(labels, car.state, strict=False)]
    rows += [
        ("speed", car.state[SPEED], WHITE, False),
        ("steering", car.state[STEERING], WHITE, True),
    ]
    for row, (label, value, colour, signed) in enumerate(rows):
        _gauge(
            canvas, (left, top + 30 + row * step, COLUMN - 28, step), label, value, colour, signed
        )

    top += 30 + GAUGES_HEIGHT
    canvas.text("ACTION", (left, top + 14), 11, MUTED)
    _gauge(canvas, (left, top + 25, COLUMN - 28, 19), "steer", car.action[0], YELLOW, True)
    _gauge(canvas, (left, top + 44, COLUMN - 28, 19), "throttle", car.action[1], GREEN, False)
    canvas.text(f"LATENCY, LAST {HISTORY_S} S", (left, top + 79), 11, MUTED)
    _chart(canvas, (left, top + 92, COLUMN - 28, 98), state, display)


def _gauge(
    canvas: Canvas, box: Box, label: str, value: float, colour: Colour, signed: bool
) -> None:
    left, top, width, height = box
    y, size = top + height / 2, min(12, 0.8 * height)
    start, length = left + 66, width - 108
    canvas.text(label, (left, y), size, MUTED)
    canvas.bar((start, y - size / 3, length, size * 2 / 3), TROUGH)
    zero, extent = (start + length / 2, value * length / 2) if signed else (start, value * length)
    canvas.bar((min(zero, zero + extent), y - size / 3, max(abs(extent), 1), size * 2 / 3), colour)
    canvas.text(f"{value:z.2f}", (left + width, y), size, anchor="midright")


def _chart(canvas: Canvas, box: Box, state: RaceState, display: Display) -> None:
    left, top, width, height = box
    car, budget_ms = state.frame.cars[state.followed], state.race.cars[state.followed].budget_ms
    canvas.panel(box, FAINT, 4)
    if budget_ms is None:
        middle = left + width / 2, top + height / 2
        canvas.text("A person has no budget.", middle, 12, MUTED, "center")
        if state.followed == state.seat and display.round_trip_s:
            text = f"your keys act within {display.round_trip_s * 1000:.0f} ms"
            canvas.text(text, (left, top + height + 15), 12)
        return

    def row(latency_ms: float) -> float:
        return top + (height - 2) * (1 - min(latency_ms / (CHART_BUDGETS * budget_ms), 1))

    traces: list[list[tuple[float, float]]] = [[]]  # broken where the service was gone
    misses = set()
    for tick, latency_ms, missed in state.histories[state.followed].samples:
        x = left + width * (1 - (state.frame.tick - tick) / (HISTORY_S * TICK_RATE))
        if x >= left and latency_ms is not None:
            traces[-1].append((x, row(latency_ms)))
        elif traces[-1]:
            traces.append([])
        if x >= left and missed:
            misses.add(round(x / 5) * 5)
    for trace in traces:
        if len(trace) > 1:
            canvas.line(trace, CYAN)
    for x in misses:
        canvas.text("\N{MULTIPLICATION SIGN}", (x, top + 6), 15, RED, "center")
    if car.unverified:
        canvas.text(f"{car.unverified} unverified", (left + 4, top + 20), 11, MUTED)
    canvas.bar((left, row(budget_ms), width, 1.4), YELLOW)
    if car.gone:
        canvas.text("gone", (left + width, top - 13), 12, RED, "midright")
    elif car.latency_ms is not None:
        canvas.text(f"{car.latency_ms:.2f} ms", (left + width, top - 13), 12, anchor="midright")
    below = top + height + 15
    canvas.text(f"\N{EM DASH} budget {budget_ms:g} ms", (left, below), 12, YELLOW)
    count = f"\N{MULTIPLICATION SIGN} {car.misses} missed"
    canvas.text(count, (left + width, below), 12, RED if car.misses else MUTED, "midright")
