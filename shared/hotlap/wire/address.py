"""The links that people pass around: a server, perhaps a race on it, perhaps a seat in that."""

import urllib.parse
from dataclasses import dataclass
from typing import Self

from hotlap.errors import HotlapError


@dataclass(frozen=True)
class Address:
    http: str  # such as http://127.0.0.1:8000
    race: str | None = None
    token: str | None = None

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
        fields = dict(urllib.parse.parse_qsl(parts.fragment))
        return cls(f"{scheme}://{parts.netloc}", fields.get("race"), fields.get("seat"))

    @property
    def ws(self) -> str:
        return "ws" + self.http.removeprefix("http")

    def __str__(self) -> str:
        # In the fragment, which a browser never sends, a token stays out of logs.
        fields = {key: value for key, value in (("race", self.race), ("seat", self.token)) if value}
        return f"{self.http}/#{urllib.parse.urlencode(fields)}".removesuffix("#")
