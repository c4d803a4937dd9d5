"""What an `http://` DRIVER says, and the JSON that goes to it and comes back. There is no I/O."""

import base64
import http
import re
import urllib.parse
from typing import Any

import h11
import numpy as np
import orjson

from hotlap.arrays import Floats
from hotlap.errors import HotlapError
from hotlap.policy import as_numbers
from hotlap.wire.codec import WireError
from hotlap.wire.http_stream import Response

_INFER = re.compile(r"(.*/v2/models/[^/]+(?:/versions/[^/]+)?)/infer")
_OPTIONS = ("in", "out", "batch")
_SAFE = "/%:@!$&'()*+,;=?"


class Endpoint:
    """Plain JSON: a state under one key, and the action under another or by itself."""

    _NOT_FOUND = "it takes no POST at that path; check the path, or use ws:// for a WebSocket"

    def __init__(self, url: str, api_key: str | None) -> None:
        parts = urllib.parse.urlsplit(url)
        if not parts.hostname:
            raise ValueError("it has no host")
        self.secure = parts.scheme == "https"
        self.host, self.port = parts.hostname, parts.port or (443 if self.secure else 80)
        options = dict(urllib.parse.parse_qsl(parts.fragment, keep_blank_values=True))
        if unknown := options.keys() - _OPTIONS:
            raise HotlapError(f"after # an address takes in=, out= and batch, not '{min(unknown)}'")
        self.batch = options.get("batch", "no") in ("", "1", "true", "yes")
        self._in, self._out = options.get("in"), options.get("out")
        self._path = urllib.parse.quote(parts.path or "/", _SAFE)
        self._query = f"?{urllib.parse.quote(parts.query, _SAFE)}" if parts.query else ""
        self._headers = [("Host", parts.netloc.rpartition("@")[2].encode("idna").decode())]
        if api_key:
            self._headers.append(("Authorization", f"Bearer {api_key}"))
        elif parts.username:
            login = urllib.parse.unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
            self._headers.append(("Authorization", f"Basic {base64.b64encode(login).decode()}"))
        try:
            self.greeting()
        except (h11.LocalProtocolError, UnicodeError):
            raise HotlapError("the API key holds characters that a header cannot") from None

    @staticmethod
    def at(url: str, api_key: str | None = None) -> "Endpoint":
        kind = _OpenInference if _INFER.fullmatch(urllib.parse.urlsplit(url).path) else Endpoint
        return kind(url, api_key)

    def greeting(self) -> h11.Request:
        """A request that asks nothing of the policy. Any answer shows that the service is up."""
        return h11.Request(method="OPTIONS", target=self._path + self._query, headers=self._headers)

    def greeted(self, response: Response) -> None:
        """Learns what there is to learn from that answer."""

    def request(self, state: Floats) -> tuple[h11.Request, bytes]:
        body = orjson.dumps(self._body(state))
        headers = [("Content-Type", "application/json"), ("Content-Length", str(len(body)))]
        target = self._path + self._query
        return h11.Request(method="POST", target=target, headers=self._headers + headers), body

    def actions(self, response: Response, shape: tuple[int, ...]) -> Any:
        """`shape` is that of the state that was sent."""
        if not 200 <= response.status < 300:
            raise WireError(self._explain(response))
        try:
            return self._actions(orjson.loads(response.body), shape)
        except orjson.JSONDecodeError as error:
            raise WireError(f"its reply is not JSON: {_excerpt(response)}") from error

    def _body(self, state: Floats) -> object:
        return {self._in or "state": state.tolist()}

    def _actions(self, reply: Any, shape: tuple[int, ...]) -> Any:
        key = self._out or "action"
        if isinstance(reply, dict) and key not in reply:
            raise WireError(_lacks(key, list(reply)))
        return reply[key] if isinstance(reply, dict) else reply

    def _explain(self, response: Response) -> str:
        status = response.status
        if status in (400, 415, 422):
            cure = f"it did not take the state as '{self._sent_as}'; name another with #in=NAME"
        elif status in (401, 403):
            cure = "it wants a key, or another one; see --api-key"
        elif status in (404, 405, 426, 501):
            cure = self._NOT_FOUND
        else:
            cure = "redirects are not followed; give the final address" * (300 <= status < 400)
        phrase = http.HTTPStatus(status).phrase if status in list(http.HTTPStatus) else ""
        told = [f"HTTP {status} {phrase}".strip(), cure]
        said = f" ({_excerpt(response)})" if response.body else ""
        return ": ".join(filter(None, told)) + said

    @property
    def _sent_as(self) -> str:
        return self._in or "state"


class _OpenInference(Endpoint):
    """The Open Inference Protocol, of KServe, Triton and MLServer."""

    _NOT_FOUND = "it serves no model of that name and version"
    _datatype, _is_flat = "FP32", False

    def greeting(self) -> h11.Request:
        target = self._path.removesuffix("/infer") + self._query
        return h11.Request(method="GET", target=target, headers=self._headers)

    def greeted(self, response: Response) -> None:
        try:
            (tensor,) = orjson.loads(response.body)["inputs"]
            name, datatype, shape = tensor["name"], tensor["datatype"], list(tensor["shape"])
        except (ValueError, KeyError, TypeError):  # a model need not describe itself
            return
        self._in, self._datatype, self._is_flat = self._in or name, datatype, len(shape) == 1
        self.batch |= len(shape) == 2 and shape[0] == -1

    def _body(self, state: Floats) -> object:
        shape = state.shape if self._is_flat else np.atleast_2d(state).shape
        tensor = {"name": self._sent_as, "shape": shape, "datatype": self._datatype}
        return {"inputs": [tensor | {"data": state.ravel().tolist()}]}

    def _actions(self, reply: Any, shape: tuple[int, ...]) -> Any:
        try:
            outputs = {tensor["name"]: tensor["data"] for tensor in reply["outputs"]}
            name = self._out or next(iter(outputs))
        except (KeyError, TypeError, StopIteration) as error:
            raise WireError("its reply has no 'outputs', each with a name and data") from error
        if name not in outputs:
            raise WireError(_lacks(name, list(outputs)))
        numbers, cars = as_numbers(outputs[name]), shape[:-1]
        if numbers.size % (2 * np.prod(cars)):
            raise WireError(f"its output '{name}' holds {numbers.size} numbers, not 2 for each car")
        return numbers.reshape(*cars, -1, 2)

    @property
    def _sent_as(self) -> str:
        return self._in or "input-0"


def _lacks(key: str, keys: list[object]) -> str:
    others = ", ".join(f"'{other!s:.20}'" for other in keys[:4]) or "nothing"
    return f"its reply has no '{key}', but {others}; name the action's with #out=NAME"


def _excerpt(response: Response) -> str:
    return " ".join(response.body[:400].decode(errors="replace").split())[:140]
