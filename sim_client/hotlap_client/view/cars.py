"""Draws the cars, their names, and the sparks of a crash."""

import functools
import math
import random
from collections.abc import Sequence

import numpy as np
import pygame

from hotlap.wire.api import Point
from hotlap_client.playhead import Pose
from hotlap_client.race_state import RaceState
from hotlap_client.view.camera import Camera
from hotlap_client.view.canvas import INK, RED, WHITE, YELLOW, Canvas, Colour

LIVERIES = (
    (72, 176, 255), (255, 128, 52), (228, 120, 232), (72, 220, 180),
    (255, 98, 118), (176, 226, 78), (160, 146, 255), (232, 232, 226),
)  # fmt: skip
SPRITE = (160, 96)
SPRITE_RADII = 3.4  # its length, in the radii of the disc that touches walls
SMALLEST_UNITS = 26  # from afar, a car is drawn larger than life
GHOST_ALPHA = 205
SPARKS_S = 0.45
TAG_HEIGHT, TAG_SIZE, TAG_ROOM = 20, 13, 150
MAX_STACK = 5  # beyond so many tags' height from its car, a tag is left out


def livery(state: RaceState, car: int) -> Colour:
    return YELLOW if car == state.seat else LIVERIES[car % len(LIVERIES)]


def badge(canvas: Canvas, state: RaceState, car: int, centre: Point, radius: float = 9) -> None:
    """A car's position on its colour, so that colour is never needed to tell cars apart."""
    canvas.disc(centre, radius, livery(state, car))
    if state.frame.tick:
        canvas.text(str(state.frame.cars[car].position), centre, 1.3 * radius, INK, "center")


def icon() -> pygame.Surface:
    return pygame.transform.rotozoom(_sprite(YELLOW, 0, False), 45, 0.36)


def draw_car(
    canvas: Canvas, camera: Camera, state: RaceState, car: int, pose: Pose, alpha: int = 255
) -> None:
    spot, now = np.array([[pose.x, pose.y]]), state.frame.cars[car]
    if not camera.sees(spot, 4 * state.hello.setting.car.radius_m)[0]:
        return
    scale = float(camera.scales(spot)[0])
    length = max(
        SPRITE_RADII * state.hello.setting.car.radius_m * scale, SMALLEST_UNITS * canvas.unit
    )
    # Perspective leans a car at the side of the window, so its direction is measured there.
    nose = spot + 0.1 * np.array([math.cos(pose.angle), math.sin(pose.angle)])
    here, there = camera.project(np.vstack([spot, nose]))
    squash = min(camera.squash * (scale / camera.scale) ** 0.5, 1)
    degrees = math.degrees(math.atan2((here[1] - there[1]) / squash, there[0] - here[0]))
    braking = now.action[1] < 0.05 and state.frame.tick > 0
    sprite = _sprite(livery(state, car), round(3 * pose.steering), braking)
    if length < SPRITE[0] / 3:  # rotozoom skips pixels when it shrinks much
        sprite = pygame.transform.smoothscale_by(sprite, 2 * length / SPRITE[0])
    image = pygame.transform.rotozoom(sprite, degrees, length / sprite.width)
    if squash < 1:
        image = pygame.transform.smoothscale_by(image, (1, squash))
    if car != state.followed and not state.race.contact:
        alpha = min(alpha, GHOST_ALPHA)
    image.set_alpha(alpha)
    canvas.surface.blit(image, image.get_rect(center=here.round().tolist()))


def draw_sparks(canvas: Canvas, camera: Camera, pose: Pose, crashed_at: float, now: float) -> None:
    age = (now - crashed_at) / SPARKS_S
    if not 0 <= age < 1:
        return
    scatter = random.Random(crashed_at)  # the same sparks in every frame
    spot = np.array([[pose.x, pose.y]])
    middle = pygame.Vector2(camera.project(spot)[0].tolist())
    reach = max(4.5 * float(camera.scales(spot)[0]), 30 * canvas.unit)
    for _ in range(22):
        path = pygame.Vector2(reach * scatter.uniform(0.4, 1), 0).rotate(scatter.uniform(0, 360))
        ends = middle + path * age, middle + path * math.sqrt(age)
        colour = scatter.choice((YELLOW, WHITE, RED))
        pygame.draw.line(canvas.surface, colour, *ends, max(round(2 * canvas.unit), 1))


def place_names(
    canvas: Canvas, camera: Camera, state: RaceState, poses: Sequence[Pose], cars: Sequence[int]
) -> dict[int, tuple[Point, pygame.FRect]]:
    """Each car in view, with a tag beside it. Tags that would overlap stack up, a few deep."""
    spots = np.array([(pose.x, pose.y) for pose in poses])
    pixels, scales = camera.project(spots) / canvas.unit, camera.scales(spots) / canvas.unit
    seen, window = camera.sees(spots, 0.0), pygame.FRect(0, 0, canvas.width, canvas.height)
    placed: dict[int, tuple[Point, pygame.FRect]] = {}
    for car in (car for car in cars if seen[car]):
        x, y = pixels[car].tolist()
        width = canvas.measure(state.race.cars[car].name, TAG_SIZE, TAG_ROOM) + TAG_HEIGHT + 10
        aside = 16 + 1.5 * scales[car] * state.hello.setting.car.radius_m
        tag = pygame.FRect(x + aside, y - TAG_HEIGHT * 1.5, width, TAG_HEIGHT).clamp(window)
        taken = [other for _, other in placed.values()]
        while (other := tag.collidelist(taken)) >= 0:
            tag.y = taken[other].y + (TAG_HEIGHT + 2) * (1 if y < canvas.height / 2 else -1)
        if abs(tag.y - y) < MAX_STACK * (TAG_HEIGHT + 2) and window.contains(tag):
            placed[car] = (x + aside / 3, y), tag
    return placed


def draw_names(
    canvas: Canvas, state: RaceState, placed: dict[int, tuple[Point, pygame.FRect]]
) -> None:
    for car, (flank, tag) in placed.items():
        canvas.line([flank, tag.midleft], livery(state, car))
    for car, (_, tag) in placed.items():
        canvas.panel((tag.x, tag.y, tag.width, tag.height), radius=TAG_HEIGHT / 2)
        badge(canvas, state, car, (tag.x + TAG_HEIGHT / 2, tag.centery), 8)
        at = tag.x + TAG_HEIGHT + 2, tag.centery
        canvas.text(state.race.cars[car].name, at, TAG_SIZE, room=TAG_ROOM)


@functools.lru_cache(maxsize=256)
def _sprite(colour: Colour, lock: int, braking: bool) -> pygame.Surface:
    """A single-seater that points right, with its front wheels at `lock` thirds of full right."""
    image = pygame.Surface((2 * SPRITE[0], 2 * SPRITE[1]), pygame.SRCALPHA)
    dark = pygame.Color(*colour).lerp(INK, 0.45)
    middle = SPRITE[1]

    def mirrored(paint: pygame.typing.ColorLike, half: list[Point]) -> None:
        outline = [(x, middle + y) for x, y in half] + [(x, middle - y) for x, y in half[::-1]]
        pygame.draw.polygon(image, paint, outline)

    pygame.draw.rect(image, (0, 0, 0, 46), (8, 26, 304, 140), border_radius=56)
    tyre = pygame.Surface((62, 36), pygame.SRCALPHA)
    pygame.draw.rect(tyre, (12, 13, 16), tyre.get_rect(), border_radius=11)
    pygame.draw.rect(tyre, (40, 42, 48), (14, 6, 34, 24), border_radius=6)
    for side in (-1, 1):
        for x, wheel in ((70, tyre), (236, pygame.transform.rotozoom(tyre, -9 * lock, 0.9))):
            for root in (-20, 14):
                pygame.draw.line(image, INK, (x + root, middle), (x, middle + 60 * side), 6)
            image.blit(wheel, wheel.get_rect(center=(x, middle + 66 * side)))
    mirrored(dark, [(276, 66), (296, 66), (310, 16)])
    mirrored(colour, [(274, 68), (284, 68), (288, 10)])
    mirrored(INK, [(36, 24), (104, 50), (172, 54), (194, 24), (306, 10)])
    mirrored(colour, [(38, 18), (106, 44), (170, 48), (190, 19), (304, 7)])
    mirrored(dark, [(44, 5), (132, 17)])
    mirrored(WHITE, [(196, 5), (300, 2)])
    pygame.draw.ellipse(image, INK, (130, middle - 18, 62, 36))
    pygame.draw.circle(image, WHITE, (154, middle), 13)
    mirrored(INK, [(10, 54), (42, 54)])
    mirrored(colour, [(20, 50), (38, 50)])
    mirrored((255, 40, 30) if braking else dark, [(4 if braking else 12, 50), (20, 50)])
    return pygame.transform.smoothscale(image, SPRITE)
