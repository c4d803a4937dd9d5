"""From a policy service's address to a channel, over a WebSocket or over HTTP."""

import functools
from collections.abc import Awaitable, Callable
from typing import TypeAlias

from websockets.exceptions import InvalidURI
from websockets.uri import parse_uri

from hotlap.errors import HotlapError
from hotlap.wire.channel import Channel
from hotlap.wire.dialling import dial, public_address
from hotlap.wire.policy.endpoint import Endpoint
from hotlap.wire.policy.http_channel import HttpChannel

PolicyChannel: TypeAlias = Channel | HttpChannel
Dial: TypeAlias = Callable[[], Awaitable[PolicyChannel]]


def dialler(url: str, api_key: str | None = None) -> Dial:
    """Refuses a mistyped address now."""
    try:
        if url.lower().startswith(("http://", "https://")):
            Endpoint.at(url, api_key)
            return functools.partial(HttpChannel.dial, url, api_key)
        parse_uri(url)
    except HotlapError:
        raise
    except (InvalidURI, ValueError) as error:
        scheme, has_scheme, _ = url.partition("://")
        shown = f"{scheme}://{public_address(url)}" if has_scheme else url
        raise HotlapError(
            f"'{shown}' is not an address like ws://host:port or http://host/predict"
        ) from error
    return functools.partial(dial, url, api_key)


def check_address(url: str) -> str:
    dialler(url)
    return url
