"""The pygame window's frame rate and response with 8 cars, near its server and 80 ms from it.

It needs no screen. Set SDL_VIDEODRIVER (x11, wayland, cocoa, windows) to draw on a real one.

Response: another thread presses a steering key at a random moment while the car runs straight.
`turn` counts the frames finished from then until one in which the car is drawn turned, and
`confirmed` until one in which the server's own heading has turned, without the window's look-ahead.
Both count the first change, however small: steering takes ten ticks to reach full lock. The front
wheels are drawn at full lock in the `turn` frame.

Driving: the scripted `keyboard` driver, which reacts in 150 to 250 ms as people do, then presses
the keys from what the window knows. All of it is drawn from behind, with telemetry on.
"""

import asyncio
import contextlib
import json
import os
import random
import threading
from time import perf_counter, thread_time

import numpy as np
import pygame

from benchmarks.delay_proxy import delayed
from benchmarks.inputs import Inputs
from hotlap.latency.budget import Budget
from hotlap.setting import SPEED, STEERING, TICK_RATE, TICK_S
from hotlap.wire.address import Address
from hotlap.wire.api import MatchRequest, OpponentChoice
from hotlap_client.entrance import enter
from hotlap_client.race_state import RaceState
from hotlap_client.window import Window, WindowOptions
from hotlap_policies.drivers.keyboard import KeyboardDriver
from support.processes import running

OPPONENTS = 7
ADDED_MS = (0, 80)
TURNED = 1e-5  # radians; the first tick of steering turns a car 100 times as far
SETTLE_S = 0.12
PRESS_S, DRIVE_S = 8, 30


class Run:
    """Steps a window, and notes when each frame was finished and what it cost."""

    def __init__(self, window: Window) -> None:
        self.window = window
        self.finished_at: list[float] = []
        self.costs_s: list[float] = []
        self._held: set[int] = set()

    @property
    def state(self) -> RaceState:
        assert self.window.state is not None
        return self.window.state

    def frame(self) -> None:
        began = thread_time()
        self.window.step()
        self.finished_at.append(perf_counter())
        self.costs_s.append(thread_time() - began)
        if not self.window.is_open:
            raise SystemExit("the window closed")

    def hold(self, *keys: int) -> None:
        for key in self._held ^ set(keys):
            kind = pygame.KEYDOWN if key in keys else pygame.KEYUP
            pygame.event.post(pygame.event.Event(kind, key=key))
        self._held = set(keys)

    def angles(self) -> np.ndarray:
        """The car's heading as it was drawn, and without the look-ahead."""
        drawn = self.window.painter.poses[OPPONENTS].angle
        return np.array([drawn, drawn - self.window.display.turn])

    def press(self, rng: random.Random) -> list[tuple[int, float]] | None:
        """Frames and seconds from a key press to each of the two turns, unless it met a wall."""
        calm_since, angles = perf_counter(), self.angles()
        while perf_counter() - calm_since < SETTLE_S:
            self.frame()
            car = self.state.frame.cars[OPPONENTS]
            if car.state[STEERING] or car.state[SPEED] < 0.1 or any(self.angles() != angles):
                calm_since, angles = perf_counter(), self.angles()
            if car.touching:
                return None
        rays, pressed_at = car.state[:SPEED], []

        def push() -> None:
            pressed_at.append(perf_counter())
            self.hold(pygame.K_LEFT if rays[2] > rays[4] else pygame.K_RIGHT)

        threading.Timer(rng.uniform(0, 2 * TICK_S), push).start()
        seen: dict[int, tuple[int, float]] = {}
        while len(seen) < len(angles):
            self.frame()
            for which in np.flatnonzero(abs(self.angles() - angles) > TURNED) if pressed_at else ():
                frames = sum(at > pressed_at[0] for at in self.finished_at)
                seen.setdefault(which, (frames, self.finished_at[-1] - pressed_at[0]))
            if seen:
                self.hold()  # a short tap keeps the car on the road
        return None if self.state.frame.cars[OPPONENTS].touching else [seen[0], seen[1]]

    def drive(self, seconds: float) -> dict[str, float]:
        typist, before = KeyboardDriver(self.state.hello.setting), self.state.frame
        tick, pedals = before.tick, {1.0: [pygame.K_UP], 0.0: [pygame.K_DOWN]}
        while tick < before.tick + seconds * TICK_RATE and not self.state.is_over:
            self.frame()
            if (frame := self.state.frame).tick > tick:
                states = np.array([frame.cars[OPPONENTS].state], np.float32)
                steer, throttle = typist(
                    states, Budget(min(frame.tick - tick, TICK_RATE) * 1000 // TICK_RATE)
                )[0].tolist()
                wheel = [pygame.K_RIGHT if steer > 0 else pygame.K_LEFT] if steer else []
                self.hold(*wheel, *pedals.get(throttle, []))
                tick = frame.tick
        first, last = before.cars[OPPONENTS], self.state.frame.cars[OPPONENTS]
        return {
            "seconds": round((tick - before.tick) * TICK_S, 1),
            "distance_m": round(last.distance_m - first.distance_m),
            "crashes": last.crashes - first.crashes,
        }


def measure(server: Address) -> dict[str, object]:
    wish = MatchRequest(
        track="", laps=50, driver="keys", opponents=[OpponentChoice(name="rules")] * OPPONENTS
    )
    seat, _ = asyncio.run(enter(server, wish, watch=False))
    with contextlib.closing(Window(seat, WindowOptions(ready=True))) as window:
        surface = pygame.display.set_mode((1280, 720), pygame.RESIZABLE)
        size, window.display.telemetry = surface.get_size(), True
        while not (window.state and window.state.frame.tick):
            Run(window).frame()
        run, rng, presses = Run(window), random.Random(0), []
        while run.state.frame.tick < PRESS_S * TICK_RATE and (press := run.press(rng)):
            presses.append(press)
        run.hold()
        driving = run.drive(DRIVE_S)

    gaps_ms = np.diff(run.finished_at) * 1000
    report: dict[str, object] = {
        "size": size,
        "cars": len(run.state.frame.cars),
        "frames_per_s": round(1000 / gaps_ms.mean(), 1),
        "frame_gap_ms": spread(gaps_ms),
        "frame_cpu_ms": spread(np.array(run.costs_s) * 1000),
        "presses": len(presses),
    }
    for which, name in enumerate(("turn", "confirmed") if presses else ()):
        frames, seconds = np.array(presses)[:, which].T
        report |= {f"{name}_frames": spread(frames), f"{name}_ms": spread(seconds * 1000)}
    return report | {"scripted_driving": driving}


def spread(values: np.ndarray) -> dict[str, float]:
    figures = np.quantile(values, [0.5, 0.99, 1], method="inverted_cdf").round(1).tolist()
    return dict(zip(("p50", "p99", "max"), figures, strict=True))


def run(inputs: Inputs) -> None:
    os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    report = {}
    with running(*inputs.serve("rules"), "--track", inputs.longest) as server:
        for added_ms in ADDED_MS:
            with delayed(server.url, added_ms) as url:
                report[f"added_{added_ms}_ms"] = measure(Address(url))
    print("The window:", json.dumps(report, indent=2))
