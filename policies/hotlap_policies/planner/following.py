"""Follows a planned line: the line's own curvature and braking, and a correction for the error."""

import math

import numpy as np

from hotlap.arrays import Floats
from hotlap.compiled import in_place, inlined
from hotlap.physics.layout import Record, Records
from hotlap.physics.motion import clamp, drive
from hotlap.setting import TICK_S
from hotlap_policies.planner.mapping import relative

SETTLE_S, SETTLE_M = 0.3, 3.0  # an error fades over the longer of these
SPEED_SETTLE_S = 0.1
LOOK_AHEAD_TICKS = 150  # over which it must stay clear of the walls to take the wheel

# A point of the line. `left` and `right` are the room for the car's centre, and `station` is that
# of the map's path beside it.
NODE = np.dtype(
    [
        (name, "f8")
        for name in ("x", "y", "hx", "hy", "station", "curvature", "speed", "left", "right")
    ]
)


@inlined
def node_behind(line: Records, node: int, x: float, y: float) -> int:
    """Walks from a node nearby to the last one that the point has passed."""
    count = len(line)
    for _ in range(count):
        if relative(line[(node + 1) % count], x, y)[0] < 0:
            break
        node = (node + 1) % count
    return node


@inlined
def _control(
    car: Record, parameters: Record, line: Records, node: int
) -> tuple[float, float, float]:
    """The action, and the room that is left to the nearer wall."""
    count = len(line)
    back, front = line[node], line[(node + 1) % count]
    (done, left), (to_go, next_left) = relative(back, car.x, car.y), relative(front, car.x, car.y)
    span = max(done - to_go, 1e-6)
    share = clamp(done / span, 0.0, 1.0)
    curvature = back.curvature + share * (front.curvature - back.curvature)
    error = left + share * (next_left - left) + curvature * done * to_go / 2
    hx, hy = back.hx + share * (front.hx - back.hx), back.hy + share * (front.hy - back.hy)
    slant = math.atan2(hx * car.hy - hy * car.hx, hx * car.hx + hy * car.hy)

    speed, grip = car.speed, parameters.grip_mps2
    settle = max(SETTLE_M, SETTLE_S * speed)
    curvature += (front.curvature - back.curvature) * speed * TICK_S / 2 / span
    curvature -= 2 * slant / settle + clamp(error, -settle / 4, settle / 4) / settle**2
    steer = -curvature * max(speed * speed, grip / parameters.max_curvature_per_m) / grip
    steer = clamp(steer, -1.0, 1.0)

    along = (front.speed**2 - back.speed**2) / (2 * span)
    excess = speed - math.sqrt(back.speed**2 + 2 * along * span * share)
    along -= excess / SPEED_SETTLE_S
    # Steering comes first, unless the car is so fast that it must brake to make the corner.
    spare = math.sqrt(grip**2 - min(abs(curvature) * speed * speed, grip) ** 2)
    along = clamp(along, -spare - max(excess - 0.3, 0.0) / SPEED_SETTLE_S, spare)
    throttle = (speed + along / parameters.throttle_gain_per_s) / parameters.top_speed_mps
    to_left = back.left + share * (front.left - back.left) - error
    to_right = back.right + share * (front.right - back.right) + error
    return steer, clamp(throttle, 0.0, 1.0), min(to_left, to_right)


@in_place
def hold(cars: Records, setting: Records, action: Floats, ticks: int) -> None:
    for _ in range(ticks):
        drive(cars[0], setting[0], action[0], action[1])


@in_place
def follow(
    cars: Records, setting: Records, line: Records, node: int, rows: Floats, ticks: int
) -> tuple[int, int, int]:
    """Drives `cars[0]` on in thought for some ticks, and writes the first actions into `rows`.

    It stops early at a wall, once `rows` is full. Returns the ticks that it stayed clear, the node
    of the first touch or else the last one reached, and the nodes that it passed.
    """
    car, parameters, clear, passed, touched = cars[0], setting[0], ticks, 0, -1
    for tick in range(ticks):
        reached = node_behind(line, node, car.x, car.y)
        node, passed = reached, passed + (reached - node) % len(line)
        steer, throttle, room = _control(car, parameters, line, node)
        if room < 0 and touched < 0:
            clear, touched = tick, node
        if tick < len(rows):
            rows[tick, 0], rows[tick, 1] = steer, throttle
        elif touched >= 0:
            break
        drive(car, parameters, steer, throttle)
    return clear, node if touched < 0 else touched, passed
