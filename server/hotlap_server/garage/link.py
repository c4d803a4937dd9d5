"""Calls the garage, and offers its models as opponents."""

import asyncio
import contextlib
import functools
import json
import urllib.parse
from collections.abc import Callable
from typing import Any

import httpx

from hotlap.errors import HotlapError
from hotlap.wire.channel import Channel
from hotlap.wire.dialling import dial
from hotlap.wire.garage import CALLER_HEADER, Caller, Catalogue, Listed
from hotlap.wire.policy.link import Service
from hotlap.wire.refusal import Refused
from hotlap_server.lobby.lobby import Lobby

LOOK_EVERY_S = 1.0
PATIENCE_S, LOOK_PATIENCE_S = 20.0, 5.0
DOWN = "the garage is down. Racing works as usual, and no model is lost"


class GarageLink:
    """`address` gives its http:// address, which may change when it is restarted."""

    def __init__(self, lobby: Lobby, address: Callable[[], str], api_key: str | None) -> None:
        self.models: list[Listed] = []
        self._lobby, self._address, self._api_key = lobby, address, api_key
        self._http = httpx.AsyncClient(trust_env=False)
        self._services: dict[tuple[str, str], Service] = {}  # by the model's id and label
        self._version, self._looking = "", asyncio.Lock()
        lobby.garage_is_up = False

    def caller(self, driver: str | None, name: str = "", *, operator: bool = False) -> Caller:
        config = self._lobby.config
        name = self._lobby.imposed_names.get(driver or "", name)
        return Caller(
            driver=driver,
            name=name,
            operator=operator,
            setting=config.setting,
            budget_ms=config.budget_ms,
        )

    async def call(
        self, method: str, *path: str, caller: Caller | None = None, **request: Any
    ) -> bytes:
        asker = (caller or self.caller(None)).model_dump(mode="json")
        headers = {CALLER_HEADER: json.dumps(asker), "Authorization": f"Api-Key {self._api_key}"}
        # Dots are escaped too, or an id of ".." would lead to another route.
        parts = [urllib.parse.quote(part, safe="").replace(".", "%2E") for part in path]
        url, request = "/".join([self._address(), *parts]), {"timeout": PATIENCE_S} | request
        try:
            response = await self._http.request(method, url, headers=headers, **request)
        except httpx.HTTPError as error:
            raise Refused("unavailable", DOWN) from error
        if response.is_success:
            return response.content
        try:
            refusal = Refused(response.json()["code"], response.json()["detail"])
        except (ValueError, KeyError, TypeError):
            problem = f"the garage failed with HTTP {response.status_code}; its log says how"
            refusal = Refused("unavailable", problem)
        raise refusal

    async def replay(self, replay: str) -> bytes:
        return await self.call("GET", "replays", replay)

    async def watch(self) -> None:
        """Until it is cancelled."""
        async with contextlib.aclosing(self._http):
            while True:
                await self.look()
                await asyncio.sleep(LOOK_EVERY_S)

    async def look(self) -> None:
        """Brings the lobby's opponents up to date."""
        async with self._looking:
            try:
                asked: dict[str, Any] = {
                    "params": {"known": self._version},
                    "timeout": LOOK_PATIENCE_S,
                }
                catalogue = Catalogue.model_validate_json(
                    await self.call("GET", "catalogue", **asked)
                )
            except HotlapError:
                self._lobby.garage_is_up, self._version = False, ""
                self._lobby.down.update(self._services.values())
                return
            self._lobby.garage_is_up, self._version = True, catalogue.version
            if catalogue.models is not None:
                self._offer(catalogue.models)

    def service_of(self, model: Listed) -> Service | None:
        return self._services.get((model.id, model.label))

    def _offer(self, models: list[Listed]) -> None:
        lobby, before, self._services, self.models = self._lobby, self._services, {}, models
        for service in before.values():
            del lobby.services[service.name]
            lobby.down.discard(service)
        for model in models:
            if model.label not in lobby.services:  # a guest may have that name for now
                key, connect = (model.id, model.label), functools.partial(self._dial, model.id)
                service = before.get(key) or Service(model.label, connect, owner=model.driver)
                self._services[key] = lobby.services[model.label] = service
        lobby.on_guest()

    async def _dial(self, model: str) -> Channel:
        return await dial(f"ws{self._address().removeprefix('http')}/models/{model}", self._api_key)
