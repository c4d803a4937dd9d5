"""Text and panels, in units that scale with the window: it is always at least 1280 by 720."""

import functools
import math
from collections.abc import Sequence
from typing import TypeAlias

import pygame

from hotlap.wire.api import Point

Colour: TypeAlias = tuple[int, ...]
Box: TypeAlias = tuple[float, float, float, float]  # left, top, width and height

WHITE = (244, 246, 250)
MUTED = (160, 170, 186)
INK = (14, 17, 24)
PANEL = (*INK, 222)
FAINT = (255, 255, 255, 34)
YELLOW = (255, 208, 64)
RED = (255, 88, 78)
GREEN = (84, 222, 132)
PURPLE = (206, 148, 255)
CYAN = (96, 214, 255)

LAYOUT = (1280, 720)
MARGIN = 16
SMALL_TEXT = 24  # pixels
SMOOTHING = 3  # shapes are drawn this many times too large and shrunk


class Canvas:
    def __init__(self, surface: pygame.Surface) -> None:
        self.surface = surface
        width, height = surface.get_size()
        self.unit = max(min(width / LAYOUT[0], height / LAYOUT[1]), 0.1)  # in pixels
        self.width, self.height = width / self.unit, height / self.unit

    def text(
        self,
        text: str,
        at: Point,
        size: float,
        colour: Colour = WHITE,
        anchor: str = "midleft",
        room: float = 1200,
    ) -> float:
        """Returns its width. Text that is wider than `room` is cut short."""
        image = _lettering(text, self._pixels(size), colour, self._pixels(room))
        self.image(image, at, anchor)
        return image.get_width() / self.unit

    def measure(self, text: str, size: float, room: float = 1200) -> float:
        return _lettering(text, self._pixels(size), WHITE, self._pixels(room)).width / self.unit

    def shout(self, text: str, at: Point, size: float, colour: Colour) -> None:
        """Centred, and shadowed so that it needs no panel."""
        self.text(text, (at[0] + size / 22, at[1] + size / 16), size, INK, "center")
        self.text(text, at, size, colour, "center")

    def pill(
        self, text: str, centre: Point, size: float, colour: Colour, room: float = 640
    ) -> None:
        width, height = self.measure(text, size, room) + 1.6 * size, 2 * size
        self.panel((centre[0] - width / 2, centre[1] - size, width, height), radius=size)
        self.text(text, centre, size, colour, "center", room)

    def panel(self, box: Box, colour: Colour = PANEL, radius: float = 10) -> None:
        size = self._pixels(box[2]), self._pixels(box[3])
        self.image(_slab(size, colour, self._pixels(radius)), box[:2], "topleft")

    def bar(self, box: Box, colour: Colour) -> None:
        self.surface.fill(
            colour, pygame.Rect([round(n * self.unit) for n in box]).clip(self.surface.get_rect())
        )

    def disc(self, centre: Point, radius: float, colour: Colour) -> None:
        size = self._pixels(2 * radius)
        self.image(_slab((size, size), colour, size), centre, "center")

    def line(self, points: Sequence[Point], colour: Colour) -> None:
        scaled = [(x * self.unit, y * self.unit) for x, y in points]
        pygame.draw.aalines(self.surface, colour, False, scaled)

    def image(self, image: pygame.Surface, at: Point, anchor: str) -> None:
        place = round(at[0] * self.unit), round(at[1] * self.unit)
        self.surface.blit(image, image.get_rect(**{anchor: place}))

    def keys(self, hints: Sequence[tuple[str, str]], centre: Point, size: float = 13) -> None:
        """A centred row of key caps, each with what it does."""
        x, y = centre[0] - self.keys_width(hints, size) / 2, centre[1]
        for key, meaning in hints:
            cap = self.measure(key, size) + 0.8 * size
            self.panel((x, y - 0.75 * size, cap, 1.5 * size), (222, 227, 236), 4)
            self.text(key, (x + cap / 2, y), size, INK, "center")
            x += cap + 1.5 * size + self.text(meaning, (x + cap + 0.4 * size, y), size)

    def keys_width(self, hints: Sequence[tuple[str, str]], size: float) -> float:
        words = sum(self.measure(word, size) for hint in hints for word in hint)
        return words + (2.3 * len(hints) - 1.1) * size

    def _pixels(self, length: float) -> int:
        return max(round(length * self.unit), 1)


def clock(seconds: float | None, decimals: int = 3) -> str:
    if seconds is None:
        return "\N{EN DASH}"
    minutes, rest = divmod(round(max(seconds, 0), decimals), 60)
    return f"{minutes:.0f}:{rest:0{decimals + 3}.{decimals}f}"


@functools.lru_cache(maxsize=64)
def _font(size: int) -> pygame.Font:
    # pygame brings this one along, and draws it at 11/16 of the size that is asked for.
    return pygame.Font(None, max(round(size * 16 / 11), 4))


@functools.lru_cache(maxsize=512)
def _lettering(text: str, size: int, colour: Colour, room: int) -> pygame.Surface:
    # Small letters snap to whole pixels, which spaces them badly, so they too are shrunk.
    factor = SMOOTHING if size < SMALL_TEXT else 1
    font, text = _font(size * factor), "".join(c for c in text[:300] if c.isprintable())
    while len(text) > 1 and font.size(text)[0] > room * factor:
        text = text[:-2] + "\N{HORIZONTAL ELLIPSIS}"
    image = font.render(text if font.size(text)[0] else " ", True, colour)
    return pygame.transform.smoothscale(image, [math.ceil(side / factor) for side in image.size])


@functools.lru_cache(maxsize=256)
def _slab(size: tuple[int, int], colour: Colour, radius: int) -> pygame.Surface:
    large = pygame.Surface((size[0] * SMOOTHING, size[1] * SMOOTHING), pygame.SRCALPHA)
    large.fill((*colour[:3], 0))
    pygame.draw.rect(large, colour, large.get_rect(), border_radius=radius * SMOOTHING)
    return pygame.transform.smoothscale(large, size)
