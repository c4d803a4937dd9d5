"""The links that people pass around: a server, and perhaps a party, race or seat on it."""

import re
import urllib.parse
from dataclasses import astuple, dataclass
from typing import Self

from hotlap.errors import HotlapError

_FIELDS = ("race", "seat", "party", "driver")


@dataclass(frozen=True)
class Address:
    http: str  # such as http://127.0.0.1:8000
    race: str | None = None
    token: str | None = None
    party: str | None = None
    driver: str | None = None  # a key to adopt, from the same person's other device

    @classmethod
    def parse(cls, url: str) -> Self:
        """Takes a link as the page shows it, its ws:// form, or just host:port."""
        try:
            parts = urllib.parse.urlsplit(url.strip() if "://" in url else f"http://{url.strip()}")
            scheme = {"http": "http", "ws": "http", "https": "https", "wss": "https"}[parts.scheme]
            if not parts.hostname or parts.port == 0:
                raise ValueError
        except (ValueError, KeyError) as error:
            raise HotlapError(f"'{url}' is not an address like http://host:8000") from error
        # A link that is typed, or pasted from a sentence, often gains a slash or a full stop.
        fields = dict(urllib.parse.parse_qsl(re.sub(r"[^\w-]+$", "", parts.fragment)))
        return cls(f"{scheme}://{parts.netloc}", *map(fields.get, _FIELDS))

    @property
    def ws(self) -> str:
        return "ws" + self.http.removeprefix("http")

    def __str__(self) -> str:
        # In the fragment, which a browser never sends, a token stays out of logs.
        fields = {
            key: value for key, value in zip(_FIELDS, astuple(self)[1:], strict=True) if value
        }
        return f"{self.http}/#{urllib.parse.urlencode(fields)}".removesuffix("#")
