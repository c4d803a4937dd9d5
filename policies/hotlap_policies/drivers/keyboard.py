"""A scripted stand-in for a person at a keyboard. Its demos are scripted, never human.

It has a person's handicaps. Its keys are on or off. It acts on what it saw 150 to 250 ms ago. It
leaves a key down, or up, for at least 100 ms. Its judgement wanders, and now and then it freezes
or hits the wrong key.
"""

import math
import zlib
from collections import deque
from dataclasses import dataclass

import numpy as np

from hotlap.arrays import Floats
from hotlap.errors import HotlapError
from hotlap.latency.budget import Budget
from hotlap.policy import Driver
from hotlap.setting import SPEED, TICK_RATE, TICK_S, Setting

REACTION_TICKS = (9, 15)
HOLD_TICKS = (6, 9)
FULL, RELEASED, BRAKE = 1.0, 0.4, 0.0  # the throttle that the keys give

MISTAKE_EVERY_S = 8.0  # on average
MISTAKE_TICKS = (9, 18)
WRONG_KEY_SHARE = 0.3  # of mistakes; in the others it just fails to react
WANDER_M = 0.7  # how far from the middle it believes the middle to be
WANDER_S = 2.0  # and how long such a belief lasts

HEADING_GAIN_PER_S = 3.5
OFFSET_GAIN_PER_S2 = 4.0
PRESS_AT = 0.3  # of the grip: it ignores a smaller need to turn
BRAKING_SHARE = 0.4  # of the grip
MARGIN_M = 3.0
CRAWL_MPS = 6.0
BRAKE_AT_MPS = 1.5  # too fast by this much


@dataclass(frozen=True)
class Style:
    """What tells one such driver from another."""

    limit: float = 1.0  # the share of top speed above which it lets go of the throttle
    side: float = 0.0  # where it wants to be, in widths of the road to the right of the middle


USUAL_STYLE = Style()


class _Key:
    """A choice that must stand for a while once it has changed."""

    def __init__(self, rng: np.random.Generator) -> None:
        self.value, self._free_at, self._rng = 0.0, 0, rng

    def ask(self, value: float, tick: int) -> float:
        if value != self.value and tick >= self._free_at:
            self.value = value
            self._free_at = tick + int(self._rng.integers(*HOLD_TICKS, endpoint=True))
        return self.value


class KeyboardDriver:
    """Drives one car. All its chance comes from its first state, so a race can be repeated."""

    def __init__(self, setting: Setting, style: Style = USUAL_STYLE) -> None:
        self._car, self._style = setting.car, style
        self._range_m = setting.sensors.ray_range_m
        angles = [math.radians(angle) for angle in setting.sensors.ray_angles_deg]
        self._rays = [(math.cos(angle), math.sin(angle)) for angle in angles]
        self._ahead = int(np.abs(angles).argmin())
        self._seen: deque[list[float]] = deque(maxlen=REACTION_TICKS[1] + 1)  # a state per tick
        self._tick = self._mistake_until = 0
        self._wander_m = self._mistaken_key = 0.0

    def __call__(self, states: Floats, budget: Budget) -> Floats:
        turn_ticks = budget.turn_ticks
        if self._tick == 0:
            self._rng = np.random.default_rng(zlib.crc32(states.astype("<f4").tobytes()))
            self._steer, self._pedal = _Key(self._rng), _Key(self._rng)
            self._reaction = REACTION_TICKS[1]
        self._seen.extend([states[0].tolist()] * turn_ticks)
        self._drift(turn_ticks)
        steer, throttle = self._keys() if self._tick >= self._reaction else (0.0, RELEASED)
        if self._tick < self._mistake_until:
            steer, throttle = self._mistaken_key, self._pedal.value
        action = self._steer.ask(steer, self._tick), self._pedal.ask(throttle, self._tick)
        self._tick += turn_ticks
        return np.array([action], np.float32)

    def _drift(self, ticks: int) -> None:
        """Lets its reaction time and its judgement wander, and its mistakes begin."""
        rng, seconds = self._rng, ticks * TICK_S
        if self._tick % TICK_RATE < ticks:
            self._reaction = int(rng.integers(*REACTION_TICKS, endpoint=True))
        kept = math.exp(-seconds / WANDER_S)
        self._wander_m = kept * self._wander_m + math.sqrt(1 - kept**2) * rng.normal(0, WANDER_M)
        if rng.random() < seconds / MISTAKE_EVERY_S:
            wrong = rng.random() < WRONG_KEY_SHARE
            self._mistaken_key = float(rng.choice((-1, 1))) if wrong else self._steer.value
            length = HOLD_TICKS[0] if wrong else rng.integers(*MISTAKE_TICKS, endpoint=True)
            self._mistake_until = self._tick + int(length)

    def _keys(self) -> tuple[float, float]:
        car = self._car
        view = self._seen[-1 - self._reaction]
        speed = view[SPEED] * car.top_speed_mps
        # The road runs from between the outermost rays' ends to between the innermost ones'.
        near_x, near_y = self._between(view, 0, len(self._rays) - 1)
        far_x, far_y = self._between(view, self._ahead - 1, self._ahead + 1)
        heading, offset = math.atan2(far_y - near_y, far_x - near_x), near_y + self._wander_m
        offset += self._style.side * (view[0] + view[SPEED - 1]) * self._range_m
        need = HEADING_GAIN_PER_S * max(speed, CRAWL_MPS) * heading
        need = (need + OFFSET_GAIN_PER_S2 * offset) / car.grip_mps2
        steer = math.copysign(1, need) if abs(need) > PRESS_AT else 0.0

        room = view[self._ahead] * self._range_m - MARGIN_M
        if room < 0:  # nose to the wall: the road's direction is lost, so turn to the open side
            left, right = view[: self._ahead], view[self._ahead + 1 : SPEED]
            steer = math.copysign(1, max(right) - max(left))
        wanted = max(math.sqrt(2 * BRAKING_SHARE * car.grip_mps2 * max(room, 0)), CRAWL_MPS)
        wanted = min(wanted, self._style.limit * car.top_speed_mps)
        coasting = RELEASED * car.top_speed_mps
        if speed > wanted + BRAKE_AT_MPS and wanted < coasting:
            return steer, BRAKE
        return steer, FULL if wanted > max(speed, coasting) else RELEASED

    def _between(self, view: list[float], left: int, right: int) -> tuple[float, float]:
        """Half-way between where two rays end: metres ahead, and to the right."""
        (left_x, left_y), (right_x, right_y) = self._rays[left], self._rays[right]
        a, b = view[left] * self._range_m / 2, view[right] * self._range_m / 2
        return a * left_x + b * right_x, a * left_y + b * right_y


def keyboard_driver(setting: Setting, style: Style = USUAL_STYLE) -> Driver:
    angles = setting.sensors.ray_angles_deg
    if not 2 <= np.abs(angles).argmin() < len(angles) - 2:
        raise HotlapError("the keyboard driver needs a ray ahead, and two on each side of it")
    return Driver("keyboard", lambda: KeyboardDriver(setting, style), setting=setting)
