"""A policy that dials in to a server, for when the server cannot dial it.

The guest keeps one connection open for control. Whenever a race needs the policy, the server sends
a ticket there, and the guest dials a new connection that carries the ordinary policy protocol.
"""

import asyncio
import contextlib
import logging
import secrets
import urllib.parse
from collections.abc import Callable
from typing import Any

from hotlap.callables import callable_driver
from hotlap.errors import HotlapError
from hotlap.policy import Driver
from hotlap.wire.address import Address
from hotlap.wire.channel import Channel, ChannelClosed
from hotlap.wire.client import Client
from hotlap.wire.dialling import dial
from hotlap.wire.policy.answering import Answerer
from hotlap.wire.policy.messages import Metadata
from hotlap.wire.refusal import Refused

REJOIN_PAUSE_S = 1.0

log = logging.getLogger(__name__)


def join(url: str, policy: Callable[..., Any], name: str) -> None:
    """Waits in a server's lobby as an opponent, until Ctrl-C.

    `policy` is a function from a state to `[steer, throttle]`, or a class whose instances are.
    """
    with contextlib.suppress(KeyboardInterrupt):
        asyncio.run(stay(Address.parse(url), callable_driver(policy, name), name))


async def stay(server: Address, driver: Driver, name: str) -> None:
    """Raises if it cannot get in at first. After that it comes back whenever it is cut off."""
    answerer = Answerer(driver)
    key = secrets.token_urlsafe(16)  # proves, on coming back, that this is the same guest
    control = await _enter(server, driver, name, key)
    async with asyncio.TaskGroup() as calls:
        while True:
            log.info("%s is waiting in the lobby of %s", name, server.http)
            try:
                while True:
                    ticket = urllib.parse.quote(str(await control.recv()), safe="")
                    calls.create_task(_take_call(f"{server.ws}/ws/guests/{ticket}", answerer))
            except (ChannelClosed, Refused) as error:
                log.warning("%s; dialling again", error)
            finally:
                await control.close()
            while True:
                await asyncio.sleep(REJOIN_PAUSE_S)
                with contextlib.suppress(HotlapError):
                    control = await _enter(server, driver, name, key)
                    break


async def _enter(server: Address, driver: Driver, name: str, key: str) -> Channel:
    async with Client(server) as client:
        await client.lobby()  # for a visitor's pass, and to be sure that this is a race server
        control = await client.dial(f"/guests?{urllib.parse.urlencode({'name': name})}", key)
    control.send(Metadata.of(driver).pack())
    await control.recv()  # the welcome
    return control


async def _take_call(url: str, answerer: Answerer) -> None:
    with contextlib.suppress(ChannelClosed):
        await answerer.converse(await dial(url))
