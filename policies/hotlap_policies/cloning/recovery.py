"""Rows that show the way back to the demonstrator's line, from places where they never were.

A network that is fitted to demos alone learns more and more exactly what to do on their line, and
nothing about the rest of the road. There its answers grow ever more arbitrary, so it drives worse
while its loss falls. As in ALVINN (Pomerleau, 1991), the car is therefore also put beside the line,
askew and at other speeds, and each such view is labelled with the action that leads back.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hotlap.arrays import Floats
from hotlap.physics.simulator import Simulator
from hotlap.physics.starts import Start
from hotlap.setting import STEERING, Setting
from hotlap_policies.evaluation.line import STRETCH_M, Line
from hotlap_policies.network.coding import Mirror

WIDEST_OFFSET = 0.9  # of the way to a wall
SLANT = 0.8  # its standard deviation, as a tangent, at up to...
SLANT_MPS = 8.0  # ...this speed. Beyond it, less in proportion.
SPEED_SHARES = (0.3, 1.3)  # of the demonstrator's speed at that spot
AIM_M, AIM_S = 4.0, 0.25  # it steers for the line this far ahead, plus this long at its speed
SPEED_LEAD_S = 0.5  # and asks for the speed that the demonstrator has this much later
GRIP_SHARE = 0.7  # but for no more than lets it make the turn with this much of the grip
CRAWL_MPS = 5.0


def recovery_rows(
    lines: Sequence[Line], count: int, setting: Setting, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """States and actions. Each stretch has its share of the demonstrator's time."""
    seconds = [np.nansum(1 / line.speeds_mps) for line in lines]
    parts = [
        _views(line, max(round(count * own / sum(seconds)), 1), setting, rng)
        for line, own in zip(lines, seconds, strict=True)
    ]
    return np.concatenate([part[0] for part in parts]), np.concatenate([part[1] for part in parts])


def mirrored_recovery_rows(
    lines: Sequence[Line], count: int, setting: Setting, mirror: Mirror, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    """For a driver who keeps to one side: the opposite corners, but the same side of the road."""
    swapped = [
        replace(one, offsets_m=one.offsets_m - 2 * np.nanmean(one.offsets_m)) for one in lines
    ]
    states, actions = recovery_rows(swapped, count, setting, rng)
    return mirror.states(states), mirror.outputs(actions)


def _views(
    line: Line, count: int, setting: Setting, rng: np.random.Generator
) -> tuple[Floats, Floats]:
    car, track, times = setting.car, line.track, np.nan_to_num(1 / line.speeds_mps)
    stretches = rng.choice(len(times), count, p=times / times.sum())
    stations = line.stations_m[stretches] + STRETCH_M * rng.uniform(-0.5, 0.5, count)
    speeds = line.speeds_mps[stretches] * rng.uniform(*SPEED_SHARES, count)
    speeds = np.minimum(speeds, car.top_speed_mps)
    offsets = rng.uniform(-WIDEST_OFFSET, WIDEST_OFFSET, count)
    slants = rng.normal(0, SLANT, count) * np.minimum(SLANT_MPS / speeds, 1)
    simulator = Simulator([track], count, setting)
    starts = np.column_stack([stations % track.length_m, offsets, slants, 0 * speeds, speeds])
    for index, start in enumerate(starts.tolist()):
        simulator.place(index, Start(*start))

    # Pure pursuit: the arc from the car, along its heading, through the point that it aims for.
    cars, aims = simulator.cars, line.at(stations + AIM_M + AIM_S * speeds)[0]
    dx, dy = aims[:, 0] - cars["x"], aims[:, 1] - cars["y"]
    curvature = 2 * (dx * cars["hy"] - dy * cars["hx"]) / (dx * dx + dy * dy)
    full_lock = np.minimum(car.grip_mps2 / speeds**2, car.max_curvature_per_m)
    safe = np.sqrt(GRIP_SHARE * car.grip_mps2 / np.maximum(np.abs(curvature), 1e-6))
    wanted = np.minimum(line.at(stations + SPEED_LEAD_S * speeds)[1], np.maximum(safe, CRAWL_MPS))
    actions = np.column_stack([curvature / full_lock, wanted / car.top_speed_mps]).clip(-1, 1)

    states, known = simulator.states, np.isfinite(actions).all(axis=1)
    states[:, STEERING] = rng.uniform(-1, 1, count)
    return states[known], actions[known].astype(np.float32)
