"""Draws the grass, the road and the trees, as a camera sees them."""

import functools
import itertools
import math
import operator
from dataclasses import replace

import numpy as np
import pygame

from hotlap_client.view.camera import Camera
from hotlap_client.view.canvas import WHITE, Colour
from hotlap_client.view.circuit import ASPHALT, CELL_M, LINE, Circuit, Layer

GRASS = ((70, 128, 66), (76, 137, 71))
PATCH_M = 12.0  # the mown squares are what shows speed
PATCH_REACH = 20  # in squares; the chase camera sees no further
THINNEST_ROAD = 0.012  # of the window's height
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
    seen = (
        circuit.stretches[i] for i in np.flatnonzero(camera.sees(circuit.middles, circuit.radii))
    )
    stretches = [stretch for stretch in seen if stretch.raised == raised]
    if not stretches:
        return
    points = np.concatenate([stretch.points for stretch in stretches])
    corners = iter(camera.project(points).round().astype(int).tolist())
    shapes = [
        (layer, colour, list(itertools.islice(corners, count)))
        for stretch in stretches
        for layer, colour, count in stretch.shapes
    ]
    for layer, colour, outline in sorted(shapes, key=operator.itemgetter(0)):
        pygame.draw.polygon(surface, colour, outline)
        if layer not in (Layer.ROAD, Layer.WALL_FACE):  # whose edges are covered, or faint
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
    thinnest = THINNEST_ROAD * large.size[1]
    if circuit.width_m * large.scale < thinnest:
        draw_diagram(surface, large, circuit, thinnest, ASPHALT, LINE)
    else:
        draw_road(surface, large, circuit, raised=False)
        draw_road(surface, large, circuit, raised=True)
    return pygame.transform.smoothscale(surface, camera.size)


def draw_diagram(
    surface: pygame.Surface,
    camera: Camera,
    circuit: Circuit,
    width: float,
    road: Colour,
    edge: Colour,
) -> None:
    """The track as a line that is `width` pixels wide, for when it is too far off to be seen."""
    points = camera.project(circuit.centre).tolist()
    lag = math.ceil(2 * width / (CELL_M * camera.scale))
    # The road follows its edging round the lap, so that it covers what it crosses later on.
    for index in range(len(points) + 2 * lag):
        if index < len(points):
            pygame.draw.circle(surface, edge, points[index], 0.68 * width)
        if index >= lag:
            pygame.draw.circle(surface, road, points[(index - lag) % len(points)], width / 2)
    left, right = camera.project(circuit.start_line)
    half = (right - left) / np.hypot(*(right - left)) * 1.5 * width
    ends = ((left + right) / 2 + np.array([half, -half])).tolist()
    pygame.draw.line(surface, WHITE, ends[0], ends[1], math.ceil(width / 2))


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
