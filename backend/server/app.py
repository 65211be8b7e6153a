"""The routes: MMCP's, two for plans, and two for whoever runs the server."""

import asyncio
import codecs
from collections.abc import AsyncIterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from starlette.requests import ClientDisconnect

from kinetiq_blender.protocol.messages import GLTF_JSON, PLAN_ROUTE, SIMILARITY_ROUTE
from kinetiq_blender.styles.catalogue import Catalogue

from .capabilities import KINETIQ, MAX_REQUEST_BYTES, ServedModel, capabilities
from .errors import ProtocolError, json_response, refused_as
from .generation import MotionSource, answer, plans_for
from .metrics import Metrics
from .middleware import HEALTH_ROUTE, OWNER, AccessMiddleware
from .queue import JobQueue, QueuedRequest
from .settings import QueueSettings
from .validation import validate_names, validate_prompts, validate_request

JOBS_ROUTE = "/generate/jobs"
DIRECT_ANSWER_S = 5.0  # a job that ends sooner is answered with 200, unless the client prefers 202
POLL_HOLD_S = 0.1  # a poll waits this long for the result, so that it arrives at once and polls cannot flood
UPLOAD_S = 60.0


def build_app(
    source: MotionSource,
    tokens: str | Sequence[str] = (),
    settings: QueueSettings | None = None,
    model: ServedModel = KINETIQ,
    origins: Sequence[str] = (),
) -> FastAPI:
    """`origins` are the web pages that may ask. The app's `state.jobs` is its queue."""
    metrics = Metrics()
    jobs = JobQueue(settings or QueueSettings(), metrics)
    # One thread reads all requests: each further one would keep memory of its own, and gain nothing under the GIL.
    reader = ThreadPoolExecutor(max_workers=1)

    def styles() -> Catalogue:
        with refused_as("internal_error"):
            return source.styles()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        yield
        jobs.close()
        reader.shutdown()

    app = FastAPI(
        lifespan=lifespan,
        openapi_url=None,
        redirect_slashes=False,
        exception_handlers={HTTPStatus.NOT_FOUND: _no_route, HTTPStatus.METHOD_NOT_ALLOWED: _no_route},
    )
    app.state.jobs = jobs
    tokens = [token for token in ([tokens] if isinstance(tokens, str) else tokens) if token]
    app.add_middleware(AccessMiddleware, tokens=tokens, origins=origins, metrics=metrics)

    @app.get("/capabilities")
    async def get_capabilities() -> Response:
        return json_response(capabilities(model, await asyncio.wrap_future(reader.submit(styles))))

    @app.post("/generate")
    async def generate(request: Request) -> Response:
        body = await read_body(request)
        jobs.check_room()  # before the work of reading it
        validated = await asyncio.wrap_future(reader.submit(lambda: validate_request(body, model, styles())))
        job = jobs.submit(partial(answer, source, validated), request.scope[OWNER])
        jobs.make_way_for(job)
        if "respond-async" not in request.headers.get("Prefer", ""):
            has_hung_up = await _wait_for(job, request, DIRECT_ANSWER_S)
            if has_hung_up or job.outcome is not None:  # nobody knows its id
                jobs.remove(job, "abandoned")
                return _state_of(job, jobs)
        return _accepted(job, jobs)

    @app.post(PLAN_ROUTE)
    async def plan(request: Request) -> Response:
        prompts = validate_prompts(await read_body(request), model)
        return json_response(await asyncio.wrap_future(reader.submit(plans_for, source, prompts)))

    @app.post(SIMILARITY_ROUTE)
    async def similarity(request: Request) -> Response:
        asked = validate_names(await read_body(request), model)
        return json_response({"similarity": await asyncio.wrap_future(reader.submit(source.similarity, *asked))})

    @app.get(JOBS_ROUTE + "/{job_id}")
    async def poll(job_id: str, request: Request) -> Response:
        job = jobs.find(job_id, request.scope[OWNER])
        jobs.make_way_for(job)
        await _wait_for(job, request, POLL_HOLD_S)
        return _state_of(job, jobs)

    @app.delete(JOBS_ROUTE + "/{job_id}")
    async def cancel(job_id: str, request: Request) -> Response:
        jobs.remove(jobs.find(job_id, request.scope[OWNER]))
        return Response(status_code=HTTPStatus.NO_CONTENT)

    @app.api_route(HEALTH_ROUTE, methods=["GET", "HEAD"])
    async def health() -> Response:
        if jobs.is_closing:
            return json_response({"status": "stopping"}, HTTPStatus.SERVICE_UNAVAILABLE)
        return json_response({"status": "ok"})

    @app.get("/metrics")
    async def get_metrics() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return app


async def read_body(request: Request) -> bytes:
    body = bytearray()
    try:
        async with asyncio.timeout(UPLOAD_S):
            async for chunk in request.stream():
                body += chunk
                if len(body) > MAX_REQUEST_BYTES:
                    raise ProtocolError(
                        "payload_too_large",
                        f"The request is too large. Keep it to {MAX_REQUEST_BYTES} bytes.",
                        max_request_bytes=MAX_REQUEST_BYTES,
                    )
    except (ClientDisconnect, TimeoutError):
        raise ProtocolError("request_timeout", "The request did not arrive whole in time. Send it again.") from None
    return bytes(body).removeprefix(codecs.BOM_UTF8)  # Windows tools save JSON with a byte order mark


async def _wait_for(job: QueuedRequest, request: Request, seconds: float) -> bool:
    """Until the job ends, the time is up, or the client hangs up. True for the last."""

    async def hang_up() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass

    tasks = gone, _ = asyncio.create_task(hang_up()), asyncio.create_task(job.ended.wait())
    try:
        await asyncio.wait(tasks, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        return gone.done()
    finally:
        for task in tasks:
            task.cancel()


def _accepted(job: QueuedRequest, jobs: JobQueue) -> Response:
    ahead = len(jobs.ahead_of(job))
    headers = {"Location": f"{JOBS_ROUTE}/{job.id}", "Retry-After": "1" if ahead else "0"}
    body = {"job_id": job.id, "progress": job.progress, "jobs_ahead": ahead}
    return json_response(body, HTTPStatus.ACCEPTED, headers)


def _state_of(job: QueuedRequest, jobs: JobQueue) -> Response:
    if (outcome := job.outcome) is None:
        return _accepted(job, jobs)
    job.is_delivered = True
    return outcome.response() if isinstance(outcome, ProtocolError) else Response(outcome, media_type=GLTF_JSON)


async def _no_route(_: Request, error: Exception) -> Response:
    code = "not_found" if getattr(error, "status_code", None) == HTTPStatus.NOT_FOUND else "method_not_allowed"
    return ProtocolError(code, "There is no such route. Use GET /capabilities or POST /generate.").response()
