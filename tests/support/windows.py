"""The real pygame window without a screen, and a look at its race."""

import asyncio
import contextlib
import time

import pygame

from hotlap.wire.client import Client
from hotlap.wire.stream import Frame
from hotlap_client.window import Window, WindowOptions
from support.processes import PATIENCE_S


def ask(address, call):
    """The result of `call(client)`."""

    async def run():
        async with Client(address) as client, asyncio.timeout(PATIENCE_S):
            return await call(client)

    return asyncio.run(run())


def watch_until(address, condition):
    """The first frame of the address's race that meets the condition."""

    async def watch(client):
        async with client.stream(address.race) as stream:
            while not (isinstance(frame := await stream.receive(), Frame) and condition(frame)):
                pass
            return frame

    return ask(address, watch)


def post(kind, **fields):
    pygame.event.post(pygame.event.Event(kind, fields))


def hold(key, down=True):
    place = getattr(pygame, f"KSCAN_{chr(key).upper()}", 0) if key < 128 else 0
    post(pygame.KEYDOWN if down else pygame.KEYUP, key=key, scancode=place)


def tap(key):
    hold(key)
    hold(key, down=False)


def run_until(window, condition, each_frame=lambda: None):
    deadline = time.monotonic() + PATIENCE_S
    while not (window.state and condition(window.state)):
        assert window.is_open and time.monotonic() < deadline
        each_frame()
        window.step()


@contextlib.contextmanager
def opened(address, **options):
    window = Window(address, WindowOptions(**options))
    try:
        pygame.display.set_mode((640, 360), pygame.RESIZABLE)
        run_until(window, lambda state: True)
        yield window
    finally:
        window.close()
