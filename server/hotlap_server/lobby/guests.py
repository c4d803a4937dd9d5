"""Policies that dial in. Each call of one is a connection under the ordinary policy protocol."""

import asyncio
import functools
import weakref

from pydantic import TypeAdapter, ValidationError

from hotlap.errors import HotlapError, first_problem
from hotlap.wire.api import Name
from hotlap.wire.channel import Channel, ChannelClosed
from hotlap.wire.codec import pack
from hotlap.wire.dialling import OPEN_TIMEOUT_S
from hotlap.wire.policy.link import Service, greet
from hotlap.wire.rate_limit import RateLimit
from hotlap.wire.refusal import Refused
from hotlap_server.admission.tokens import new_token
from hotlap_server.lobby.lobby import Lobby

# A guest that fails at every turn is called again each time, and a handshake costs ten turns.
CALLS_PER_S, CALLS = 20, 100

_NAME: TypeAdapter[str] = TypeAdapter(Name)


class Guests:
    def __init__(self, lobby: Lobby) -> None:
        self._lobby = lobby
        self._controls: dict[tuple[str, str], Channel] = {}
        # A guest that comes back is the same service to the parties that still have it.
        self._services = weakref.WeakValueDictionary[tuple[str, str], Service]()
        self._calls: dict[str, asyncio.Future[Channel]] = {}

    async def host(self, control: Channel, name: str, key: str) -> None:
        """Lists a guest as an opponent for as long as its control connection is open.

        Races call the guest by name and key, so one that was cut off gets its cars back, and
        another that takes the name meanwhile does not.
        """
        services = self._lobby.services
        await greet(control, self._lobby.config.setting)
        try:
            name = _NAME.validate_python(name)
        except ValidationError as error:
            raise HotlapError(f"bad name: {first_problem(error)}") from error
        guest = (name, key or new_token())
        if name in services and guest not in self._controls:
            raise Refused("name_taken", f"the name '{name}' is taken; choose another")
        self._controls[guest] = control
        dial = functools.partial(self._call, guest, RateLimit(CALLS_PER_S, CALLS))
        services[name] = self._services.setdefault(guest, Service(name, dial, guest=True))
        self._lobby.on_guest()
        try:
            control.send(pack({"welcome": name}))
            await control.recv()  # a guest says nothing more here, so this waits for it to leave
        finally:
            if self._controls.get(guest) is control:
                del self._controls[guest], services[name]
                self._lobby.on_guest()

    async def put_through(self, channel: Channel, ticket: str) -> None:
        call = self._calls.pop(ticket, None)
        if call is None or call.done():
            raise Refused("not_found", "nobody is waiting for that ticket")
        call.set_result(channel)
        await channel.ended.wait()

    async def _call(self, guest: tuple[str, str], calls: RateLimit) -> Channel:
        while not calls.take():
            await asyncio.sleep(1 / CALLS_PER_S)
        if guest not in self._controls:
            raise ChannelClosed("the guest has left")
        ticket = new_token()
        call = self._calls[ticket] = asyncio.Future[Channel]()
        try:
            async with asyncio.timeout(OPEN_TIMEOUT_S):
                self._controls[guest].send(ticket)
                return await call
        except TimeoutError as error:
            raise ChannelClosed("the guest did not take the call") from error
        finally:
            self._calls.pop(ticket, None)
