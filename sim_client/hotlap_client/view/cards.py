"""What stands in the middle of the window: the grid, the lights, a pause and the result."""

import math

from hotlap.setting import TICK_RATE
from hotlap.wire.address import Address
from hotlap.wire.api import CarInfo
from hotlap_client.race_state import RaceState
from hotlap_client.view.canvas import (
    FAINT,
    GREEN,
    INK,
    MUTED,
    PURPLE,
    RED,
    WHITE,
    YELLOW,
    Canvas,
    Colour,
    clock,
)
from hotlap_client.view.cars import badge
from hotlap_client.view.display import Display

WIDTH = 600
MAX_ROWS = 16
GO_TICKS = 0.7 * TICK_RATE
DRIVING_KEYS = [("Up / W", "throttle"), ("Down / S", "brake"), ("Left, Right / A, D", "steer")]


def draw_card(canvas: Canvas, state: RaceState, display: Display) -> None:
    phase = state.race.phase
    if display.lost:
        _, y = _card(canvas, "Connection lost", "Dialling again. What you recorded is kept.", 44)
        canvas.keys([("Esc", "leave")], (canvas.width / 2, y + 12), 15)
    elif state.is_over:
        _result(canvas, state, display)
    elif phase == "waiting":
        _grid(canvas, state, display)
    elif phase == "paused":
        _, y = _card(canvas, "Paused", _conditions(state), 44)
        hints = [("P", "resume"), *[("Enter", "start again")] * display.rematch]
        hints = hints if state.seat is not None else []
        canvas.keys([*hints, ("Esc", "leave")], (canvas.width / 2, y + 12), 15)
    elif phase == "countdown" and state.race.notices and not state.frame.countdown_s:
        return  # the notice says what it is waiting for
    elif phase == "countdown" or state.frame.tick < GO_TICKS:
        _lights(canvas, state)


def _card(canvas: Canvas, title: str, subtitle: str, body: float) -> tuple[float, float]:
    """Returns the top left of the room for its body."""
    height = 100 + body
    left, top = (canvas.width - WIDTH) / 2, (canvas.height - height) * 0.42
    canvas.panel((left, top, WIDTH, height), (*INK, 240), 16)
    canvas.text(title, (canvas.width / 2, top + 40), 34, YELLOW, "center", WIDTH - 40)
    canvas.text(subtitle, (canvas.width / 2, top + 74), 14, MUTED, "center", WIDTH - 40)
    return left + 30, top + 100


def _conditions(state: RaceState) -> str:
    race = state.race
    parts = [race.track, f"{race.laps} lap{'s' * (race.laps > 1)}"]
    if len(race.cars) > 1:
        parts.append("with contact" if race.contact else "cars pass through each other")
    return "  \N{MIDDLE DOT}  ".join(parts)


def _grid(canvas: Canvas, state: RaceState, display: Display) -> None:
    cars, middle = state.race.cars[:MAX_ROWS], canvas.width / 2
    step, invite = _row_height(len(cars)), bool(display.invite and state.race.joinable)
    left, y = _card(canvas, "On the grid", _conditions(state), step * len(cars) + 100 + 48 * invite)
    for car, info in enumerate(cars):
        _entry(canvas, state, car, left, y + step * (car + 0.5), 330)
        text, colour = _readiness(info)
        canvas.text(text, (left + WIDTH - 60, y + step * (car + 0.5)), 14, colour, "midright")
    y += step * len(cars)
    if invite:
        canvas.text(
            "A friend joins, in a browser or with hotlap drive, at",
            (middle, y + 18),
            12,
            MUTED,
            "center",
        )
        link = str(Address(display.invite, state.race.id))
        canvas.text(link, (middle, y + 38), 15, WHITE, "center", WIDTH - 40)
        y += 48
    if state.seat is None:
        canvas.text("Waiting for the drivers", (middle, y + 50), 16, MUTED, "center")
        return
    canvas.keys(DRIVING_KEYS, (middle, y + 26))
    if not state.race.cars[state.seat].ready:
        canvas.keys([("Enter", "I am ready")], (middle, y + 68), 18)
    elif state.update.owner:
        canvas.keys([("Enter", "start without waiting")], (middle, y + 68), 18)
    else:
        canvas.text("Waiting for the others", (middle, y + 68), 16, MUTED, "center")


def _readiness(info: CarInfo) -> tuple[str, Colour]:
    if not info.human:
        return f"model, {info.budget_ms:g} ms", MUTED
    if not info.connected:
        return "not here yet", MUTED
    return ("ready", GREEN) if info.ready else ("not ready", YELLOW)


def _lights(canvas: Canvas, state: RaceState) -> None:
    go, count = state.race.phase == "running", max(math.ceil(state.frame.countdown_s), 1)
    x, y = canvas.width / 2, canvas.height * 0.27
    canvas.panel((x - 112, y - 40, 224, 80), (*INK, 240), 40)
    for light in range(3):
        colour = GREEN if go else RED if light <= 3 - count else (52, 57, 70)
        canvas.disc((x + 70 * (light - 1), y), 27, colour)
    canvas.shout("GO" if go else str(count), (x, y + 96), 84, GREEN if go else WHITE)
    if not go and state.seat is not None:
        width = canvas.keys_width(DRIVING_KEYS, 14) + 28
        canvas.panel((x - width / 2, canvas.height - 110, width, 40))
        canvas.keys(DRIVING_KEYS, (x, canvas.height - 90), 14)


def _result(canvas: Canvas, state: RaceState, display: Display) -> None:
    cars, result = state.frame.cars, state.race.result
    rows = state.standings[:MAX_ROWS] if state.race.phase != "cancelled" else []
    step = _row_height(len(rows))
    subtitle = state.race.cancelled_because or _conditions(state)
    left, y = _card(canvas, _verdict(state), subtitle, step * len(rows) + 84)
    columns = (left + 330, left + 416, left + 480, left + 540)
    for x, heading in zip(columns, ("TIME", "BEST LAP", "CRASHES", "MISSES"), strict=True):
        canvas.text(heading if rows else "", (x, y + 6), 10, MUTED, "midright")
    fastest_s = min(car.best_lap_s or math.inf for car in cars)
    for row, index in enumerate(rows):
        car, middle = cars[index], y + 18 + step * (row + 0.5)
        if car.status != "finished":
            time = "retired" if car.status == "retired" else "unfinished" if result else "racing"
        elif car.position > 1:
            time = f"+{car.gap_s:.3f}"
        else:
            time = clock(result.cars[index].time_s) if result else "winner"
        _entry(canvas, state, index, left, middle, 214)
        timed = state.race.cars[index].budget_ms is not None
        cells = (
            (time, WHITE if car.status == "finished" else MUTED),
            (clock(car.best_lap_s), PURPLE if car.best_lap_s == fastest_s else WHITE),
            (str(car.crashes), WHITE),
            (str(car.misses) if timed else "\N{EN DASH}", WHITE),
        )
        for x, (text, colour) in zip(columns, cells, strict=True):
            canvas.text(text, (x, middle), 15, colour, "midright")
    hints = [("Esc", "leave")]
    if state.seat is not None and display.rematch:
        hints.insert(0, ("Enter", "rematch"))
    elif state.seat is not None and result:
        hints = [("Enter", "go on")]
    canvas.keys(hints, (canvas.width / 2, y + step * len(rows) + 50), 17)


def _verdict(state: RaceState) -> str:
    own, first = state.own, state.standings[0]
    if state.race.phase == "cancelled":
        return "The race was called off"
    if own is not None and own.status == "retired":
        return "Retired"
    if (own or state.frame.cars[first]).status != "finished":
        return "The race is over"
    if own is None:
        return f"{state.race.cars[first].name} wins"
    if len(state.frame.cars) == 1:
        return "Finished"
    return "You win!" if own.position == 1 else f"You finish P{own.position}"


def _row_height(rows: int) -> float:
    return 32 if rows <= 8 else 24


def _entry(canvas: Canvas, state: RaceState, car: int, left: float, y: float, room: float) -> None:
    if car == state.seat:
        canvas.panel((left - 12, y - 13, WIDTH - 36, 26), FAINT, 8)
    badge(canvas, state, car, (left + 10, y), 10)
    canvas.text(state.race.cars[car].name, (left + 28, y), 16, room=room)
