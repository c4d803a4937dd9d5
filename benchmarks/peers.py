"""Other simulators, each as a function that runs it briefly and returns its steps a second."""

import warnings
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

import gymnasium
import numba
import numpy as np
from PIL import Image

from hotlap.physics.simulator import Simulator

ALL_SEGMENT_CARS = 300
F1TENTH_STEPS = 3000


def gymnasium_env(env_id: str, steps: int) -> Callable[[], float] | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            env = gymnasium.make(env_id)
    except (ImportError, gymnasium.error.Error):
        return None
    action = np.zeros(env.action_space.shape, np.float32)

    def rate() -> float:
        env.reset(seed=0)
        began, taken = perf_counter(), 1
        while not any(env.step(action)[2:4]) and taken < steps:
            taken += 1
        return taken / (perf_counter() - began)

    return rate


def f1tenth(scratch: Path) -> Callable[[], float] | None:
    """Its simulator alone, without its environment's lap counting: one car, on a ring road."""
    try:
        from f110_gym.envs.base_classes import RaceCar
        from f110_gym.envs.f110_env import F110Env
    except ImportError:
        return None
    radii_m = np.hypot(*np.mgrid[-12:12:0.05, -12:12:0.05])
    Image.fromarray(np.uint8(255 * (abs(radii_m - 10) < 1.1))).save(scratch / "ring.png")
    (scratch / "ring.yaml").write_text("resolution: 0.05\norigin: [-12, -22, 0]")
    with warnings.catch_warnings(action="ignore"):
        figures = F110Env(num_agents=1, map=str(scratch / "ring")).params
        # All its cars share the scanner of the first, which is the only way to choose the beams.
        RaceCar.scan_simulator = None
        RaceCar(figures, seed=0, num_beams=7, fov=np.pi)
        simulator = F110Env(num_agents=1, map=str(scratch / "ring")).sim
    action = np.array([[-0.033, 2.0]])

    def rate() -> float:
        simulator.reset(np.zeros((1, 3)))
        assert len(simulator.step(action)["scans"][0]) == 7
        began = perf_counter()
        for _ in range(F1TENTH_STEPS):
            simulator.step(action)
        return F1TENTH_STEPS / (perf_counter() - began)

    return rate


def all_segments(simulator: Simulator) -> Callable[[], float]:
    """The usual way to cast rays, compiled, for some of the cars on the first track."""
    track, cars = simulator.tracks[0], simulator.cars
    cars = cars[cars["first"] == 0][:ALL_SEGMENT_CARS]
    poses = np.column_stack([cars[name] for name in ("x", "y", "hx", "hy")])
    walls = (track.left, track.right)
    starts = np.vstack(walls)
    spans = np.vstack([np.roll(wall, -1, axis=0) for wall in walls]) - starts
    segments = np.ascontiguousarray(np.hstack([starts, spans]).T)
    reach = simulator.setting.sensors.ray_range_m
    ours = simulator.states[: len(poses), :-2] * reach
    assert np.median(np.abs(_cast(poses, simulator.rays, segments, reach) - ours)) < 1e-3

    def rate() -> float:
        began = perf_counter()
        _cast(poses, simulator.rays, segments, reach)
        return len(poses) / (perf_counter() - began)

    return rate


@numba.njit(fastmath=True, error_model="numpy")
def _cast(poses: np.ndarray, rays: np.ndarray, segments: np.ndarray, reach: float) -> np.ndarray:
    distances = np.empty((len(poses), rays.shape[1]))
    for car, (x, y, hx, hy) in enumerate(poses):
        for ray, (forward, right) in enumerate(rays.T):
            dx, dy, nearest = forward * hx + right * hy, forward * hy - right * hx, reach
            for i in range(segments.shape[1]):
                px, py, ex, ey = (
                    segments[0, i] - x,
                    segments[1, i] - y,
                    segments[2, i],
                    segments[3, i],
                )
                inverse = 1 / (dx * ey - dy * ex)
                along, share = (px * ey - py * ex) * inverse, (px * dy - py * dx) * inverse
                nearest = min(
                    nearest, along if (along > 0) & (share >= 0) & (share <= 1) else reach
                )
            distances[car, ray] = nearest
    return distances
