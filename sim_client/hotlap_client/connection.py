"""The window's line to the server. It has a thread of its own, so drawing never waits for it."""

import asyncio
import contextlib
import queue
import threading
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Literal, TypeAlias

from hotlap.errors import HotlapError
from hotlap.race.result import RaceResult
from hotlap.wire.address import Address
from hotlap.wire.channel import ChannelClosed
from hotlap.wire.client import Client, Stream
from hotlap.wire.stream import ClientMessage, Command, Frame, RaceUpdate, ServerMessage
from hotlap_client.demo_keeper import DemoKeeper
from hotlap_client.race_state import ENDED

REDIAL_S = 10.0  # by then the server has retired a silent car
REDIAL_PAUSE_S = 0.25
SILENCE_S = 5.0  # a running race that sends nothing for this long has been cut off
FAREWELL_S = 3.0  # the longest wait for the end of the action log


@dataclass(frozen=True)
class Notice:
    text: str


@dataclass(frozen=True)
class Lost:
    """The line is down and being redialled. A `Hello` says that it is back."""


@dataclass(frozen=True)
class Rematch:
    race: str  # named, or a second press of the key would end the new race


News: TypeAlias = ServerMessage | Notice | Lost
Order: TypeAlias = ClientMessage | Rematch | Literal["quit"]


class Connection:
    """Follows a race and its rematches, and saves a demo of each in which one was recorded."""

    def __init__(self, address: Address, folder: Path, *, ready: bool, record: bool) -> None:
        self.demos: list[Path] = []
        self.result: RaceResult | None = None  # of the last race that we saw to its end
        self.failure: Exception | None = None
        self._address, self._folder = address, folder
        self._ready, self._record = ready, record
        self._news: queue.SimpleQueue[tuple[float, News]] = queue.SimpleQueue()
        self._orders: asyncio.Queue[Order] = asyncio.Queue()
        self._update: RaceUpdate | None = None
        self._done_driving = asyncio.Event()  # the action log holds all that we will ever drive
        self._quitting = self._walked_out = False
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._run, name="network", daemon=True)
        self._thread.start()

    def news(self) -> Iterator[tuple[float, News]]:
        """All that has come since the last call, each with its `perf_counter` time."""
        while not self._news.empty():
            yield self._news.get()

    def send(self, order: Order) -> None:
        with contextlib.suppress(RuntimeError):  # the thread has ended, and `failure` says why
            self._loop.call_soon_threadsafe(self._orders.put_nowait, order)

    def close(self) -> None:
        """Leaves the race, and returns once its demo is saved."""
        self._quitting = True
        self.send("quit")
        self._thread.join()

    def _run(self) -> None:
        try:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._follow())
        except Exception as error:
            self.failure = error

    async def _follow(self) -> None:
        race = self._address.race
        async with Client(self._address) as client:
            while race is not None and not self._quitting:
                keeper, self._update, self._walked_out = DemoKeeper(self._folder), None, False
                try:
                    race = await self._attend(client, race, keeper)
                finally:
                    self._save(keeper)
                    self.demos += [keeper.path] if keeper.path else []

    async def _attend(self, client: Client, race: str, keeper: DemoKeeper) -> str | None:
        """Stays with one race through lost connections. Returns the race to go on to."""
        give_up_at = 0.0  # a server that was never reached is not redialled
        while not self._quitting:
            connected = False
            try:
                async with client.stream(race, self._address.token, tape=True) as stream:
                    connected = True
                    return await self._converse(client, stream, race, keeper)
            except ChannelClosed as error:
                if connected:
                    self._tell(Lost())
                    self._save(keeper)
                    give_up_at = perf_counter() + REDIAL_S
                elif perf_counter() > give_up_at:
                    if not give_up_at:
                        raise
                    raise HotlapError(f"lost the connection to {self._address.http}") from error
            await asyncio.sleep(REDIAL_PAUSE_S)
        return None

    async def _converse(
        self, client: Client, stream: Stream, race: str, keeper: DemoKeeper
    ) -> str | None:
        self._done_driving.clear()
        if self._address.token is not None:
            if self._record:
                await stream.send(Command(type="record"))
            if self._ready:
                await stream.send(Command(type="ready"))
        tasks = [
            asyncio.create_task(self._listen(stream, keeper)),
            asyncio.create_task(self._obey(client, stream, race)),
        ]
        done, pending = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in pending:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        return done.pop().result()

    async def _listen(self, stream: Stream, keeper: DemoKeeper) -> str | None:
        """Passes messages on. It returns only to take a viewer to the next race."""
        while True:
            message = await self._receive(stream)
            keeper.hear(message)
            self._tell(message)
            if isinstance(message, RaceUpdate):
                self._update = message
                self._record &= not message.recording  # from here on, the server remembers
                if message.race.result is not None and not self._walked_out:
                    self.result = message.race.result
            elif isinstance(message, Frame) and (update := self._update):
                if _is_done_driving(update, message):
                    self._done_driving.set()
                if update.race.phase in ENDED:
                    self._save(keeper)
                    if self._address.token is None and update.race.next_race:
                        return update.race.next_race

    async def _receive(self, stream: Stream) -> ServerMessage:
        phase = self._update.race.phase if self._update else None
        try:
            async with asyncio.timeout(SILENCE_S if phase == "running" else None):
                return await stream.receive()
        except TimeoutError as error:
            raise ChannelClosed("the server fell silent") from error
        except ChannelClosed:
            if phase in ENDED:  # as `hotlap race` does; the result stays on show
                await asyncio.Event().wait()
            raise

    async def _obey(self, client: Client, stream: Stream, race: str) -> str | None:
        token = self._address.token
        while True:
            order = await self._orders.get()
            if not isinstance(order, str | Rematch):
                await stream.send(order)
            elif isinstance(order, str):
                if token is not None:
                    self._walked_out = not self._done_driving.is_set()
                    await stream.send(Command(type="leave"))
                    await self._await_tape()
                return None
            elif token is not None and order.race == race:
                self._walked_out = not self._done_driving.is_set()
                try:
                    ticket = await client.rematch(race, token)
                except HotlapError as error:
                    self._walked_out = False
                    self._tell(Notice(f"No rematch: {error}"))
                    continue
                await self._await_tape()
                self._ready = True
                return ticket.race

    async def _await_tape(self) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._done_driving.wait(), FAREWELL_S)

    def _save(self, keeper: DemoKeeper) -> None:
        if report := keeper.save():
            self._tell(Notice(report))

    def _tell(self, news: News) -> None:
        self._news.put((perf_counter(), news))


def _is_done_driving(update: RaceUpdate, frame: Frame) -> bool:
    if update.seat is None or update.race.phase in ENDED:
        return True
    people = [car for car, info in zip(frame.cars, update.race.cars, strict=True) if info.human]
    # A race that every person has left is about to end, and its last tick belongs in the log.
    ending = update.race.phase == "running" and all(car.status == "retired" for car in people)
    return frame.cars[update.seat].status != "running" and not ending
