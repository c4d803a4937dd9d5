"""The inputs that were lately sent: when the next is due, and what they have yet to do."""

import math
from collections import deque

from hotlap.setting import SPEED, STEERING, TICK_S, Car
from hotlap.wire.stream import CarFrame, Input
from hotlap_client.wheel import DriverInput

REPEAT_S = 0.1  # an input holds for half a second
KEPT = 128
MAX_LEAD_S = 0.25
STEP_S = TICK_S / 2
NEW_SAMPLE_SHARE = 0.1


class InputLog:
    def __init__(self) -> None:
        self.round_trip_s: float | None = None  # from an input to the first frame that it moved
        self._sent: deque[tuple[float, Input]] = deque(maxlen=KEPT)
        self._driver_input: DriverInput | None = None
        self._id = self._timed_id = 0

    def due(self, driver_input: DriverInput, now: float) -> Input | None:
        """The input to send now, if any."""
        if driver_input == self._driver_input and now - self._sent[-1][0] < REPEAT_S:
            return None
        self._driver_input, self._id = driver_input, self._id + 1
        self._sent.append((now, Input(**driver_input._asdict(), id=self._id)))
        return self._sent[-1][1]

    def note(self, car: CarFrame, arrived: float) -> None:
        if car.input_id == self._timed_id:
            return
        self._timed_id = car.input_id
        for sent_at, message in self._sent:
            if message.id == car.input_id and arrived > sent_at:
                sample, so_far = arrived - sent_at, self.round_trip_s or arrived - sent_at
                self.round_trip_s = so_far + NEW_SAMPLE_SHARE * (sample - so_far)

    def turn_to_come(self, car: CarFrame, parameters: Car, now: float, *, pupil: bool) -> float:
        """The angle by which the inputs that the picture does not show yet will turn the car.

        Drawing it so makes it answer at once over a slow line. Its place is never guessed, so it
        is never seen in a wall and never has to jump back.
        """
        lead_s = min((self.round_trip_s or 0) + TICK_S, MAX_LEAD_S)
        steps = math.ceil(lead_s / STEP_S)
        step_s, speed = lead_s / steps, car.state[SPEED] * parameters.top_speed_mps
        full_lock = parameters.grip_mps2 / max(
            speed**2, parameters.grip_mps2 / parameters.max_curvature_per_m
        )
        steering, reach, turn = car.state[STEERING], parameters.steer_rate_per_s * step_s, 0.0
        for ago in reversed(range(steps)):
            held = next((m for at, m in reversed(self._sent) if at <= now - ago * step_s), None)
            asked = held.steer if held and (held.hands_on or not pupil) else car.action[0]
            steering = min(max(asked, steering - reach), steering + reach)
            turn -= steering * full_lock * speed * step_s
        return turn
