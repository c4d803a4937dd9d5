"""Draws the grass, the road and the trees, as a camera sees them."""

import functools
from dataclasses import replace

import numpy as np
import pygame

from hotlap_client.view.camera import Camera
from hotlap_client.view.circuit import Circuit, Layer

GRASS = ((70, 128, 66), (76, 137, 71))
PATCH_M = 12.0  # the mown squares are what shows speed
PATCH_REACH = 20  # in squares; the chase camera sees no further
LEAVES = ((30, 80, 48), (40, 100, 54), (56, 122, 62))

_STEPS = np.arange(-PATCH_REACH, PATCH_REACH + 1)
_PATCHES = np.array([(x, y) for x in _STEPS for y in _STEPS if (x + y) % 2]) * PATCH_M
_SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) * PATCH_M / 2


def draw_grass(surface: pygame.Surface, camera: Camera) -> None:
    surface.fill(GRASS[0])
    middles = _PATCHES + np.round(np.array(camera.target) / (2 * PATCH_M)) * 2 * PATCH_M
    corners = middles[camera.sees(middles, PATCH_M * 0.71), None] + _SQUARE
    for square in camera.project(corners.reshape(-1, 2)).reshape(-1, 4, 2).tolist():
        pygame.draw.polygon(surface, GRASS[1], square)


def draw_road(surface: pygame.Surface, camera: Camera, circuit: Circuit, *, raised: bool) -> None:
    """Either the bridges, or all else."""
    layers: list[list[tuple[tuple[int, ...], list[list[float]]]]] = [[] for _ in Layer]
    for index in np.flatnonzero(camera.sees(circuit.middles, circuit.radii)):
        stretch = circuit.stretches[index]
        if stretch.raised == raised:
            pixels = camera.project(stretch.points).tolist()
            for layer, colour, corners in stretch.shapes:
                layers[layer].append((colour, pixels[corners]))
    for layer, shapes in zip(Layer, layers, strict=True):
        for colour, outline in shapes:
            pygame.draw.polygon(surface, colour, outline)
            if layer != Layer.ROAD:  # whose edges lie under the walls
                pygame.draw.aalines(surface, colour, True, outline)


def draw_trees(surface: pygame.Surface, camera: Camera, circuit: Circuit) -> None:
    trees = circuit.trees[camera.sees(circuit.trees, 2 * circuit.trees[:, 2])]
    pixels, radii = camera.project(trees), camera.scales(trees) * trees[:, 2]
    for index in np.argsort(pixels[:, 1]):
        image = _tree(max(round(radii[index]), 1))
        surface.blit(image, image.get_rect(center=pixels[index].tolist()))


def whole_track(camera: Camera, circuit: Circuit) -> pygame.Surface:
    """For a camera that stands still, so it can afford to be drawn twice the size and shrunk."""
    (width, height), (x, y) = camera.size, camera.anchor
    large = replace(
        camera, size=(2 * width, 2 * height), anchor=(2 * x, 2 * y), scale=2 * camera.scale
    )
    surface = pygame.Surface(large.size)
    surface.fill(GRASS[0])
    draw_trees(surface, large, circuit)
    draw_road(surface, large, circuit, raised=False)
    draw_road(surface, large, circuit, raised=True)
    return pygame.transform.smoothscale(surface, camera.size)


@functools.lru_cache(maxsize=128)
def _tree(radius: int) -> pygame.Surface:
    return pygame.transform.smoothscale(_large_tree(), (round(2.6 * radius),) * 2)


@functools.cache
def _large_tree() -> pygame.Surface:
    image = pygame.Surface((260, 260), pygame.SRCALPHA)
    image.fill((*LEAVES[0], 0))
    pygame.draw.circle(image, (10, 30, 16, 80), (152, 160), 92)
    ring = [pygame.Vector2(1, 0).rotate(angle) for angle in range(10, 370, 45)]
    for colour, middle, size in zip(LEAVES, (124, 114, 104), (100, 76, 42), strict=True):
        pygame.draw.circle(image, colour, (middle, middle), 0.7 * size)
        for spoke in ring:
            pygame.draw.circle(image, colour, spoke * 0.62 * size + (middle, middle), 0.38 * size)
    return image
