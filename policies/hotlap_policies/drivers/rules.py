"""The hand-written driver: steer towards room, and be able to stop in the room ahead."""

import numpy as np

from hotlap.arrays import Floats
from hotlap.latency.budget import Budget
from hotlap.policy import Driver
from hotlap.setting import Setting

STEER_GAIN = 2.6
MARGIN_M = 2.0  # room ahead that it never plans to use
BRAKING_SHARE = 0.62  # of the grip
CRAWL_MPS = 5.0  # it cannot steer without moving


def rules_driver(setting: Setting) -> Driver:
    angles = np.radians(setting.sensors.ray_angles_deg)
    sideways, ahead = np.sin(angles), int(np.abs(angles).argmin())
    car = setting.car

    def act(states: Floats, budget: Budget) -> Floats:
        room = states[:, : len(angles)].astype(np.float64) * setting.sensors.ray_range_m
        steer = STEER_GAIN * (room * sideways).sum(axis=1) / (room.sum(axis=1) - room[:, ahead] + 1)
        speed = np.sqrt(
            2 * BRAKING_SHARE * car.grip_mps2 * np.maximum(room[:, ahead] - MARGIN_M, 0)
        )
        actions = np.empty((len(states), 2), np.float32)
        actions[:, 0] = steer.clip(-1, 1)
        actions[:, 1] = np.minimum(np.maximum(speed, CRAWL_MPS) / car.top_speed_mps, 1)
        return actions

    return Driver("rules", lambda: act, batch=True, setting=setting)
