"""What stands in the middle of the window: the grid, the lights, a pause and the result."""

import math

from hotlap.setting import TICK_RATE
from hotlap.wire.address import Address
from hotlap.wire.api import ENDED
from hotlap.wire.party import Card
from hotlap_client.race_editor import RaceEditor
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

WIDTH = 680
FOOT = 98  # the height of a card's note and keys
STATE_COLOURS: dict[str, Colour] = {"ready": GREEN, "not ready": YELLOW}
MAX_ROWS = 16
GO_TICKS = 0.7 * TICK_RATE
DRIVING_KEYS = [("Up / W", "throttle"), ("Down / S", "brake"), ("Left, Right / A, D", "steer")]


def draw_card(canvas: Canvas, state: RaceState, display: Display) -> None:
    phase, card, middle = state.race.phase, state.update.card, canvas.width / 2
    if display.lost:
        _, y = _card(canvas, "Connection lost", "Dialling again. What you recorded is kept.", 44)
        canvas.keys([("Esc", "leave")], (middle, y + 12), 15)
    elif display.leaving:
        _, y = _card(canvas, "Leave the race?", state.update.leave_warning or "", 44)
        canvas.keys([("Enter", "leave"), ("Esc", "stay")], (middle, y + 12), 15)
    elif display.editor is not None:
        _editor(canvas, display.editor)
    elif card is not None and card.kind == "room":
        _room(canvas, state, card, display)
    elif card is not None and card.kind == "result":
        _result(canvas, state, card, display)
    elif card is not None:
        _, y = _card(canvas, card.headline, card.detail or _conditions(state), FOOT)
        _foot(canvas, state, card, display, y)
    elif phase == "paused":
        _card(canvas, "Paused", "by its driver", 0)
    elif phase == "countdown" and state.race.notices and not state.frame.countdown_s:
        return  # the notice says what it is waiting for
    elif phase == "countdown" or (phase == "running" and state.frame.tick < GO_TICKS):
        _lights(canvas, state)


def _foot(canvas: Canvas, state: RaceState, card: Card, display: Display, y: float) -> None:
    """What is being waited for, and a key for each of the server's offers."""
    middle, main = canvas.width / 2, card.main if state.update.known else None
    canvas.text(card.note, (middle, y + 16), 14, GREEN, "center", WIDTH - 40)
    hints = [("Enter", main.label)] if main else []
    if not display.rematch and state.race.phase in ENDED:
        hints = [("Enter", "Go on")]
    canvas.keys([*hints, ("Esc", "Leave")], (middle, y + 46), 17)
    others = [(str(number + 1), offer.label[:32]) for number, offer in enumerate(card.others)]
    canvas.keys(others, (middle, y + 76), 13)


def _editor(canvas: Canvas, editor: RaceEditor) -> None:
    first = max(editor.chosen - MAX_ROWS + 1, 0)
    rows = editor.rows[first : first + MAX_ROWS]
    step = _row_height(len(rows))
    left, y = _card(canvas, "The next race", "Everyone stays in the party", step * len(rows) + 60)
    for at, row in enumerate(rows):
        middle = y + step * (at + 0.5)
        if first + at == editor.chosen:
            canvas.panel((left - 12, middle - 13, WIDTH - 36, 26), FAINT, 8)
        canvas.text(row.label, (left, middle), 16, room=300)
        canvas.text(row.value, (left + WIDTH - 60, middle), 16, YELLOW, "midright", 220)
    hints = [("Arrows", "choose and change"), ("Enter", "done"), ("Esc", "cancel")]
    canvas.keys(hints, (canvas.width / 2, y + step * len(rows) + 28), 15)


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


def _room(canvas: Canvas, state: RaceState, card: Card, display: Display) -> None:
    party, middle = state.update.party, canvas.width / 2
    rows = _roster(state)[:MAX_ROWS]
    step, invite = _row_height(len(rows)), bool(display.invite and party and party.open)
    body = step * len(rows) + 48 * invite + 30 + FOOT
    left, y = _card(canvas, card.headline, _conditions(state), body)
    for name, standing in rows:
        canvas.text(name, (left, y + step / 2), 16, room=380)
        colour = STATE_COLOURS.get(standing, MUTED)
        canvas.text(standing, (left + WIDTH - 60, y + step / 2), 14, colour, "midright")
        y += step
    if invite and party:
        how = "A friend joins, in a browser or with hotlap drive, at"
        canvas.text(how, (middle, y + 18), 12, MUTED, "center")
        link = str(Address(display.invite, party=party.id))
        canvas.text(link, (middle, y + 38), 15, WHITE, "center", WIDTH - 40)
        y += 48
    if party:
        canvas.keys(DRIVING_KEYS, (middle, y + 20))
    _foot(canvas, state, card, display, y + 30)


def _roster(state: RaceState) -> list[tuple[str, str]]:
    cars, party = state.race.cars, state.update.party
    models = [(car.name, f"model, {car.budget_ms:g} ms") for car in cars if not car.human]
    if party is None:
        return [(c.name, "ready" if c.ready else "not ready") for c in cars if c.human] + models
    return [
        (m.name + " (you)" * m.you + ", host" * m.host, m.state) for m in party.members
    ] + models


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


def _result(canvas: Canvas, state: RaceState, card: Card, display: Display) -> None:
    cars, result = state.frame.cars, state.race.result
    rows = state.standings[:MAX_ROWS]
    step = _row_height(len(rows))
    subtitle = card.detail or _conditions(state)
    left, y = _card(canvas, card.headline, subtitle, step * len(rows) + 24 + FOOT)
    columns = (left + 400, left + 490, left + 558, left + 620)
    for x, heading in zip(columns, ("TIME", "BEST LAP", "CRASHES", "MISSES"), strict=True):
        canvas.text(heading, (x, y + 6), 10, MUTED, "midright")
    fastest_s = min(car.best_lap_s or math.inf for car in cars)
    for row, index in enumerate(rows):
        car, middle = cars[index], y + 18 + step * (row + 0.5)
        if car.status != "finished":
            time = "retired" if car.status == "retired" else "unfinished" if result else "racing"
        elif car.position > 1:
            time = f"+{car.gap_s:.3f}"
        else:
            time = clock(result.cars[index].time_s) if result else "winner"
        _entry(canvas, state, index, left, middle, 280)
        timed = state.race.cars[index].budget_ms is not None
        cells = (
            (time, WHITE if car.status == "finished" else MUTED),
            (clock(car.best_lap_s), PURPLE if car.best_lap_s == fastest_s else WHITE),
            (str(car.crashes), WHITE),
            (str(car.misses) if timed else "\N{EN DASH}", WHITE),
        )
        for x, (text, colour) in zip(columns, cells, strict=True):
            canvas.text(text, (x, middle), 15, colour, "midright")
    _foot(canvas, state, card, display, y + step * len(rows) + 24)


def _row_height(rows: int) -> float:
    return 32 if rows <= 8 else 24


def _entry(canvas: Canvas, state: RaceState, car: int, left: float, y: float, room: float) -> None:
    if car == state.seat:
        canvas.panel((left - 12, y - 13, WIDTH - 36, 26), FAINT, 8)
    badge(canvas, state, car, (left + 10, y), 10)
    canvas.text(state.race.cars[car].name, (left + 28, y), 16, room=room)
