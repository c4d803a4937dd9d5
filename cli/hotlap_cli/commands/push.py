"""`hotlap push`."""

import asyncio
from pathlib import Path
from typing import Annotated

import typer

from hotlap.errors import HotlapError
from hotlap.wire.address import Address
from hotlap.wire.client import Client
from hotlap.wire.garage import MAX_UPLOAD_BYTES
from hotlap_cli.terminal.output import say
from hotlap_client.identity import own_key


def push(
    url: Annotated[str, typer.Argument(help="The server, or your own link from its page.")],
    file: Annotated[Path, typer.Argument(help="A model that `hotlap train` made.")],
    name: Annotated[
        str | None, typer.Option(help="The model's name.", show_default="the file's")
    ] = None,
    driver: Annotated[
        str | None, typer.Option(help="Your name.", show_default="your link's, or player")
    ] = None,
) -> None:
    link = Address.parse(url)
    try:
        with file.open("rb") as opened:
            content = opened.read(MAX_UPLOAD_BYTES + 1)
    except OSError as error:
        raise HotlapError(f"{file}: {error.strerror}") from error
    if len(content) > MAX_UPLOAD_BYTES:
        raise HotlapError(
            f"{file}: the garage takes files of up to {MAX_UPLOAD_BYTES // 2**20} MiB"
        )
    key = link.driver or own_key(link.http, driver or "player")

    async def send() -> str:
        async with Client(link) as client:
            if (await client.lobby()).garage is None:
                raise HotlapError(f"{link.http} has no garage; use `hotlap join`")
            owner = driver or (await client.driver(key)).name or "player"
            return await client.upload(key, owner, name or file.stem[:24], file.name, content)

    print(f"{asyncio.run(send())} is an opponent at {link.http}")
    if link.driver is None:
        say(f"Your own, secret link, to find it in the page: {Address(link.http, driver=key)}")
