"""A frame of an episode, seen from above with the learner's car in the middle."""

import os

import numpy as np
from numpy.typing import NDArray

from hotlap.arrays import Doubles
from hotlap.env.episodes import Episodes

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame

SIZE = 512  # pixels a side
SPAN_RANGES = 2.1  # the frame's side, in lengths of a ray
GRASS, ROAD, WALL = (24, 44, 34), (66, 70, 78), (226, 228, 232)
RAY, LEARNER, CRASHED, TRAFFIC = (120, 200, 255), (255, 196, 40), (240, 60, 50), (190, 130, 255)


def draw_episode(episodes: Episodes, index: int, seat: int = 0) -> NDArray[np.uint8]:
    simulator, setting = episodes.simulator, episodes.options.setting
    heat = simulator.cars[index * episodes.heat_size :][: episodes.heat_size]
    track = simulator.tracks[episodes.track_indices[index]]
    car, reach = heat[seat], setting.sensors.ray_range_m
    middle, zoom = np.array([car["x"], car["y"]]), SIZE / (SPAN_RANGES * reach)

    def pixels(points: Doubles) -> Doubles:
        return np.asarray((points - middle) * [zoom, -zoom] + SIZE / 2)

    surface = pygame.Surface((SIZE, SIZE))
    surface.fill(GRASS)
    left, right = pixels(track.left), pixels(track.right)
    cells = np.stack([left, np.roll(left, -1, axis=0), np.roll(right, -1, axis=0), right], axis=1)
    seen = np.flatnonzero(((cells.max(axis=1) > 0) & (cells.min(axis=1) < SIZE)).all(axis=1))
    # The furthest along the road come first, so that at a bridge the car's own level is on top.
    apart = (seen - (car["cell"] - car["first"])) % len(cells)
    for corners in cells[seen[np.argsort(-np.minimum(apart, len(cells) - apart))]].tolist():
        pygame.draw.polygon(surface, ROAD, corners)
        pygame.draw.line(surface, WALL, corners[0], corners[1], 2)
        pygame.draw.line(surface, WALL, corners[2], corners[3], 2)

    axes = np.array([[car["hx"], car["hy"]], [car["hy"], -car["hx"]]])  # forward, rightward
    lengths = simulator.states[index * episodes.heat_size + seat, :-2, None] * reach
    for end in pixels(middle + lengths * (simulator.rays.T @ axes)).tolist():
        pygame.draw.aaline(surface, RAY, (SIZE / 2, SIZE / 2), end)
    others = heat[heat["solid"]]
    colours = [TRAFFIC] * len(others) + [CRASHED if car["crashes"] else LEARNER]
    centres = pixels(np.vstack([np.c_[others["x"], others["y"]], middle]))
    for centre, colour in zip(centres.tolist(), colours, strict=True):
        pygame.draw.circle(surface, colour, centre, max(setting.car.radius_m * zoom, 3))
    return np.ascontiguousarray(pygame.surfarray.array3d(surface).swapaxes(0, 1), np.uint8)
