"""The hand-written driver: steer towards room, and be able to stop in the room ahead."""

import functools
import math

import numpy as np

from hotlap.arrays import Doubles, Floats
from hotlap.compiled import compiled
from hotlap.latency.budget import Budget
from hotlap.policy import Driver
from hotlap.setting import STEERING, Setting

STEER_GAIN = 2.6
MARGIN_M = 2.0  # room ahead that it never plans to use
BRAKING_SHARE = 0.62  # of the grip
CRAWL_MPS = 3.0  # it cannot steer without moving

# In a dead end, no ray near the front is long. It keeps room there for turning round in.
NEAR_FRONT = 0.6  # the sine of a ray's angle
TURNING_M = 13.0
TURNING_SHARE = 0.82  # of the grip
# Both sides look alike there too. As the room ahead falls from TIGHT_M to nothing, it steers
# harder, and keeps to the way that it has begun to turn.
TIGHT_M = 20.0
TIGHT_GAIN = 6.0


@functools.cache
def rules_driver(setting: Setting) -> Driver:
    angles = np.radians(setting.sensors.ray_angles_deg)
    sideways, front = np.sin(angles), int(np.abs(angles).argmin())
    reach, grip, top = setting.sensors.ray_range_m, setting.car.grip_mps2, setting.car.top_speed_mps

    def act(states: Floats, budget: Budget) -> Floats:
        return _actions(np.ascontiguousarray(states, np.float32), sideways, front, reach, grip, top)

    return Driver("rules", lambda: act, batch=True, setting=setting)


@compiled
def _actions(
    states: Floats, sideways: Doubles, front: int, reach: float, grip: float, top_speed: float
) -> Floats:
    actions = np.empty((len(states), 2), np.float32)
    for row in range(len(states)):
        ahead = furthest = states[row, front] * reach
        rightward, around = 0.0, 1.0
        for ray in range(len(sideways)):
            room = states[row, ray] * reach
            rightward += room * sideways[ray]
            around += room * (ray != front)
            furthest = max(furthest, room * (abs(sideways[ray]) < NEAR_FRONT))
        tight = max(1 - ahead / TIGHT_M, 0.0)
        steer = (STEER_GAIN + TIGHT_GAIN * tight) * rightward / around
        actions[row, 0] = min(max(steer + tight * states[row, STEERING], -1.0), 1.0)
        stoppable = min(BRAKING_SHARE * (ahead - MARGIN_M), TURNING_SHARE * (furthest - TURNING_M))
        speed = math.sqrt(2 * grip * max(stoppable, 0.0))
        actions[row, 1] = min(max(speed, CRAWL_MPS) / top_speed, 1.0)
    return actions
