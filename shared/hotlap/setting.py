"""The parameters of the car and its sensors: all that a policy may assume about the world."""

import itertools
from typing import Annotated, Self

from pydantic import Field, model_validator

from hotlap.errors import HotlapError
from hotlap.toml_file import Strict

TICK_RATE = 60  # ticks per second, always
TICK_S = 1 / TICK_RATE

# Columns of a state, counted from its end because the number of rays is a setting.
SPEED = -2
STEERING = -1

# A centre that moves less than this share of the radius in a tick cannot jump a wall.
MAX_STEP_RADII = 0.95

Parameter = Annotated[float, Field(ge=1e-3, le=1e3)]
Angle = Annotated[float, Field(ge=-180, le=180)]


class Sensors(Strict):
    # From left (negative) to right.
    ray_angles_deg: tuple[Angle, ...] = Field(
        default=(-90.0, -60.0, -30.0, 0.0, 30.0, 60.0, 90.0), min_length=1, max_length=64
    )
    ray_range_m: Parameter = 60.0

    @model_validator(mode="after")
    def _rays_ascend(self) -> Self:
        if any(a >= b for a, b in itertools.pairwise(self.ray_angles_deg)):
            raise ValueError("ray_angles_deg must ascend, from left to right")
        return self


class Car(Strict):
    radius_m: Parameter = 1.0
    top_speed_mps: Parameter = 40.0
    grip_mps2: Parameter = 15.0  # radius of the grip circle
    max_curvature_per_m: Annotated[float, Field(ge=1e-3, le=2)] = 0.19  # full lock
    steer_rate_per_s: Parameter = 6.0
    throttle_gain_per_s: Annotated[float, Field(ge=1e-3, le=TICK_RATE)] = 4.0
    max_accel_mps2: Parameter = 8.0
    max_brake_mps2: Parameter = 15.0

    @model_validator(mode="after")
    def _cannot_jump_walls(self) -> Self:
        limit = MAX_STEP_RADII * self.radius_m * TICK_RATE
        if self.top_speed_mps > limit:
            raise ValueError(
                f"top_speed_mps may be at most {limit:g} for a radius_m of {self.radius_m:g}"
            )
        return self


class Setting(Strict):
    sensors: Sensors = Sensors()
    car: Car = Car()

    @property
    def state_size(self) -> int:
        return len(self.sensors.ray_angles_deg) + 2

    def require(self, made_with: "Setting", subject: str) -> None:
        """Refuses `subject` unless it was made with this setting, naming what differs."""
        ours, theirs = self.model_dump(mode="json"), made_with.model_dump(mode="json")
        differences = [
            f"{part}.{key} = {theirs[part][key]}, not {value}"
            for part, parameters in ours.items()
            for key, value in parameters.items()
            if theirs[part][key] != value
        ]
        if differences:
            raise HotlapError(f"{subject} was made with {'; '.join(differences)}")


DEFAULT_SETTING = Setting()
