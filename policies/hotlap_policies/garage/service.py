"""The garage as a web app, for a race server alone to call. That server says who is asking."""

import asyncio
import contextlib
import io
import re
import secrets
import zipfile
from collections.abc import AsyncIterator
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, Header, Request, Response, WebSocket
from prometheus_client import CollectorRegistry, ProcessCollector
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp

from hotlap.errors import HotlapError
from hotlap.race.plan import distinct
from hotlap.wire.channel import MAX_FRAME_BYTES
from hotlap.wire.codec import pack
from hotlap.wire.garage import (
    CALLER_HEADER,
    MAX_LESSON_BYTES,
    MAX_UPLOAD_BYTES,
    Caller,
    Catalogue,
    CoachRequest,
    Listed,
    ModelChange,
    ModelName,
    Overview,
)
from hotlap.wire.guard import Guard
from hotlap.wire.hosting import accept, health_routes
from hotlap.wire.policy.answering import Answerer
from hotlap.wire.refusal import Refused
from hotlap.wire.web_api import web_api
from hotlap_policies.drivers import load_driver
from hotlap_policies.garage.queue import Queue
from hotlap_policies.garage.store import Store
from hotlap_policies.garage.uploads import checked_upload, unpack_model


async def _caller(header: Annotated[str, Header(alias=CALLER_HEADER)]) -> Caller:
    return Caller.model_validate_json(header)


Asker = Annotated[Caller, Depends(_caller)]


class Garage:
    def __init__(self, folder: Path, workers: int, api_key: str | None) -> None:
        self.store, self._api_key = Store(folder / "garage.sqlite"), api_key
        self.queue = Queue(self.store, workers, self.changed)
        self.version = ""
        self.changed()

    def changed(self) -> None:
        self.version = secrets.token_hex(8)

    async def admit(self, connection: HTTPConnection) -> None:
        offered = connection.headers.get("authorization", "").encode()
        wanted = f"Api-Key {self._api_key}".encode()
        if self._api_key and not secrets.compare_digest(offered, wanted):
            raise Refused("no_token", "the garage needs its API key")

    @contextlib.asynccontextmanager
    async def working(self) -> AsyncIterator[ASGIApp]:
        Answerer(load_driver("td3"))  # compiles now, and not within a budget
        app, registry = web_api("Hotlap's garage"), CollectorRegistry()
        ProcessCollector(registry=registry)
        app.router.routes += health_routes(registry)
        for routes in (_driver_routes(self), _server_routes(self)):
            app.include_router(routes, dependencies=[Depends(self.admit)])
        app.add_api_websocket_route("/models/{model}", self._answer)
        working = asyncio.create_task(self.queue.run())
        try:
            yield Guard(
                app, larger_bodies={"/models": MAX_UPLOAD_BYTES, "/clones": MAX_LESSON_BYTES}
            )
        finally:
            working.cancel()
            await asyncio.wait([working])

    async def _answer(self, websocket: WebSocket, model: str) -> None:
        """A model, under the policy protocol."""
        channel = await accept(websocket, MAX_FRAME_BYTES)
        try:
            await self.admit(websocket)
            loaded = await asyncio.to_thread(lambda: unpack_model(self.store.content(model)))
        except HotlapError as error:
            await channel.close(error)
        else:
            await Answerer(loaded.driver(model)).converse(channel)


def _driver_routes(garage: Garage) -> APIRouter:
    router, store, queue = APIRouter(), garage.store, garage.queue

    @router.get("/overview")
    async def overview(caller: Asker) -> Overview:
        assert caller.driver is not None
        queue.wake()
        # Jobs first, so that one that is done always finds its model.
        jobs = await asyncio.to_thread(store.jobs, caller.driver)
        models = await asyncio.to_thread(store.models, caller, caller.driver)
        return Overview(models=models, jobs=[queue.with_progress(job) for job in jobs])

    @router.post("/clones", status_code=201)
    async def clone(caller: Asker, request: Request) -> dict[str, str]:
        job = await asyncio.to_thread(store.enqueue, caller, "clone", await request.body())
        queue.wake()
        return {"job": job}

    @router.post("/coachings", status_code=201)
    async def coach(caller: Asker, request: CoachRequest) -> dict[str, str]:
        def enqueue() -> str:
            start = {"content": b"", "name": "nothing"}
            if request.model is not None:
                content = store.content(request.model, caller)
                (info,) = (one for one in store.models(caller) if one.id == request.model)
                start = {"content": content, "name": info.name}
            return store.enqueue(caller, "coached", pack(start))

        job = await asyncio.to_thread(enqueue)
        queue.wake()
        return {"job": job}

    @router.delete("/jobs/{job}", status_code=204)
    async def cancel(caller: Asker, job: str) -> None:
        await asyncio.to_thread(store.cancel, job, caller)
        queue.drop(job)

    @router.post("/models", status_code=201)
    async def upload(caller: Asker, request: Request, name: ModelName, file: str) -> dict[str, str]:
        def keep(content: bytes) -> str:
            model = checked_upload(content, file, caller.setting)
            return store.add_upload(caller, name, model, f"from {file}")

        model = await asyncio.to_thread(keep, await request.body())
        garage.changed()
        queue.wake()
        return {"model": model}

    @router.get("/models/{model}/report")
    def report(caller: Asker, model: str) -> Response:
        return Response(store.report(model, caller) or "null", media_type="application/json")

    @router.get("/models/{model}/file")
    def download(caller: Asker, model: str) -> Response:
        return Response(store.content(model, caller))

    @router.patch("/models/{model}", status_code=204)
    def change(caller: Asker, model: str, change: ModelChange) -> None:
        if change.name is not None:
            store.rename(model, caller, change.name)
        if change.hand_in:
            store.hand_in(model, caller)
        garage.changed()

    @router.delete("/models/{model}", status_code=204)
    async def delete(caller: Asker, model: str) -> None:
        await asyncio.to_thread(store.delete, model, caller)
        queue.drop(model)
        garage.changed()

    return router


def _server_routes(garage: Garage) -> APIRouter:
    """For the race server itself, and for its operator."""
    router, store = APIRouter(), garage.store

    @router.get("/catalogue")
    async def catalogue(caller: Asker, known: str = "") -> Catalogue:
        if (version := garage.version) == known:
            return Catalogue(version=version, models=None)
        models = await asyncio.to_thread(store.models, caller)
        listed = [Listed(**dict(model)) for model in reversed(models) if model.fits]
        return Catalogue(version=version, models=listed)

    @router.get("/replays/{replay}")
    def replay(replay: str) -> Response:
        return Response(store.replay(replay))

    @router.get("/class")
    def everyone(caller: Asker) -> Overview:
        return Overview(models=store.models(caller), jobs=[])

    @router.get("/hand-ins")
    def hand_ins(caller: Asker) -> Response:
        chosen = [model for model in store.models(caller) if model.hand_in and model.fits]
        if not chosen:
            raise Refused("not_found", "nobody has a model yet")
        stems = [re.sub(r"[^\w-]+", " ", model.label).strip() or "model" for model in chosen]
        # Windows and macOS take two names that differ only in case for one.
        numbered = distinct(stem.casefold() for stem in stems)
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for model, stem, unique in zip(chosen, stems, numbered, strict=True):
                number = unique.removeprefix(stem.casefold())
                archive.writestr(f"{stem}{number}.npz", store.content(model.id))
        return Response(content.getvalue())

    @router.put("/owner", status_code=204)
    def rename_owner(caller: Asker) -> None:
        assert caller.driver is not None
        store.rename_owner(caller.driver, caller.name)
        garage.changed()

    return router
