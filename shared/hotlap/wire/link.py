"""The racing side of the policy protocol: a referee, a connection that redials, and a timer."""

import asyncio
from collections.abc import Callable
from time import perf_counter_ns
from typing import TypeAlias

from hotlap.arrays import Floats, Ints
from hotlap.errors import HotlapError
from hotlap.referee import Referee
from hotlap.setting import Setting
from hotlap.verdict import Overdue, Verdict
from hotlap.wire.channel import OPEN_TIMEOUT_S, Channel, ChannelClosed, Dial
from hotlap.wire.pacing import POLL_NS
from hotlap.wire.policy_messages import Metadata, Request, read_reply

REDIAL_PAUSE_S = 0.1
# A frame that lies in the socket reaches its reader within this many passes of the event loop.
LOOK_PASSES = 6

Report: TypeAlias = Callable[[Verdict | Overdue], None]


async def greet(channel: Channel, setting: Setting | None) -> Metadata:
    """Reads a service's metadata, and refuses one that was made for another setting."""
    try:
        async with asyncio.timeout(OPEN_TIMEOUT_S):
            metadata = Metadata.unpack(await channel.recv())
    except TimeoutError as error:
        raise ChannelClosed("the service sent no metadata after connecting") from error
    if setting is not None and metadata.setting is not None:
        setting.require(metadata.setting, metadata.name or "the service")
    return metadata


class Link:
    def __init__(self, dial: Dial, referee: Referee, setting: Setting, report: Report) -> None:
        self.referee = referee
        self.metadata: Metadata | None = None  # of the latest connection
        self.tried = asyncio.Event()  # the first dial has succeeded or failed
        self.up = asyncio.Event()
        self._dial, self._setting, self._report = dial, setting, report
        self._channel: Channel | None = None
        self._reader: asyncio.Task[None] | None = None
        self._used = False
        self._batch_size: int | None = None
        self._watch: asyncio.Handle | None = None
        self._judged: asyncio.Future[None] | None = None

    async def run(self) -> None:
        """Stays connected until it is cancelled."""
        while True:
            self._used = False
            try:
                await self._converse()
            except HotlapError as error:
                self.hang_up(str(error))
                self.tried.set()
            # Turns pace the redials of a connection that was used. Nothing else would.
            if not self._used:
                await asyncio.sleep(REDIAL_PAUSE_S)

    async def ask(self, tick: int, cars: Ints, state: Floats) -> None:
        """Takes a turn. `state` has one row per car for a batch, and is flat otherwise."""
        if self.referee.turn(tick, cars, perf_counter_ns()):
            assert self._channel is not None
            self._used = True
            self._batch_size = len(cars) if state.ndim == 2 else None
            try:
                await self._channel.send(Request(state, self.referee.budget, tick).pack())
            except ChannelClosed as error:
                self.referee.disconnect(perf_counter_ns(), str(error))
            else:
                self.referee.written(perf_counter_ns())
                self._await_deadline()
                return
        self._flush()

    @property
    def is_open(self) -> bool:
        """Whether a request awaits its verdict."""
        return self.referee.deadline_ns is not None

    async def verdict(self) -> None:
        if self.is_open:
            self._judged = asyncio.get_running_loop().create_future()
            await self._judged

    def hang_up(self, reason: str) -> None:
        """Gives up on the connection and on any answer that it owes."""
        self.referee.disconnect(perf_counter_ns(), reason)
        self._flush()

    async def _converse(self) -> None:
        self._channel = channel = await self._dial()
        try:
            self.metadata = await greet(channel, self._setting)
            self.referee.connect()
            self.tried.set()
            self.up.set()
            # A task of its own, so that a referee who gives up on the connection can end it.
            self._reader = asyncio.create_task(self._read(channel))
            await asyncio.wait([self._reader])
            if not self._reader.cancelled():
                self._reader.result()
        finally:
            for pending in (self._reader, self._watch):
                if pending is not None:
                    pending.cancel()
            self._reader = None
            await channel.close()

    async def _read(self, channel: Channel) -> None:
        while self.referee.connected:
            try:
                frame = await channel.recv()
            except ChannelClosed as error:
                self.referee.disconnect(perf_counter_ns(), str(error))
            else:
                now = perf_counter_ns()
                self.referee.reply(read_reply(frame, self._batch_size), now)
            self._flush()

    def _await_deadline(self) -> None:
        if (deadline := self.referee.deadline_ns) is None:
            return
        loop, now = asyncio.get_running_loop(), perf_counter_ns()
        if now >= deadline:
            self._look(now, LOOK_PASSES)
        elif deadline - now > POLL_NS:
            self._watch = loop.call_later((deadline - now - POLL_NS) / 1e9, self._await_deadline)
        else:
            self._watch = loop.call_soon(self._await_deadline)

    def _look(self, began_ns: int, passes: int) -> None:
        if passes:
            self._watch = asyncio.get_running_loop().call_soon(self._look, began_ns, passes - 1)
        else:
            self.referee.found_nothing(began_ns)
            self._flush()

    def _flush(self) -> None:
        for event in self.referee.events():
            self._report(event)
        if self.referee.deadline_ns is None:
            if self._watch is not None:
                self._watch.cancel()
                self._watch = None
            if self._judged is not None and not self._judged.done():
                self._judged.set_result(None)
        if not self.referee.connected:
            self.up.clear()
            if self._reader is not None:
                self._reader.cancel()
