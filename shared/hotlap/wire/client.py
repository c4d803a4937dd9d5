"""A client of the race server: its HTTP API, and the stream of one race."""

import contextlib
import io
import urllib.parse
from collections.abc import AsyncIterator
from http.cookiejar import CookieJar
from pathlib import Path
from typing import Self, TypeVar

import httpx
from pydantic import BaseModel, TypeAdapter, ValidationError

from hotlap.errors import HotlapError
from hotlap.files.replay import Replay, load_replay
from hotlap.wire.address import Address
from hotlap.wire.api import (
    DriverInfo,
    Invitation,
    LobbyInfo,
    MatchRequest,
    RaceInfo,
    RaceSettings,
    SeatRequest,
    Ticket,
    TrackInfo,
)
from hotlap.wire.channel import MAX_FRAME_BYTES, Channel, ChannelClosed
from hotlap.wire.dialling import dial
from hotlap.wire.garage import Overview
from hotlap.wire.refusal import Code, Refused
from hotlap.wire.stream import (
    ACK_EVERY,
    VERSION,
    Ack,
    ClientMessage,
    Frame,
    Hello,
    RaceUpdate,
    ServerMessage,
    Sit,
    decode_server,
    encode,
)

HTTP_TIMEOUT_S = 30.0
CONNECT_TIMEOUT_S = 5.0
MAX_MESSAGE_BYTES = 2**27  # the whole action log of the longest race fits

Body = TypeVar("Body")

_PASSES = CookieJar()  # a process is one visitor, however many clients it makes


class Stream:
    """The messages of one race. It acknowledges frames, so keep calling `receive`."""

    def __init__(self, channel: Channel, *, seated: bool) -> None:
        self._channel, self._frames = channel, 0
        self._awaiting_seat = seated

    async def send(self, message: ClientMessage) -> None:
        """A connection that has ended is reported by `receive`, which knows why."""
        self._channel.send(encode(message))
        await self._channel.writable.wait()

    async def receive(self) -> ServerMessage:
        """Raises `Refused`, or `ChannelClosed` if the connection was lost."""
        while True:
            message = decode_server(await self._channel.recv())
            if isinstance(message, Hello):
                if message.version != VERSION:
                    raise Refused(
                        "invalid",
                        f"the server speaks version {message.version} of the stream, "
                        f"and this Hotlap speaks {VERSION}",
                    )
                return message
            if isinstance(message, Frame):
                self._frames += 1
                if self._frames % ACK_EVERY == 0:
                    await self.send(Ack(frames=self._frames))
            elif isinstance(message, RaceUpdate) and message.known:
                self._awaiting_seat = False
            if not self._awaiting_seat:  # until then the server takes a driver for a viewer
                return message


class Client:
    """Use it as `async with Client(address) as client`."""

    def __init__(self, address: Address) -> None:
        self._address = address
        try:
            self._http = httpx.AsyncClient(
                base_url=f"{address.http}/api",
                timeout=httpx.Timeout(HTTP_TIMEOUT_S, connect=CONNECT_TIMEOUT_S),
                cookies=_PASSES,
                trust_env=False,  # a proxy variable must not divert a call to this machine
            )
        except httpx.InvalidURL as error:
            raise HotlapError(f"{address.http!r} is not an address: {error}") from error

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    async def lobby(self) -> LobbyInfo:
        return self._parse(LobbyInfo, await self._call("GET", "/lobby"))

    async def tracks(self) -> list[TrackInfo]:
        return self._parse(list[TrackInfo], await self._call("GET", "/tracks"))

    async def race(self, race: str) -> RaceInfo:
        return self._parse(RaceInfo, await self._call("GET", _path(race)))

    async def create(self, request: MatchRequest) -> Ticket:
        return self._parse(Ticket, await self._call("POST", "/races", body=request))

    async def join(self, race: str, request: SeatRequest) -> Ticket:
        return self._parse(Ticket, await self._call("POST", f"{_path(race)}/seats", body=request))

    async def rematch(self, race: str, token: str) -> Ticket:
        return self._parse(Ticket, await self._call("POST", f"{_path(race)}/rematch", token))

    async def driver(self, key: str) -> DriverInfo:
        return self._parse(DriverInfo, await self._call("GET", "/driver", key))

    async def invitation(self, party: str, key: str | None = None) -> Invitation:
        return self._parse(Invitation, await self._call("GET", _path(party, "parties"), key))

    async def join_party(self, party: str, request: SeatRequest) -> Ticket:
        path = f"{_path(party, 'parties')}/members"
        return self._parse(Ticket, await self._call("POST", path, body=request))

    async def change(self, party: str, key: str, settings: RaceSettings) -> Ticket:
        return self._parse(Ticket, await self._call("PUT", _path(party, "parties"), key, settings))

    async def upload(self, key: str, driver: str, name: str, file: str, content: bytes) -> str:
        """Puts a model file into the garage, and returns its name as an opponent."""
        query = urllib.parse.urlencode({"driver": driver, "name": name, "file": file})
        made = self._parse(
            dict[str, str], await self._call("POST", f"/garage/models?{query}", key, content)
        )
        models = self._parse(Overview, await self._call("GET", "/garage", key)).models
        return next((one.label for one in models if one.id == made["model"]), name)

    async def replay(self, race: str) -> Replay:
        content = await self._call("GET", f"{_path(race, 'results')}/replay")
        return load_replay(Path(race), io.BytesIO(content))

    async def demo(self, race: str, token: str) -> bytes:
        """The demo file of what the token's holder has recorded so far."""
        return await self._call("GET", f"{_path(race)}/demo", token)

    @contextlib.asynccontextmanager
    async def stream(
        self, race: str, token: str | None = None, *, tape: bool = False
    ) -> AsyncIterator[Stream]:
        """Watches a race, or with a token drives in it."""
        channel = await self.dial(_path(race), max_size=MAX_MESSAGE_BYTES)
        try:
            stream = Stream(channel, seated=token is not None)
            if token is not None:
                await stream.send(Sit(token=token, tape=tape))
            yield stream
        finally:
            await channel.close()

    async def dial(
        self, path: str, key: str | None = None, max_size: int = MAX_FRAME_BYTES
    ) -> Channel:
        """One of the server's sockets, with the visitor's pass that `lobby` may have been given."""
        cookie = self._http.build_request("GET", "/").headers.get("cookie", "")
        return await dial(f"{self._address.ws}/ws{path}", key, max_size, cookie)

    async def _call(
        self,
        method: str,
        path: str,
        token: str | None = None,
        body: BaseModel | bytes | None = None,
    ) -> bytes:
        try:
            response = await self._http.request(
                method,
                path,
                headers={"Authorization": f"Bearer {token}"} if token else None,
                json=body.model_dump(mode="json") if isinstance(body, BaseModel) else None,
                content=body if isinstance(body, bytes) else None,
            )
        except httpx.HTTPError as error:
            cause = "no server answers there" if isinstance(error, httpx.ConnectError) else error
            raise ChannelClosed(
                f"cannot reach {self._address.http}: {str(cause) or 'it does not answer'}"
            ) from error
        if not response.is_success:
            problem = self._parse(_Problem, response.content)
            raise Refused(problem.code, problem.detail)
        return response.content

    def _parse(self, kind: type[Body], content: bytes) -> Body:
        try:
            return TypeAdapter(kind).validate_json(content)
        except ValidationError as error:
            raise self._stranger() from error

    def _stranger(self) -> HotlapError:
        return HotlapError(f"{self._address.http} is not a Hotlap race server")


class _Problem(BaseModel):
    detail: str
    code: Code  # which any other server lacks, such as a policy service


def _path(name: str, kind: str = "races") -> str:
    return f"/{kind}/{urllib.parse.quote(name, safe='')}"
