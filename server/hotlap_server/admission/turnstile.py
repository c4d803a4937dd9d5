"""Keeps work that is not a race from piling up within one pass of the event loop."""

import asyncio
from dataclasses import dataclass

from starlette.types import ASGIApp, Receive, Scope, Send


class Turnstile:
    """Lets one task through in each pass. A beat that falls due then waits for that one alone."""

    def __init__(self) -> None:
        self._lock = asyncio.Lock()

    async def wait(self) -> None:
        async with self._lock:
            await asyncio.sleep(0)


@dataclass
class OneAtATime:
    """For a class that presses Drive all at once."""

    app: ASGIApp
    turnstile: Turnstile

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self.turnstile.wait()
        await self.app(scope, receive, send)
