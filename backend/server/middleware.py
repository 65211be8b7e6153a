"""What every request passes through: who may ask, from which web page, and the headers of every answer."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import urlsplit

from fastapi import Response
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.protocol.url import is_loopback

from .errors import ProtocolError, unforeseen
from .metrics import Metrics

HEALTH_ROUTE = "/health"
OWNER = "kinetiq.owner"  # in a request's scope: the number of its token
_DEFAULT_PORTS = {"http": 80, "https": 443}
_FROM_A_PROXY = ("Forwarded", "X-Forwarded-For", "X-Real-IP", "Via")
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, DELETE",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, Idempotency-Key, Prefer",
    "Access-Control-Allow-Private-Network": "true",
    "Access-Control-Max-Age": "600",
}


def check_origin(text: str) -> str:
    """As a browser writes it in the Origin header."""
    with suppress(ValueError):
        parts = urlsplit(text.strip().lower())
        has_more = parts.path.strip("/") or parts.query or parts.fragment or set(parts.netloc) & set("@* ")
        if parts.scheme in _DEFAULT_PORTS and parts.hostname and parts.port != 0 and not has_more:
            host = parts.netloc.removesuffix(f":{_DEFAULT_PORTS[parts.scheme]}")
            return f"{parts.scheme}://{host.encode('idna').decode()}"
    raise KinetiqError(f"'{text}' is not a web origin. Give a scheme and a host alone, such as https://tools.example.")


def is_called_by_address(scope: Scope) -> bool:
    """A web page can have its own site's name resolve to loopback, and is then of the same origin as the server."""
    with suppress(ValueError):
        host = urlsplit("//" + Headers(scope=scope).get("Host", "")).hostname or ""
        return is_loopback(host) or host == scope["server"][0]
    return False


class AccessMiddleware:
    """With no `tokens`, anything on this computer may ask, but for web pages that are not among `origins`."""

    def __init__(self, app: ASGIApp, tokens: Sequence[str], origins: Sequence[str], metrics: Metrics) -> None:
        self._app, self._tokens, self._origins, self._metrics = app, tokens, origins, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        received, has_begun = Headers(scope=scope), False

        async def answer(message: Message) -> None:
            nonlocal has_begun
            if message["type"] == "http.response.start":
                has_begun = True
                MutableHeaders(scope=message).update(self._headers_for(received))
                self._metrics.responses.labels(int(message["status"])).inc()
            await send(message)

        try:
            await self._admitted(scope, received)(scope, receive, answer)
        except Exception as error:  # the web server would log its message, which may quote the request
            failure = error if isinstance(error, ProtocolError) else unforeseen(error)
            if not has_begun:
                await failure.response()(scope, receive, answer)

    def _admitted(self, scope: Scope, received: Headers) -> ASGIApp:
        if "Origin" in received and received["Origin"] not in self._origins:
            raise ProtocolError("forbidden", "This server does not answer this web page. Start it with --allow-origin.")
        if not self._tokens and not is_called_by_address(scope):
            raise ProtocolError("forbidden", "With no token, this server answers only at its loopback address.")
        if not self._tokens and any(name in received for name in _FROM_A_PROXY):
            raise ProtocolError("forbidden", "With no token, this server does not answer a proxy. Give it a token.")
        if scope["method"] == "OPTIONS" and "Origin" in received:  # a browser sends no token with it
            return Response(status_code=HTTPStatus.NO_CONTENT, headers=_PREFLIGHT)
        scope[OWNER] = self._owner(received) if self._tokens and scope["path"] != HEALTH_ROUTE else 0
        return self._app

    def _owner(self, received: Headers) -> int:
        scheme, _, given = received.get("Authorization", "").partition(" ")
        for number, token in enumerate(self._tokens):
            if scheme.lower() == "bearer" and secrets.compare_digest(given.encode(), token.encode()):
                return number
        raise ProtocolError("unauthorized", "The token is missing or wrong. Send 'Authorization: Bearer TOKEN'.")

    def _headers_for(self, received: Headers) -> dict[str, str]:
        headers = {"X-Request-ID": secrets.token_hex(8), "Cache-Control": "no-store", "Vary": "Origin"}
        if "Idempotency-Key" in received:
            headers["Idempotency-Status"] = "declined"
        if received.get("Origin") in self._origins:
            headers["Access-Control-Allow-Origin"] = received["Origin"]
            headers["Access-Control-Expose-Headers"] = "Location, Retry-After, X-Request-ID"
        return headers
