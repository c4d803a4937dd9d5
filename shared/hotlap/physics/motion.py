"""How an action moves a car: a kinematic bicycle inside a grip circle."""

import math

from hotlap.compiled import inlined
from hotlap.physics.layout import Record
from hotlap.setting import TICK_S

STANDSTILL_MPS = 0.05  # speed only decays towards zero, so below this a braking car stops


@inlined
def clamp(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)


@inlined
def drive(car: Record, parameters: Record, steer: float, throttle: float) -> None:
    reach = parameters.steer_rate_per_s * TICK_S
    car.steering = clamp(steer, car.steering - reach, car.steering + reach)

    # Full steering asks for the whole grip, so a key press is usable at any speed.
    grip, speed = parameters.grip_mps2, car.speed
    curvature = car.steering * grip / max(speed * speed, grip / parameters.max_curvature_per_m)
    along = parameters.throttle_gain_per_s * (throttle * parameters.top_speed_mps - speed)
    along = clamp(along, -parameters.max_brake_mps2, parameters.max_accel_mps2)
    across = curvature * speed * speed
    share = grip / max(math.sqrt(along * along + across * across), grip)

    car.speed = clamp(speed + share * along * TICK_S, 0.0, parameters.top_speed_mps)
    if throttle == 0.0 and car.speed < STANDSTILL_MPS:
        car.speed = 0.0
    distance = 0.5 * (speed + car.speed) * TICK_S

    # Half of the turn comes before the move and half after it, so the car follows the arc's
    # chord. Series stand in for sin and cos, whose last bits differ between processors.
    angle = -0.5 * share * curvature * distance
    square = angle * angle
    cos = 1.0 - square * (1 / 2 - square * (1 / 24))
    sin = angle * (1.0 - square * (1 / 6))
    hx, hy = car.hx * cos - car.hy * sin, car.hx * sin + car.hy * cos
    car.from_x, car.from_y = car.x, car.y
    car.x += hx * distance
    car.y += hy * distance
    hx, hy = hx * cos - hy * sin, hx * sin + hy * cos
    unit = 1.5 - 0.5 * (hx * hx + hy * hy)  # one Newton step keeps the length at 1
    car.hx, car.hy = hx * unit, hy * unit
