"""Knows whether a configured service is up, also while no race asks it anything."""

import asyncio
from collections.abc import Callable

from hotlap.errors import HotlapError
from hotlap.setting import Setting
from hotlap.wire.policy.addresses import PolicyChannel
from hotlap.wire.policy.link import Service, greet

PING_S = 3.0  # a service that has not answered one ping by the next is down
REDIAL_S = 0.5


async def watch(service: Service, setting: Setting, report: Callable[[bool], None]) -> None:
    """Holds an idle connection until it is cancelled.

    Dialling again and again would instead make a new instance of a policy's class each time.
    """
    while True:
        try:
            channel = await service.dial()
            try:
                await greet(channel, setting)
                report(True)
                channel.listen(_refuse)
                await _while_it_answers(channel)
            finally:
                channel.hang_up()
        except HotlapError:
            report(False)
        await asyncio.sleep(REDIAL_S)


async def _while_it_answers(channel: PolicyChannel) -> None:
    while channel.error is None:
        if not await channel.answers_ping(PING_S) and channel.error is None:
            raise HotlapError("it answers no ping")


def _refuse(message: object) -> None:
    raise HotlapError("nothing was asked")
