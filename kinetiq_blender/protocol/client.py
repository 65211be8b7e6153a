"""An MMCP client."""

import json
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import urlsplit

import requests

from ..direct.direction import Direction
from ..errors import KinetiqError
from .address import check_token, check_url, is_local
from .directions import directed_request
from .messages import GLTF_JSON, Json, Model, first_model, understood
from .response import Takes, read_response

MAX_ANSWER_BYTES = 256 * 2**20
CHUNK_BYTES = 2**16
MAX_QUOTED_LENGTH = 300
DEFAULT_RETRY_S = 1.0
PAUSE_STEP_S = 0.02
CANCEL_TIMEOUT_S = 1.0
NOT_ACCEPTED_YET = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)


class BackendLostError(KinetiqError):
    """No answer came, as opposed to one that was a refusal."""


@dataclass(frozen=True)
class Timeouts:
    answer_s: float = 10.0  # to connect, and for answers that take no work
    busy_s: float = 30.0  # for a busy server to accept the job
    job_s: float = 600.0


@dataclass(frozen=True)
class Answer:
    status: int
    headers: Mapping[str, str]
    body: bytes

    def get(self, *keys: str) -> object:
        """A member of a JSON body, or None. Proxies and other servers answer with anything."""
        with suppress(LookupError, RecursionError, TypeError, ValueError):
            value = json.loads(self.body)
            for key in keys:
                value = value[key]
            return value
        return None

    @property
    def retry_after_s(self) -> float:
        text = self.headers.get("Retry-After", "")
        return float(text) if text.isdecimal() else DEFAULT_RETRY_S


class Client:
    """Calls block. Each failure is a KinetiqError that says what to do about it."""

    def __init__(self, url: str, token: str | None = None, timeouts: Timeouts | None = None) -> None:
        self.url = check_url(url)
        self._token = check_token(token or "")
        self._timeouts = timeouts or Timeouts()
        self._session = requests.Session()
        self._session.trust_env = not is_local(self.url)  # a proxy cannot reach this computer's loopback
        self._session.auth = self._authorize  # rather than a header, which a .netrc file would replace

    def model(self) -> Model:
        """The model that `direct` uses. Asking for it tests the connection and the token."""
        answer = self.expect_ok(self.send("GET", "/capabilities", self._timeouts.answer_s))
        with understood("list of models"):
            capabilities = json.loads(answer.body)
        return first_model(capabilities)

    def direct(self, direction: Direction, on_progress: Callable[[float], None] | None = None) -> Takes:
        """Raw takes on the model's own skeleton. An exception raised in `on_progress` cancels the job."""
        return self.run(directed_request(self.model(), direction), on_progress)

    def run(self, request: Json, on_progress: Callable[[float], None] | None = None) -> Takes:
        """As `direct`, for a request that another process has made ready."""
        report, takes = on_progress or (lambda _: None), request["options"]["num_samples"]
        answer = self._submit(request, report)
        if answer.status == HTTPStatus.ACCEPTED:
            answer = self._follow(answer, report)
        clips = read_response(self.expect_ok(answer).body)
        if len(clips) != takes:
            raise KinetiqError(f"The backend sent {len(clips)} takes, not {takes}. Ask for one at a time.")
        return clips

    def _submit(self, request: Json, report: Callable[[float], None]) -> Answer:
        """Only a request that was turned away is sent again: any other may already be running."""
        deadline = time.monotonic() + self._timeouts.busy_s
        while True:
            answer = self.send("POST", "/generate", self._timeouts.job_s, request)
            if answer.status not in NOT_ACCEPTED_YET or time.monotonic() + answer.retry_after_s > deadline:
                return answer
            _pause(answer.retry_after_s, report, 0.0)

    def _follow(self, answer: Answer, report: Callable[[float], None]) -> Answer:
        with understood("reply to the request"):
            # Only the path is kept, so that the token never goes to another host.
            path = urlsplit(answer.headers["Location"]).path.removeprefix(urlsplit(self.url).path + "/")
        job = "/" + path.lstrip("/")
        deadline = time.monotonic() + self._timeouts.job_s
        progress = 0.0
        try:
            while answer.status in (HTTPStatus.ACCEPTED, HTTPStatus.TOO_MANY_REQUESTS):
                if time.monotonic() + answer.retry_after_s > deadline:
                    raise KinetiqError(
                        f"The backend cannot finish within {self._timeouts.job_s:g} s. Try a shorter length, or later."
                    )
                if isinstance(share := answer.get("progress"), int | float) and progress < share <= 1:
                    progress = share
                _pause(answer.retry_after_s, report, progress)
                answer = self.send("GET", job, self._timeouts.answer_s)
        finally:
            with suppress(KinetiqError):  # cancels a job that is running, and frees the result of one that is not
                self.send("DELETE", job, CANCEL_TIMEOUT_S)
        if answer.status == HTTPStatus.NOT_FOUND:
            raise KinetiqError(f"The backend at {self.url} lost the job, perhaps in a restart. Generate again.")
        return answer

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        if self._token:
            request.headers["Authorization"] = f"Bearer {self._token}"
        return request

    def send(self, method: str, route: str, timeout_s: float, body: Json | None = None) -> Answer:
        try:
            with self._session.request(
                method,
                self.url + route,
                json=body,
                headers={"Accept": f"{GLTF_JSON}, application/json", "Prefer": "respond-async"},
                timeout=(min(timeout_s, self._timeouts.answer_s), timeout_s),
                allow_redirects=False,
                stream=True,
            ) as response:
                content = bytearray()
                for chunk in response.iter_content(CHUNK_BYTES):
                    content += chunk
                    if len(content) > MAX_ANSWER_BYTES:
                        raise KinetiqError(
                            f"The answer from {self.url} is over {MAX_ANSWER_BYTES // 2**20} MB. Check the address."
                        )
                return Answer(response.status_code, response.headers, bytes(content))
        except (requests.RequestException, ValueError) as error:  # urllib3 lets a ValueError out for a bad host name
            raise BackendLostError(self._explain_silence(error)) from error

    def _explain_silence(self, error: Exception) -> str:
        if isinstance(error, requests.exceptions.SSLError):
            return f"No secure connection to {self.url} could be made. Check its certificate, and that it uses https."
        if isinstance(error, requests.exceptions.ProxyError):
            return f"The proxy did not connect to {self.url}. Check this computer's proxy settings."
        if isinstance(error, requests.Timeout):
            return f"The backend at {self.url} did not answer in time. Check the network and the server, and try again."
        return f"The backend at {self.url} cannot be reached, or hung up. Check the address and that the server runs."

    def expect_ok(self, answer: Answer) -> Answer:
        if answer.status == HTTPStatus.OK:
            return answer
        backend = f"The backend at {self.url}"
        message = answer.get("error", "message")
        said = " ".join(message.split())[:MAX_QUOTED_LENGTH] if isinstance(message, str) else ""
        if answer.status == HTTPStatus.UNAUTHORIZED:
            cause = "refused the token" if self._token else "needs a token"
            raise KinetiqError(f"{backend} {cause}. Ask whoever runs it for the right one.")
        if answer.status in NOT_ACCEPTED_YET:
            raise KinetiqError(f"{backend} is busy or not ready. Try again in a moment.")
        if said:
            verb = "failed" if answer.status >= HTTPStatus.INTERNAL_SERVER_ERROR else "refused the request"
            raise KinetiqError(f"{backend} {verb}: {said}")
        if moved := answer.headers.get("Location"):
            raise KinetiqError(f"{backend} redirects to {moved[:MAX_QUOTED_LENGTH]}. Use that server's address.")
        raise KinetiqError(f"{backend} answered HTTP {answer.status}. Check that an MMCP server runs at that address.")


def _pause(seconds: float, report: Callable[[float], None], progress: float) -> None:
    """Wait in short steps, so that the caller can cancel at any time."""
    end = time.monotonic() + seconds
    while True:
        report(progress)
        time.sleep(PAUSE_STEP_S)
        if time.monotonic() >= end:
            return
