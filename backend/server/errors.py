"""MMCP's error codes."""

import json
import logging
import secrets
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from fastapi import Response

from kinetiq_blender.errors import KinetiqError

_STATUS = {
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "request_timeout": 408,
    "payload_too_large": 413,
    "schema_validation": 422,
    "rate_limited": 429,
    "internal_error": 500,
    "resource_exhausted": 503,
    "model_unavailable": 503,
    "timeout": 504,
}
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "5"},
}

log = logging.getLogger(__name__)


def json_response(body: object, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """In ASCII, since a message or a file's name may hold half a surrogate pair, which UTF-8 cannot."""
    return Response(json.dumps(body), status, headers, "application/json")


class ProtocolError(Exception):
    """An error with one of MMCP's codes. Those not listed above are faults in the request, with status 400."""

    def __init__(self, code: str, message: str, **details: Any) -> None:
        super().__init__(message)
        self.code, self.details = code, details

    def response(self) -> Response:
        status = _STATUS.get(self.code, 400)
        body = {"error": {"code": self.code, "message": str(self), "details": self.details}}
        return json_response(body, status, _HEADERS.get(status))


def unforeseen(error: Exception) -> ProtocolError:
    """Logs the kind of a fault and the code that it came from, but not its message, which may quote a prompt."""
    if isinstance(error, MemoryError):
        return ProtocolError("resource_exhausted", "The server ran out of memory. Ask for less at a time.")
    reference, calls = secrets.token_hex(4), "".join(traceback.format_tb(error.__traceback__))
    log.error("Fault %s: %s\n%s", reference, type(error).__name__, calls.rstrip())
    return ProtocolError("internal_error", f"Something went wrong. Look for fault {reference} in the server's log.")


@contextmanager
def refused_as(code: str) -> Iterator[None]:
    """Give the engine's complaints a code."""
    try:
        yield
    except KinetiqError as error:
        raise ProtocolError(code, str(error)) from error
