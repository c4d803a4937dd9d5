"""The game's window: one loop that reads the controls, takes in the news, and draws."""

import contextlib
import os
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter, sleep
from typing import NamedTuple

import pygame

from hotlap.errors import HotlapError
from hotlap.race.result import RaceResult
from hotlap.system.pauses import shorten_pauses
from hotlap.system.signals import stop_requests
from hotlap.wire.address import Address
from hotlap.wire.api import ENDED
from hotlap.wire.party import Offer
from hotlap.wire.stream import Command, Frame, Hello, RaceUpdate
from hotlap_client import DEMO_FOLDER
from hotlap_client.connection import Catalogue, Connection, Lost, Move, News, Notice
from hotlap_client.input_log import InputLog
from hotlap_client.race_editor import RaceEditor
from hotlap_client.race_state import RaceState
from hotlap_client.view.cars import icon
from hotlap_client.view.display import Display
from hotlap_client.view.painter import Painter
from hotlap_client.wheel import Button, Wheel

SIZE = (1280, 720)
FRAME_RATES = (60, 144)  # the display's own rate is used, within these
RESULT_S = 4.0  # how long a window that offers no rematch shows the result


@dataclass(frozen=True)
class WindowOptions:
    record: Path | None = None  # start with recording on, and save here
    ready: bool = False  # do not wait for Enter
    rematch: bool = True  # else the window closes after one race
    caption: str = ""
    invite: str = ""  # the server's address as others reach it


class WindowResult(NamedTuple):
    result: RaceResult | None  # of the last race that the person saw through
    demos: list[Path]


def require_display() -> None:
    # SDL tries Wayland's library, which complains aloud, and then settles for drawing to nowhere.
    chosen = os.environ.get("SDL_VIDEODRIVER")
    desktop = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY")))
    with contextlib.suppress(pygame.error):
        if chosen or desktop:
            pygame.display.init()
            if chosen or pygame.display.get_driver() not in ("offscreen", "dummy"):
                return
    raise HotlapError("there is no display for a window; use `hotlap serve` and a browser instead")


class Window:
    """Call `step` for each frame while `is_open`, and then `close`."""

    def __init__(self, address: Address, options: WindowOptions) -> None:
        require_display()
        pygame.font.init()
        pygame.display.set_icon(icon())
        pygame.display.set_caption(f"Hotlap: {options.caption}" if options.caption else "Hotlap")
        pygame.display.set_mode(_fitting_size(), pygame.RESIZABLE)
        pygame.key.stop_text_input()  # or a held letter brings up a menu of accents
        shorten_pauses()
        self.is_open = True
        self.state: RaceState | None = None
        self.display = Display(options.caption, options.invite, options.rematch)
        self.painter = Painter()
        self._options, self._wheel = options, Wheel()
        self._connection = Connection(
            address,
            options.record or DEMO_FOLDER,
            ready=options.ready,
            record=options.record is not None,
        )
        self._hello: Hello | None = None
        self._update: RaceUpdate | None = None
        self._inputs = InputLog()
        self._result_at: float | None = None
        slowest, fastest = FRAME_RATES
        self._frame_s = 1 / min(max(pygame.display.get_current_refresh_rate(), slowest), fastest)
        self._due = perf_counter()

    def step(self) -> None:
        """Waits until a frame is due, and makes it."""
        self._due = max(self._due + self._frame_s, perf_counter() - self._frame_s)
        sleep(max(self._due - perf_counter(), 0))
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                self.is_open = False
            elif button := self._wheel.hear(event):
                self._press(button)
        self._drive(perf_counter())
        for arrived, news in self._connection.news():
            self._hear(news, arrived)

        now = perf_counter()
        if self._connection.failure or (self._result_at and now - self._result_at > RESULT_S):
            self.is_open = False
        self.display.turn = self._turn_to_come(now)
        self.display.round_trip_s = self._inputs.round_trip_s
        surface = pygame.display.get_surface()
        assert surface is not None
        self.painter.paint(surface, self.state, self.display, now)
        pygame.display.flip()

    def close(self) -> WindowResult:
        """Raises what ended the connection, if anything did, but only once the demo is saved."""
        pygame.display.quit()
        self._connection.close()
        for arrived, news in self._connection.news():
            if isinstance(news, Notice):
                self._hear(news, arrived)
        if self._connection.failure:
            raise self._connection.failure
        return WindowResult(self._connection.result, self._connection.demos)

    def _press(self, button: Button) -> None:
        state, display, send = self.state, self.display, self._connection.send
        if state is not None and display.editor is not None:
            self._edit(state, display.editor, button)
        elif button == "leave" or (button == "confirm" and display.leaving):
            self._leave(confirmed=button == "confirm")
        elif button == "camera":
            display.whole_track = not display.whole_track
        elif button == "telemetry":
            display.telemetry = not display.telemetry
        elif state is None:
            return
        elif button == "next":
            state.follow_next()
        elif not state.update.known or display.lost:
            return
        elif button == "confirm" or button.isdigit():
            self._choose(state, button)
        elif button == "record" and state.seat is not None:
            send(Command(type="stop_recording" if state.update.recording else "record"))
        elif button == "discard":
            send(Command(type="discard"))
        elif button == "pause" and state.update.can_pause:
            send(Command(type="resume" if state.race.phase == "paused" else "pause"))
        elif button == "pause" and state.update.leave_warning:
            display.toast("A race with other people cannot be paused", perf_counter())

    def _leave(self, *, confirmed: bool) -> None:
        """Esc asks first while a race is on. Then Enter leaves, and Esc stays."""
        update, display = self.state and self.state.update, self.display
        if confirmed or display.lost or not (update and update.leave_warning):
            self.is_open = False
            return
        display.leaving = not display.leaving
        if display.leaving and update.can_pause:
            self._connection.send(Command(type="pause"))

    def _choose(self, state: RaceState, button: Button) -> None:
        """Enter takes a card's main offer, and a digit one of the others."""
        if (card := state.update.card) is None:
            return
        offer = {"confirm": card.main, **{str(n + 1): o for n, o in enumerate(card.others)}}.get(
            button
        )
        if offer is None:
            self.is_open = self._options.rematch or state.race.phase not in ENDED
        elif offer.action == "change" and offer.settings is None:
            self._connection.send("catalogue")
        elif offer.action in ("rematch", "change"):
            self._connection.send(Move(offer, state.race.id))
        elif offer.action != "join":
            self._connection.send(Command.model_validate({"type": offer.action}))

    def _edit(self, state: RaceState, editor: RaceEditor, button: Button) -> None:
        if button in ("throttle", "brake"):
            editor.choose(1 if button == "brake" else -1)
        elif button in ("left", "right"):
            editor.change(1 if button == "right" else -1)
        elif button in ("confirm", "leave"):
            self.display.editor = None
            if button == "confirm":
                offer = Offer(action="change", label="", settings=editor.settings)
                self._connection.send(Move(offer, state.race.id))

    def _drive(self, now: float) -> None:
        # Repeated from here, not by the network's thread, so that a frozen window stops its car.
        driver_input = self.display.driver_input = self._wheel.read()
        seated = self.state is not None and self.state.seat is not None
        if seated and not self.display.lost and (message := self._inputs.due(driver_input, now)):
            self._connection.send(message)

    def _turn_to_come(self, now: float) -> float:
        state = self.state
        if state is None or state.seat is None or state.race.phase != "running" or state.is_over:
            return 0.0
        car, pupil = state.frame.cars[state.seat], state.race.cars[state.seat].pupil
        return self._inputs.turn_to_come(car, state.hello.setting.car, now, pupil=pupil)

    def _hear(self, news: News, arrived: float) -> None:
        match news:
            case Hello():
                self._hello, self.display.lost = news, False
            case RaceUpdate():
                self._update = news
                self.display.leaving &= news.leave_warning is not None
                if not (news.owner and news.card and news.card.offers):
                    self.display.editor = None
                if news.news:
                    self.display.toast(". ".join(news.news), arrived)
                if news.race.phase in ENDED and not self._options.rematch:
                    self._result_at = self._result_at or arrived
            case Frame() if self._hello and self._update:
                if self.state is None or self.state.race.id != self._update.race.id:
                    self.state = RaceState(self._hello, self._update, news)
                self.state.advance(self._update, news, arrived)
                if self.state.own is not None:
                    self._inputs.note(self.state.own, arrived)
            case Catalogue() if self._update and (party := self._update.party) and party.settings:
                self.display.editor = RaceEditor(party.settings, news)
            case Lost():
                self.display.lost = True
            case Notice(text):
                self.display.toast(text, arrived)
                with contextlib.suppress(OSError):  # the terminal may be what was closed
                    print(text, file=sys.stderr, flush=True)


def play(address: Address, options: WindowOptions) -> WindowResult:
    """Runs the window until it is closed. A signal closes it too, and then is raised as Ctrl-C."""
    stop = threading.Event()
    # However often Ctrl-C is pressed, it cannot cut the saving of a demo short.
    with stop_requests(stop.set, second_kills=False):
        window = Window(address, options)
        try:
            while window.is_open and not stop.is_set():
                window.step()
        finally:
            outcome = window.close()
    if stop.is_set():
        raise KeyboardInterrupt
    return outcome


def _fitting_size() -> tuple[int, int]:
    width, height = pygame.display.get_desktop_sizes()[0]
    share = min(0.92 * width / SIZE[0], 0.85 * height / SIZE[1], 1)
    return round(SIZE[0] * share), round(SIZE[1] * share)
