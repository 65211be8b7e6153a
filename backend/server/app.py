"""The MMCP routes."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from kinetiq_blender.protocol.messages import GLTF_JSON

from .answers import MotionSource, answer
from .capabilities import KINETIQ, MAX_REQUEST_BYTES, ServedModel, capabilities
from .errors import ProtocolError
from .jobs import Job, JobQueue, QueueSettings
from .orders import read_order

JOBS_ROUTE = "/generate/jobs"
DIRECT_ANSWER_S = 5.0  # a job that ends sooner is answered with 200, unless the client prefers 202
POLL_HOLD_S = 0.1  # a poll waits this long for the result, so that it arrives at once and polls cannot flood


def build_app(
    source: MotionSource, token: str = "", settings: QueueSettings | None = None, model: ServedModel = KINETIQ
) -> FastAPI:
    jobs = JobQueue(settings or QueueSettings())

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        jobs.close()

    app = FastAPI(
        lifespan=lifespan,
        openapi_url=None,
        exception_handlers={HTTPStatus.NOT_FOUND: _no_route, HTTPStatus.METHOD_NOT_ALLOWED: _no_route},
    )

    @app.middleware("http")
    async def guard(request: Request, route: Callable[[Request], Awaitable[Response]]) -> Response:
        try:
            _admit(request, token)
            response = await route(request)
        except ProtocolError as error:
            response = error.response()
        response.headers["X-Request-ID"] = secrets.token_hex(8)
        if "Idempotency-Key" in request.headers:
            response.headers["Idempotency-Status"] = "declined"
        return response

    @app.get("/capabilities")
    def get_capabilities() -> Response:
        return JSONResponse(capabilities(model, source.styles()))

    @app.post("/generate")
    async def generate(request: Request) -> Response:
        order = await run_in_threadpool(read_order, await read_body(request), model, source.styles())
        job = jobs.submit(partial(answer, source, order))
        if "respond-async" in request.headers.get("Prefer", "") or not await _ends_within(job, DIRECT_ANSWER_S):
            return _accepted(job, jobs.ahead_of(job))
        jobs.remove(job)
        return _outcome(job)

    @app.get(JOBS_ROUTE + "/{job_id}")
    async def poll(job_id: str) -> Response:
        job = jobs.find(job_id)
        return _outcome(job) if await _ends_within(job, POLL_HOLD_S) else _accepted(job, jobs.ahead_of(job))

    @app.delete(JOBS_ROUTE + "/{job_id}")
    async def cancel(job_id: str) -> Response:
        jobs.remove(jobs.find(job_id))
        return Response(status_code=HTTPStatus.NO_CONTENT)

    return app


def _admit(request: Request, token: str) -> None:
    if "Origin" in request.headers:  # or any page open in a browser could use a server on loopback
        raise ProtocolError("forbidden", "This server does not answer web pages. Use the add-on or the command line.")
    scheme, _, given = request.headers.get("Authorization", "").partition(" ")
    if token and not (scheme.lower() == "bearer" and secrets.compare_digest(given.encode(), token.encode())):
        raise ProtocolError("unauthorized", "The token is missing or wrong. Send 'Authorization: Bearer TOKEN'.")


async def read_body(request: Request) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > MAX_REQUEST_BYTES:
                raise ProtocolError(
                    "payload_too_large",
                    f"The request is too large. Keep it to {MAX_REQUEST_BYTES} bytes.",
                    max_request_bytes=MAX_REQUEST_BYTES,
                )
    except ClientDisconnect:
        raise ProtocolError("invalid_request", "The request was cut short. Send it again.") from None
    return bytes(body).removeprefix(b"\xef\xbb\xbf")  # Windows tools save JSON with a byte order mark


async def _ends_within(job: Job, seconds: float) -> bool:
    await asyncio.wait([asyncio.wrap_future(job.outcome)], timeout=seconds)
    return job.outcome.done()


def _accepted(job: Job, ahead: int) -> Response:
    headers = {"Location": f"{JOBS_ROUTE}/{job.id}", "Retry-After": "1" if ahead else "0"}
    return JSONResponse({"job_id": job.id, "progress": job.progress, "jobs_ahead": ahead}, HTTPStatus.ACCEPTED, headers)


def _outcome(job: Job) -> Response:
    outcome = job.outcome.result()
    return outcome.response() if isinstance(outcome, ProtocolError) else Response(outcome, media_type=GLTF_JSON)


async def _no_route(_: Request, error: Exception) -> Response:
    code = "not_found" if getattr(error, "status_code", None) == HTTPStatus.NOT_FOUND else "method_not_allowed"
    return ProtocolError(code, "There is no such route. Use GET /capabilities or POST /generate.").response()
