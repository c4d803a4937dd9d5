"""A FastAPI app in which every error is a refusal with a code."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from hotlap.errors import HotlapError, first_problem
from hotlap.wire.refusal import Refused


def web_api(title: str) -> FastAPI:
    # FastAPI's documentation pages load scripts from the internet; /openapi.json remains.
    app = FastAPI(title=title, docs_url=None, redoc_url=None)

    @app.exception_handler(HotlapError)
    async def refused(request: Request, error: HotlapError) -> Response:
        refusal = Refused.of(error)
        return JSONResponse(refusal.body, refusal.status)

    @app.exception_handler(RequestValidationError)
    async def malformed(request: Request, error: RequestValidationError) -> Response:
        return await refused(request, HotlapError(first_problem(error).removeprefix("body.")))

    @app.exception_handler(HTTPException)
    async def unrouted(request: Request, error: HTTPException) -> Response:
        refusal = Refused("not_found" if error.status_code == 404 else "invalid", error.detail)
        return JSONResponse(refusal.body, error.status_code, error.headers)

    return app
