"""The editor's routes. They answer only the editor's own page, and programs on this computer."""

import mimetypes
import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..server.errors import ProtocolError
from ..server.middleware import is_called_by_address

BACKEND = "mmcp"
_NOT_KEPT = {"Cache-Control": "no-store"}
_HEADERS = {
    "Cache-Control": "no-cache",
    "Content-Security-Policy": "frame-ancestors 'none'",  # the page holds the rest of the policy
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def editor_app(site: Path, backend: FastAPI, handovers: Mapping[str, bytes] | None = None) -> ASGIApp:
    """`backend` speaks MMCP. `handovers` are files from Blender, each under a secret."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with backend.router.lifespan_context(backend):
            yield

    app = FastAPI(lifespan=lifespan, openapi_url=None)

    @app.get("/host.json")
    async def host() -> Response:
        return JSONResponse({"backends": [BACKEND], "offline": handovers is None}, headers=_NOT_KEPT)

    @app.get("/handover/{secret}")
    async def handover(secret: str) -> Response:
        for name, data in dict(handovers or {}).items():
            if secrets.compare_digest(name.encode(), secret.encode()):
                return Response(data, media_type="model/gltf-binary", headers=_NOT_KEPT)
        return ProtocolError("not_found", "Nothing was handed over under this name.").response()

    # Windows takes these from its registry, where they are often wrong.
    for kind, suffix in (("text/javascript", ".js"), ("text/css", ".css"), ("image/svg+xml", ".svg")):
        mimetypes.add_type(kind, suffix)
    app.mount(f"/{BACKEND}", backend)
    app.mount("/", StaticFiles(directory=site, html=True))
    return _guarded(app)


def _guarded(app: ASGIApp) -> ASGIApp:
    async def guard(scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        if scope["type"] != "http":
            await app(scope, receive, send)
        elif _is_ours(scope):
            del MutableHeaders(scope=scope)["Origin"]  # the backend refuses every page
            await app(scope, receive, with_headers)
        else:
            error = ProtocolError("forbidden", "This server answers only its own page. Open the address it printed.")
            await error.response()(scope, receive, with_headers)

    return guard


def _is_ours(scope: Scope) -> bool:
    headers = Headers(scope=scope)
    own = f"http://{headers.get('Host')}"
    is_link_to_page = scope["path"] == "/" and headers.get("Sec-Fetch-Mode") == "navigate"
    return (
        is_called_by_address(scope)
        and headers.get("Origin", own) == own
        and (headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin") or is_link_to_page)
    )
