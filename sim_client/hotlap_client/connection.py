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
from hotlap.wire.api import ENDED
from hotlap.wire.channel import ChannelClosed
from hotlap.wire.client import Client, Stream
from hotlap.wire.party import Offer
from hotlap.wire.stream import ClientMessage, Command, Frame, Ping, RaceUpdate, ServerMessage
from hotlap_client.demo_keeper import DemoKeeper

REDIAL_S = 10.0  # by then the server has retired a silent car
REDIAL_PAUSE_S = 0.25
SILENCE_S = 4  # a server that answers no ping for this long has been cut off
FAREWELL_S = 3.0  # the longest wait for the end of the action log


@dataclass(frozen=True)
class Notice:
    text: str


@dataclass(frozen=True)
class Lost:
    """The line is down and being redialled. A `Hello` says that it is back."""


@dataclass(frozen=True)
class Move:
    """An offer that leads to another race: `rematch`, or `change` with its settings."""

    offer: Offer
    after: str  # the race is named, or a second press of the key would end the new one


@dataclass(frozen=True)
class Catalogue:
    """What the server has to make a race of."""

    tracks: list[str]
    opponents: list[str]


News: TypeAlias = ServerMessage | Notice | Lost | Catalogue
Order: TypeAlias = ClientMessage | Move | Literal["catalogue", "quit"]


class Connection:
    """Follows a party from race to race, and saves a demo of each in which one was recorded."""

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
        self._quitting = self._walked_out = self._moving = False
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
        """Passes messages on. It returns only to go on to another race."""
        while True:
            message = await self._receive(stream)
            keeper.hear(message)
            self._tell(message)
            if isinstance(message, RaceUpdate):
                self._update = message
                self._record &= not message.recording  # from here on, the server remembers
                # Nor may a redial make someone ready who has since said that they are not.
                self._ready &= message.seat is None or not message.race.cars[message.seat].ready
                if message.race.result is not None and not self._walked_out:
                    self.result = message.race.result
            elif isinstance(message, Frame) and (update := self._update):
                is_done = _is_done_driving(update, message)
                (self._done_driving.set if is_done else self._done_driving.clear)()
                if update.race.phase in ENDED:
                    self._save(keeper)
                    if self._address.token is None and update.race.next_race:
                        return update.race.next_race
                if update.go_to and self._done_driving.is_set() and not self._moving:
                    return update.go_to

    async def _receive(self, stream: Stream) -> ServerMessage:
        try:
            for _ in range(SILENCE_S):
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(1):
                        return await stream.receive()
                await stream.send(Ping())
            raise ChannelClosed("the server fell silent")
        except ChannelClosed:
            update = self._update
            if update and update.race.phase in ENDED and not (update.card and update.card.offers):
                await asyncio.Event().wait()  # as after `hotlap race`; the result stays on show
            raise

    async def _obey(self, client: Client, stream: Stream, race: str) -> str | None:
        while True:
            order = await self._orders.get()
            if order == "quit":
                await self._leave(client, stream, race)
                return None
            try:
                if not isinstance(order, str | Move):
                    await stream.send(order)
                elif isinstance(order, str):
                    tracks, lobby = await client.tracks(), await client.lobby()
                    up = [opponent.name for opponent in lobby.opponents if opponent.up]
                    self._tell(Catalogue([track.name for track in tracks], up))
                elif order.after == race:
                    return await self._move(client, order)
            except HotlapError as error:
                self._tell(Notice(f"That did not work: {error}"))

    async def _move(self, client: Client, move: Move) -> str:
        token, update, settings = self._address.token, self._update, move.offer.settings
        assert token and update and update.party
        self._moving = True
        try:
            if settings is None:
                ticket = await client.rematch(move.after, token)
            else:
                ticket = await client.change(update.party.id, token, settings)
            self._walked_out = not self._done_driving.is_set()
            await self._await_tape()
        finally:
            self._moving = False
        self._ready = not (update.card and update.card.kind == "room")
        return ticket.race

    async def _leave(self, client: Client, stream: Stream, race: str) -> None:
        update = self._update
        if self._address.token is None:
            return
        self._walked_out = not self._done_driving.is_set()
        await stream.send(Command(type="leave"))
        await self._await_tape()
        if update and update.card and update.card.laps_s and update.race.result is None:
            with contextlib.suppress(HotlapError):  # they finished, and do not wait for the rest
                self.result = (await client.replay(race)).result

    async def _await_tape(self) -> None:
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._done_driving.wait(), FAREWELL_S)

    def _save(self, keeper: DemoKeeper) -> None:
        if report := keeper.save():
            self._tell(Notice(report))

    def _tell(self, news: News) -> None:
        self._news.put((perf_counter(), news))


def _is_done_driving(update: RaceUpdate, frame: Frame) -> bool:
    if update.seat is None or update.race.phase in (*ENDED, "waiting"):
        return True
    people = [car for car, info in zip(frame.cars, update.race.cars, strict=True) if info.human]
    # A race that every person has left is about to end, and its last tick belongs in the log.
    ending = update.race.phase == "running" and all(car.status == "retired" for car in people)
    return frame.cars[update.seat].status != "running" and not ending
