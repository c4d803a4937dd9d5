"""The HTTP API for a driver's own models. The garage itself decides whose a model is."""

import asyncio
import functools
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response

from hotlap.wire.api import Name
from hotlap.wire.garage import (
    Caller,
    CloneRequest,
    CoachRequest,
    Driving,
    ModelChange,
    ModelName,
    Overview,
    Report,
)
from hotlap_server.admission.access import Access, Token
from hotlap_server.admission.tokens import driver_id
from hotlap_server.admission.visitors import Visitor, Visitors
from hotlap_server.garage import lesson
from hotlap_server.garage.link import GarageLink
from hotlap_server.lobby.lobby import Lobby
from hotlap_server.results import demos
from hotlap_server.results.store import Results
from hotlap_server.routes.responses import Download, json_response
from hotlap_server.routes.results import RaceId


def garage_routes(
    lobby: Lobby, garage: GarageLink, results: Results, access: Access, visitors: Visitors
) -> APIRouter:
    admitted = Depends(visitors.admit)
    router = APIRouter(prefix="/api/garage", dependencies=[admitted])

    async def identify(token: Token, driver: Name = "Driver") -> Caller:
        """`driver` is the name that a new model is to bear."""
        return garage.caller(driver_id(token), driver, operator=access.is_operator(token))

    async def charged(visitor: Annotated[Visitor, admitted]) -> None:
        visitors.charge(visitor)

    asker, making = Depends(identify), [Depends(charged)]

    def driving_of(caller: Caller, left_out: list[str]) -> Driving:
        races = results.drivers.driven_races(str(caller.driver), caller.setting)
        return lesson.choose(races, left_out, list(lobby.tracks))

    @router.get("", response_model=Overview)
    async def get_overview(caller: Annotated[Caller, asker]) -> Response:
        """The caller's models and jobs."""
        content = await garage.call("GET", "overview", caller=caller)
        listed = {model.label for model in garage.models}
        if any(
            m.fits and m.label not in listed for m in Overview.model_validate_json(content).models
        ):
            await garage.look()  # so that whatever they are shown can be raced at once
        return json_response(content)

    @router.get("/driving")
    def get_driving(
        caller: Annotated[Caller, asker],
        left_out: Annotated[list[str], Query(default_factory=list)],
    ) -> Driving:
        """The caller's races that a clone could learn from."""
        return driving_of(caller, left_out)

    @router.get("/driving/{race}", response_class=Download)
    async def get_demo(
        race: RaceId,
        caller: Annotated[Caller, asker],
        visitor: Annotated[Visitor, admitted],
        of: str | None = None,
    ) -> Download:
        """One of them as a demo. The operator may ask for that `of` any driver."""
        driver = str(of if caller.operator and of else caller.driver)
        job = functools.partial(demos.of_stored_race, results, race, driver, driven=True)
        content, stem = await lobby.resimulation.run(visitor, job)
        return Download(content, f"{stem}-{race}.npz")

    @router.post("/clones", status_code=201, dependencies=making)
    async def clone(request: CloneRequest, caller: Annotated[Caller, asker]) -> Response:
        driving = await asyncio.to_thread(driving_of, caller, request.left_out)
        lesson_of = (results, str(caller.driver), driving, request.options)
        content = await asyncio.to_thread(lesson.packed_lesson, *lesson_of)
        return json_response(
            await garage.call("POST", "clones", caller=caller, content=content), 201
        )

    @router.post("/coachings", status_code=201, dependencies=making)
    async def coach(request: CoachRequest, caller: Annotated[Caller, asker]) -> Response:
        return json_response(
            await garage.call("POST", "coachings", caller=caller, json=dict(request)), 201
        )

    @router.delete("/jobs/{job}", status_code=204)
    async def cancel(job: str, caller: Annotated[Caller, asker]) -> None:
        await garage.call("DELETE", "jobs", job, caller=caller)

    @router.post("/models", status_code=201, dependencies=making)
    async def upload(
        request: Request,
        name: ModelName,
        file: Annotated[str, Query(max_length=255)],
        caller: Annotated[Caller, asker],
    ) -> Response:
        """The body is the model file, and `file` is what to call it in a refusal."""
        sent = {"content": await request.body(), "params": {"name": name, "file": file}}
        made = await garage.call("POST", "models", caller=caller, **sent)
        await garage.look()
        return json_response(made, 201)

    @router.get("/models/{model}/report", response_model=Report | None)
    async def get_report(model: str, caller: Annotated[Caller, asker]) -> Response:
        return json_response(await garage.call("GET", "models", model, "report", caller=caller))

    @router.get("/models/{model}/file", response_class=Download)
    async def get_file(model: str, caller: Annotated[Caller, asker]) -> Download:
        return Download(
            await garage.call("GET", "models", model, "file", caller=caller), "model.npz"
        )

    @router.patch("/models/{model}", status_code=204)
    async def change(model: str, change: ModelChange, caller: Annotated[Caller, asker]) -> None:
        await garage.call("PATCH", "models", model, caller=caller, json=dict(change))
        await garage.look()

    @router.delete("/models/{model}", status_code=204)
    async def delete(
        model: str, caller: Annotated[Caller, asker], visitor: Annotated[Visitor, admitted]
    ) -> None:
        """When the operator removes a model, its name goes from the stored races too."""
        labels = {one.label: "a removed model" for one in garage.models if one.id == model}
        await garage.call("DELETE", "models", model, caller=caller)
        await garage.look()
        if caller.operator:
            await lobby.resimulation.run(
                visitor, functools.partial(results.drivers.relabel, labels)
            )

    return router
