"""The asking side of the policy protocol: a referee, its connection, and its timer."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from time import perf_counter_ns
from typing import Self

from hotlap.arrays import Floats
from hotlap.errors import HotlapError
from hotlap.latency.referee import FIRST_ANSWER_S, Referee, Reply
from hotlap.latency.verdict import Turn
from hotlap.policy import Driver
from hotlap.setting import Setting
from hotlap.wire.channel import ChannelClosed, Message, TooBig
from hotlap.wire.dialling import OPEN_TIMEOUT_S
from hotlap.wire.pacing import sleep_until
from hotlap.wire.policy.addresses import Dial, PolicyChannel
from hotlap.wire.policy.messages import (
    ERROR_TEXT_BYTES,
    Metadata,
    Request,
    oversized_reply,
    read_reply,
    reply_limit,
)

REDIAL_PAUSE_S = 0.1
QUIET_WAIT_S = 2.0  # a longer wait for a first answer is announced
# Without timestamps, looks are all that tells how late an answer was.
LOOK_EVERY_NS = 1_000_000

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Service:
    """A policy that can be reached."""

    name: str
    dial: Dial
    budget_ms: float | None = None
    guest: bool = False
    driver: Driver | None = None  # for a lockstep race to call, in place of dialling
    owner: str | None = None  # of a model in the garage: its driver's id

    @property
    def is_passing(self) -> bool:
        """Whether it is a visitor's, which may come and go, and not one of the operator's."""
        return self.guest or self.owner is not None


@dataclass(slots=True)
class Question(Turn):
    """A turn that can be waited for."""

    judged: asyncio.Event = field(default_factory=asyncio.Event)


def first_answer_notice(name: str) -> str:
    return f"{name}: waiting up to {FIRST_ANSWER_S} s for its first answer"


async def greet(
    channel: PolicyChannel, setting: Setting | None, seconds: float = OPEN_TIMEOUT_S
) -> Metadata:
    """Reads a service's metadata, and refuses one that was made for another setting."""
    try:
        async with asyncio.timeout(seconds):
            metadata = Metadata.unpack(await channel.recv())
    except TimeoutError as error:
        raise ChannelClosed("the service sent no metadata after connecting") from error
    if setting is not None and metadata.setting is not None:
        setting.require(metadata.setting, metadata.name or "the service")
    return metadata


class Link:
    """Use `connected` for one connection, or `run` to dial again whenever it is lost."""

    def __init__(self, service: Service, referee: Referee, setting: Setting | None) -> None:
        self.referee = referee
        self.metadata: Metadata | None = None  # of the latest connection
        self.tried = asyncio.Event()  # the first dial has succeeded or failed
        self.up = asyncio.Event()
        self.question = Question()  # the latest that was sent
        self._service, self._setting = service, setting
        self._channel: PolicyChannel | None = None
        self._stamped = False
        self._last_id = -1
        self._batch_size: int | None = None
        self._reply_limit = 0
        self._watch: asyncio.TimerHandle | asyncio.Task[None] | None = None
        self._announcement: asyncio.TimerHandle | None = None
        self._answered = asyncio.Event()

    @contextlib.asynccontextmanager
    async def connected(self) -> AsyncIterator[Self]:
        """Raises if the service cannot be reached, or is not one that may race."""
        self._channel = channel = await self._service.dial()
        try:
            self._stamped, self._last_id, self._reply_limit = channel.start_stamping(), -1, 0
            patience_s = FIRST_ANSWER_S if self._announce_wait() else OPEN_TIMEOUT_S
            self.metadata = await greet(channel, self._setting, patience_s)
            self._end_wait()
            self.referee.connect()
            self.tried.set()
            self.up.set()
            channel.listen(self._hear, self._lose)
            yield self
        finally:
            self._end_wait()
            await channel.close()

    async def run(self) -> None:
        """Stays connected until it is cancelled."""
        while True:
            self._last_id = -1
            try:
                async with self.connected():
                    assert self._channel is not None
                    await self._channel.ended.wait()
            except HotlapError as error:
                self.referee.disconnect(str(error), perf_counter_ns())
                self.tried.set()
            # A connection that was used fails at most once a turn. One that fails before it is
            # used would be dialled again as fast as the machine can.
            if self._last_id < 0:
                await asyncio.sleep(REDIAL_PAUSE_S)

    def ask(self, tick: int, state: Floats, question: Question | None = None) -> Question:
        """Takes a turn. `state` has one row per car for a batch, and is flat otherwise."""
        question, referee = question or Question(), self.referee
        request_id = max(tick, self._last_id + 1)  # races that share a link are at different ticks
        if not referee.begin(question, request_id, perf_counter_ns()):
            question.judged.set()
            return question
        assert self._channel is not None
        self.question, self._last_id = question, request_id
        self._batch_size = len(state) if state.ndim == 2 else None
        limit = reply_limit(self._batch_size or 1, referee.budget)
        if limit != self._reply_limit:
            self._reply_limit = limit
            self._channel.limit(max(limit, ERROR_TEXT_BYTES))
        request = Request(state, referee.budget, request_id).pack()
        referee.written(self._channel.send_timed(request))
        self._announce_wait()
        # Most answers come long before the deadline, and a timer costs less than a task.
        early_s = (referee.look_at_ns - perf_counter_ns()) / 1e9 - (not self._stamped) * 0.002
        self._watch = asyncio.get_running_loop().call_later(early_s, self._start_looking)
        return question

    async def verdict(self, tick: int, state: Floats) -> Turn:
        """Takes a turn, and waits until it is judged."""
        question = self.ask(tick, state)
        await question.judged.wait()
        return question

    async def answered(self) -> None:
        """Waits until nothing is owed: the answer has come, or the connection was given up."""
        while self.referee.is_owed:
            self._answered.clear()
            await self._answered.wait()

    def hang_up(self, reason: str) -> None:
        """Gives up on the connection and on any answer that it owes."""
        self.referee.disconnect(reason, perf_counter_ns())
        self._follow_referee()

    def _hear(self, message: Message) -> None:
        assert self._channel is not None
        arrived = self._channel.arrival()
        if not self.referee.is_owed:
            reply = Reply()
        else:
            reply = read_reply(message, self._batch_size, self.referee.budget)
        self.referee.reply(reply, arrived)
        self._follow_referee()

    def _lose(self, error: HotlapError) -> None:
        assert self._channel is not None
        reason = str(error)
        if isinstance(error, TooBig) and self.referee.is_owed:
            reply = oversized_reply(self._reply_limit)
            self.referee.reply(reply, self._channel.arrival())
            reason = reply.reason
        if self.referee.connected:
            self.hang_up(reason)

    def _start_looking(self) -> None:
        self._watch = asyncio.create_task(self._look())

    async def _look(self) -> None:
        referee, channel = self.referee, self._channel
        assert channel is not None
        while referee.is_owed:
            due_ns = referee.look_at_ns
            if not (self._stamped or referee.is_open):
                due_ns = min(due_ns, perf_counter_ns() + LOOK_EVERY_NS)
            await sleep_until(due_ns, exactly=referee.is_open and not self._stamped)
            began_ns = perf_counter_ns()
            await channel.catch_up()  # an answer that it finds cancels this task
            referee.found_nothing(began_ns)
            self._follow_referee()

    def _follow_referee(self) -> None:
        referee = self.referee
        if not referee.is_open:
            self.question.judged.set()
        if not referee.is_owed:
            self._end_wait()
            self._answered.set()
            if self._watch is not None:
                self._watch.cancel()
                self._watch = None
        if not referee.connected:
            self.up.clear()
            if self._channel is not None:
                self._channel.hang_up()

    def _announce_wait(self) -> bool:
        """Returns whether the wait is for a first answer, which may take long."""
        if self.referee.has_heard or not self.referee.lockstep:
            return False
        notice = first_answer_notice(self._service.name)
        self._announcement = asyncio.get_running_loop().call_later(
            QUIET_WAIT_S, log.info, "%s", notice
        )
        return True

    def _end_wait(self) -> None:
        if self._announcement is not None:
            self._announcement.cancel()
            self._announcement = None
