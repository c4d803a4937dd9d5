"""Where the car is, by dead reckoning with its own equations.

A policy is not told which of its answers were missed, or how many turns were skipped. So each row
of each answer steers a hair differently, and the steering in the next state shows which one ran.
"""

import numpy as np

from hotlap.arrays import Doubles, Floats
from hotlap.compiled import in_place, inlined
from hotlap.latency.budget import Budget, hold_ticks
from hotlap.physics.layout import CAR, Record, Records, parameters_of
from hotlap.physics.motion import clamp, drive
from hotlap.setting import SPEED, STEERING, TICK_S, Setting

# Steering is rounded to a notch, and each row's number is written into the bits below that.
NOTCH, HAIR = 2.0**-12, 2.0**-20
SAME_SPEED_MPS = 2e-4  # a state is float32
CAP_BISECTIONS = 22

NOW, NEXT, _TRIAL = 0, 1, 2  # of `Odometer.cars`


class Odometer:
    """`cars[NOW]` is the car of the latest state, and `cars[NEXT]` the one that an answer to it
    will meet. Both are in a frame whose origin is where the policy started.
    """

    def __init__(self, setting: Setting, budget: Budget) -> None:
        self.cars: Records = np.zeros(3, CAR)
        self.cars["hx"] = 1
        self.parameters, self.ticks = parameters_of(setting), 0
        self._turn_ticks, hold = budget.turn_ticks, hold_ticks(budget.turn_ticks)
        self.answer: Floats = np.zeros((hold, 2), np.float32)  # for the driver to fill in
        # From now on, if the latest answer is missed.
        self._scheduled: Floats = np.zeros((hold + budget.turn_ticks, 2), np.float32)
        self._caps = np.ones(2)  # on the throttle, by a handicap: the known one, and a guess

    def advance(self, state: Floats) -> bool:
        """False after a jolt: a wall, a car or a rescue has moved the car by an unknown amount."""
        ticks, explained = _advance(
            self.cars,
            self.parameters,
            self._scheduled,
            self.answer,
            self._turn_ticks,
            self._caps,
            state,
        )
        self.ticks += ticks
        return explained

    def marked_answer(self) -> Floats:
        _mark(self.answer, self.cars, self.parameters)
        return self.answer.copy()


@inlined
def _action(
    scheduled: Floats, answer: Floats, turn_ticks: int, taken: bool, tick: int
) -> tuple[float, float]:
    rows, row = scheduled, tick
    if taken and tick >= turn_ticks - 1:
        rows, row = answer, tick - turn_ticks + 1
    return (float(rows[row, 0]), float(rows[row, 1])) if row < len(rows) else (0.0, 0.0)


@inlined
def _drive_on(
    car: Record,
    parameters: Record,
    plans: tuple[Floats, Floats, int],
    taken: bool,
    cap: float,
    ticks: tuple[int, int],
) -> None:
    for tick in range(ticks[0], ticks[1]):
        steer, throttle = _action(plans[0], plans[1], plans[2], taken, tick)
        drive(car, parameters, steer, min(throttle, cap))


@inlined
def _search(
    cars: Records,
    parameters: Record,
    plans: tuple[Floats, Floats, int],
    cap: float,
    state: Floats,
    tolerance_mps: float,
) -> tuple[bool, int]:
    """Whether the answer was taken, and the ticks that have passed: 0 if nothing fits the state."""
    car, turn_ticks = cars[_TRIAL], plans[2]
    # Turns are seldom skipped after an answer that came in time, so that is tried last.
    for taken, longest in ((True, turn_ticks), (False, len(plans[1])), (True, len(plans[1]))):
        cars[_TRIAL] = cars[NOW]
        for ticks in range(turn_ticks, longest + 1, turn_ticks):
            _drive_on(car, parameters, plans, taken, cap, (ticks - turn_ticks, ticks))
            if (
                abs(car.steering - state[STEERING]) < HAIR / 3
                and abs(car.speed - state[SPEED] * parameters.top_speed_mps) < tolerance_mps
            ):
                return taken, ticks
    return True, 0


@in_place
def _advance(
    cars: Records,
    setting: Records,
    scheduled: Floats,
    answer: Floats,
    turn_ticks: int,
    caps: Doubles,
    state: Floats,
) -> tuple[int, bool]:
    parameters, plans = setting[0], (scheduled, answer, turn_ticks)
    speed, taken, ticks = state[SPEED] * parameters.top_speed_mps, True, 0
    for cap in (caps[0], caps[1], 1.0):
        taken, ticks = _search(cars, parameters, plans, cap, state, SAME_SPEED_MPS)
        if ticks:
            caps[0] = cap
            break
    explained = ticks > 0
    if not explained:
        taken, ticks = _search(cars, parameters, plans, caps[0], state, np.inf)
        ticks, low, high = max(ticks, turn_ticks), 0.0, 1.0
        for _ in range(CAP_BISECTIONS):
            caps[1], cars[_TRIAL] = (low + high) / 2, cars[NOW]
            _drive_on(cars[_TRIAL], parameters, plans, taken, caps[1], (0, ticks))
            low, high = (caps[1], high) if cars[_TRIAL].speed < speed else (low, caps[1])

    _drive_on(cars[NOW], parameters, plans, taken, caps[0], (0, ticks))
    cars[NOW].speed, cars[NOW].steering = speed, state[STEERING]
    for row in range(len(scheduled)):
        steer, throttle = _action(scheduled, answer, turn_ticks, taken, ticks + row)
        scheduled[row, 0], scheduled[row, 1] = steer, throttle
    cars[NEXT] = cars[NOW]
    _drive_on(cars[NEXT], parameters, plans, False, caps[0], (0, turn_ticks - 1))
    return ticks, explained


@in_place
def _mark(answer: Floats, cars: Records, setting: Records) -> None:
    # The steering must get to the first row within a tick, or a miss could look the same.
    reach = setting[0].steer_rate_per_s * TICK_S - NOTCH
    answer[0, 0] = clamp(answer[0, 0], cars[NEXT].steering - reach, cars[NEXT].steering + reach)
    for row in range(len(answer)):
        steer = np.rint(answer[row, 0] / NOTCH) * NOTCH
        answer[row, 0] = steer - row * (HAIR if steer > 0 else -HAIR)
