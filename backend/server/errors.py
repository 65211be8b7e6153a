"""MMCP's error codes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fastapi.responses import JSONResponse

from kinetiq_blender.errors import KinetiqError

_STATUS = {
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "payload_too_large": 413,
    "schema_validation": 422,
    "rate_limited": 429,
    "internal_error": 500,
    "resource_exhausted": 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "5"}}


class ProtocolError(Exception):
    """A refusal with one of MMCP's codes. Those not listed above are faults in the request, with status 400."""

    def __init__(self, code: str, message: str, **details: Any) -> None:
        super().__init__(message)
        self.code, self.details = code, details

    def response(self) -> JSONResponse:
        status = _STATUS.get(self.code, 400)
        message = str(self).encode(errors="replace").decode()  # it may quote half a surrogate pair
        body = {"error": {"code": self.code, "message": message, "details": self.details}}
        return JSONResponse(body, status, _HEADERS.get(status))


@contextmanager
def refused_as(code: str) -> Iterator[None]:
    """Give the engine's complaints a code."""
    try:
        yield
    except KinetiqError as error:
        raise ProtocolError(code, str(error)) from error
