"""The backend behind the page: our own model, or a way through to one other server."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from http import HTTPStatus
from pathlib import Path
from threading import Lock

from fastapi import FastAPI, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import JSONResponse

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.plan.types import Plan
from kinetiq_blender.protocol.client import NOT_ACCEPTED_YET, Client, Timeouts
from kinetiq_blender.protocol.messages import PLAN_ROUTE, Json
from kinetiq_blender.protocol.response import Takes
from kinetiq_blender.styles.catalogue import Catalogue, user_folder
from kinetiq_blender.styles.header import lineage

from ..generator.request import Request as ModelRequest
from ..server.app import JOBS_ROUTE, build_app, read_body
from ..server.errors import ProtocolError
from ..server.generation import MotionSource

_JOB_ID = re.compile(r"\w[\w.:~=+@-]*", re.ASCII)
_PASSED_ON = (HTTPStatus.OK, HTTPStatus.ACCEPTED, HTTPStatus.NO_CONTENT, *NOT_ACCEPTED_YET)
_TIMEOUTS = Timeouts()


def own_backend(model: Path | None = None, style_folders: Iterable[Path] = ()) -> FastAPI:
    # A build with no local generation lacks the libraries that these need.
    from ..generator import lora, weights
    from ..generator.generator import Generator

    folders = (user_folder(), *style_folders)
    return build_app(
        _OnFirstUse(
            lambda: Generator(model, style_folders=folders),
            lambda: Catalogue((lora.BUNDLED, *folders), lineage(model or weights.BUNDLED)),
        )
    )


class _OnFirstUse:
    """The page opens at once, and works on files even if the model cannot be loaded."""

    def __init__(self, load: Callable[[], MotionSource], list_styles: Callable[[], Catalogue]) -> None:
        self._load, self._list_styles, self._loading = cache(load), list_styles, Lock()

    def styles(self) -> Catalogue:
        return self._list_styles()

    def read(self, prompt: str) -> Plan:
        return self._source().read(prompt)

    def similarity(self, phrase: str, names: Sequence[str]) -> list[float]:
        return self._source().similarity(phrase, names)

    def _source(self) -> MotionSource:
        with self._loading:  # a plan and a take can be asked for at once
            return self._load()

    def generate(self, request: ModelRequest, on_progress: Callable[[float], None] | None = None) -> Takes:
        return self._source().generate(request, on_progress)


def gateway(url: str, token: str | None = None, ca_file: str = "") -> FastAPI:
    """Our routes, passed on to this one server. The page has no say in the address, and never sees the token."""
    Client(url, token, ca_file=ca_file)  # refuses a bad address now
    app = FastAPI(openapi_url=None, exception_handlers={ProtocolError: _error_response})

    def passed_on(method: str, route: str, silence_s: float, body: Json | None = None) -> Response:
        client = Client(url, token, ca_file=ca_file)  # calls overlap, and a client is for one thread
        try:
            answer = client.transport.send(method, route, _TIMEOUTS.job_s, body, silence_s)
            if answer.status not in _PASSED_ON:
                client.expect_ok(answer)
        except KinetiqError as error:
            return JSONResponse({"error": {"code": "bad_gateway", "message": str(error)}}, HTTPStatus.BAD_GATEWAY)
        headers = {name: answer.headers[name] for name in ("Location", "Retry-After") if name in answer.headers}
        # Never the server's own type, or it could have a page of its making run at this address.
        return Response(answer.body, answer.status, headers, "application/octet-stream")

    @app.get("/capabilities")
    def capabilities() -> Response:
        return passed_on("GET", "/capabilities", _TIMEOUTS.answer_s)

    @app.post(PLAN_ROUTE)
    @app.post("/generate")
    async def post(request: Request) -> Response:
        try:
            body = json.loads(await read_body(request))
        except (RecursionError, ValueError):
            raise ProtocolError("schema_validation", "The request is not JSON. Send an MMCP request.") from None
        return await run_in_threadpool(passed_on, "POST", request.scope["route"].path, _TIMEOUTS.job_s, body)

    @app.api_route(JOBS_ROUTE + "/{job_id}", methods=["GET", "DELETE"])
    def job(job_id: str, request: Request) -> Response:
        if not _JOB_ID.fullmatch(job_id):
            raise ProtocolError("not_found", "There is no such job. Generate again.")
        return passed_on(request.method, f"{JOBS_ROUTE}/{job_id}", _TIMEOUTS.answer_s)

    return app


async def _error_response(_: Request, error: Exception) -> Response:
    assert isinstance(error, ProtocolError)
    return error.response()
