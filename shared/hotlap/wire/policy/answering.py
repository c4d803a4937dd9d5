"""The service's side of the policy protocol, for one connection."""

import functools
import logging
from collections.abc import Awaitable, Callable
from time import perf_counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hotlap.errors import HotlapError
from hotlap.latency.budget import DEFAULT_BUDGET
from hotlap.policy import Driver, Policy, as_plans
from hotlap.system.call_thread import CallThread
from hotlap.wire.channel import Channel, Message
from hotlap.wire.codec import WireError
from hotlap.wire.policy.messages import Metadata, Request, pack_reply

log = logging.getLogger(__name__)


class Answerer:
    """Answers for one driver, on any number of connections.

    `linger` is awaited within each answer's inference time, and `answered` is told the number
    of cars and the milliseconds.
    """

    def __init__(
        self,
        driver: Driver,
        linger: Callable[[], Awaitable[None]] | None = None,
        answered: Callable[[int, float], None] = lambda cars, infer_ms: None,
    ) -> None:
        self._driver, self._linger, self._answered = driver, linger, answered
        self._last_complaint = ""
        if driver.batch and driver.setting is not None:  # compile now, and not within a budget
            driver.start()(np.zeros((1, driver.setting.state_size), np.float32), DEFAULT_BUDGET)

    async def converse(self, channel: Channel) -> None:
        # Code that is not ours may block, so each of its cars gets a thread to block.
        thread = None if self._driver.batch else CallThread()
        try:
            await self._answer(channel, thread)
        except HotlapError as error:
            if error is not channel.error:
                self._complain(channel, error)
            # The channel keeps its error, whose traceback would keep the policy and its memory.
            error.__traceback__ = None
        finally:
            if thread is not None:
                thread.stop()
            await channel.close()

    async def _answer(self, channel: Channel, thread: CallThread | None) -> None:
        driver = self._driver
        policy = driver.start() if thread is None else await thread.call(driver.start)
        channel.send(Metadata.of(driver).pack())
        if thread is None and self._linger is None:
            # Within the read itself, which spares the answer a pass of the event loop.
            channel.listen(functools.partial(self._answer_at_once, channel, policy))
            await channel.ended.wait()
            channel.listen(lambda message: None)  # lets go of the policy
            return
        while True:
            request = Request.unpack(await channel.recv())
            began = perf_counter()
            if thread is None:
                actions = self._act(policy, request)
            else:
                actions = await thread.call(functools.partial(self._act, policy, request))
            if self._linger is not None:
                await self._linger()
            self._reply(channel, request, actions, began)
            await channel.writable.wait()

    def _answer_at_once(self, channel: Channel, policy: Policy, message: Message) -> None:
        try:
            if not channel.writable.is_set():
                raise WireError("a request came while earlier replies lay unread")
            request, began = Request.unpack(message), perf_counter()
            self._reply(channel, request, self._act(policy, request), began)
        except HotlapError as error:
            self._complain(channel, error)
            channel.hang_up()

    def _reply(
        self, channel: Channel, request: Request, actions: NDArray[Any], began: float
    ) -> None:
        infer_ms = (perf_counter() - began) * 1000
        channel.send(pack_reply(actions, request.id, infer_ms))
        self._answered(len(actions) if request.state.ndim == 2 else 1, infer_ms)

    def _complain(self, channel: Channel, error: HotlapError) -> None:
        if str(error) != self._last_complaint:  # a race redials, and meets it again and again
            self._last_complaint = str(error)
            log.warning("%s", error)
        channel.send(str(error))

    def _act(self, policy: Policy, request: Request) -> NDArray[Any]:
        state, setting = request.state, self._driver.setting
        size = setting.state_size if setting else state.shape[-1] if state.ndim else 0
        if not state.size or state.shape[-1:] != (size,) or state.ndim > 1 + self._driver.batch:
            wanted = f"({size},) or (n, {size})" if self._driver.batch else f"({size},)"
            raise WireError(f"the state has shape {state.shape}, not {wanted}")
        states = state.reshape(-1, size)
        plans = as_plans(policy(states, request.budget), len(states))
        if plans.dtype != np.float32:
            plans = plans.astype(np.float64)
        if state.ndim == 2:
            return plans
        return plans[0, 0] if plans.shape[1] == 1 else plans[0]  # type: ignore[no-any-return]
