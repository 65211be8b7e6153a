"""An MMCP client."""

import json
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import urlsplit

from ..constraints.request import GenerationRequest
from ..errors import KinetiqError
from ..jobs import worker
from ..plan.types import Plan
from .chunking import ChunkedRequest
from .local_backend import Remote
from .messages import (
    PLAN_ROUTE,
    SIMILARITY_ROUTE,
    BackendLostError,
    Json,
    Model,
    NotListeningError,
    first_model,
    quoted,
    understood,
)
from .response import Takes, read_plans, read_response
from .transport import DEFAULT_RETRY_S, Answer, Transport

Report = Callable[[float], None]

PAUSE_STEP_S = 0.02
CANCEL_TIMEOUT_S = 1.0
NOT_ACCEPTED_YET = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
_FROM_A_PROXY = (HTTPStatus.BAD_GATEWAY, HTTPStatus.SERVICE_UNAVAILABLE, HTTPStatus.GATEWAY_TIMEOUT)


@dataclass(frozen=True)
class Timeouts:
    answer_s: float = 10.0  # for answers that take no work
    busy_s: float = 30.0  # for a busy server to accept the job
    outage_s: float = 5.0  # for failed polls to work again
    job_s: float = 600.0


class Client:
    """Calls block. Each failure is a KinetiqError that says what to do about it."""

    def __init__(self, url: str, token: str | None = None, timeouts: Timeouts | None = None, ca_file: str = "") -> None:
        self.transport = Transport(url, token, ca_file)
        self._timeouts = timeouts or Timeouts()
        self._backend = f"The backend at {self.transport.url}"

    def model(self) -> Model:
        """The model that `generate` uses. Asking for it tests the connection and the token."""
        answer = self.expect_ok(self.transport.send("GET", "/capabilities", self._timeouts.answer_s))
        with understood("list of models"):
            capabilities = json.loads(answer.body)
        return first_model(capabilities)

    def plans(self, prompts: Sequence[str]) -> tuple[Plan, ...]:
        """How the backend reads each prompt. There are none from one that has no plans."""
        if not self.model().plans:
            return ()
        answer = self.transport.send("POST", PLAN_ROUTE, self._timeouts.busy_s, {"prompts": list(prompts)})
        return read_plans(self.expect_ok(answer).body, len(prompts))

    def similarity(self, phrase: str, names: Sequence[str]) -> Sequence[float]:
        """How alike in meaning the phrase is to each name. A backend that cannot tell finds none alike."""
        body = {"phrase": phrase, "names": list(names)}
        answer = self.transport.send("POST", SIMILARITY_ROUTE, self._timeouts.busy_s, body)
        if answer.status == HTTPStatus.NOT_FOUND:
            return [0.0] * len(names)
        with understood("comparison of names"):
            scores = json.loads(self.expect_ok(answer).body)["similarity"]
            return [float(score) for score, _ in zip(scores, names, strict=True)]

    def generate(self, request: GenerationRequest, on_progress: Report = lambda _: None) -> Takes:
        """Raw takes on the model's own skeleton. An exception raised in `on_progress` cancels the job."""
        chunks = ChunkedRequest(self.model(), request)
        while chunks.request:
            chunks.receive(self.run(chunks.request, lambda share: on_progress(chunks.progress(share))))
        return chunks.takes

    def run(self, request: Json, report: Report) -> Takes:
        """One request of a ChunkedRequest."""
        answer = self._submit(request, report)
        if answer.status == HTTPStatus.ACCEPTED:
            answer = self._follow(answer, report)
        return read_response(self.expect_ok(answer).body)

    def _submit(self, request: Json, report: Report) -> Answer:
        """Only a request that was turned away is sent again: any other may already be running."""
        deadline = time.monotonic() + self._timeouts.busy_s
        answer = self.transport.send("POST", "/generate", self._timeouts.job_s, request)
        while answer.status in NOT_ACCEPTED_YET and time.monotonic() + answer.retry_after_s < deadline:
            _pause(answer.retry_after_s, report, 0.0)
            with suppress(NotListeningError):  # it turned the request away because it is restarting
                answer = self.transport.send("POST", "/generate", self._timeouts.job_s, request)
        return answer

    def _follow(self, answer: Answer, report: Report) -> Answer:
        with understood("reply to the request"):
            # Only the path is kept, so that the token never goes to another host.
            path = urlsplit(answer.headers["Location"]).path.removeprefix(urlsplit(self.transport.url).path + "/")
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
                    progress = float(share)
                _pause(answer.retry_after_s, report, progress)
                answer = self._poll(job, report, progress)
        finally:
            with suppress(KinetiqError):  # cancels a job that is running, and frees the result of one that is not
                self.transport.send("DELETE", job, CANCEL_TIMEOUT_S)
        if answer.status == HTTPStatus.NOT_FOUND:
            raise KinetiqError(
                f"{self._backend} lost the job: it restarted, or did not hear from this computer for too long. "
                "Generate again."
            )
        return answer

    def _poll(self, job: str, report: Report, progress: float) -> Answer:
        """Asking again changes nothing, so a fault of the network or of a proxy does not cost the job."""
        timeouts, deadline = self._timeouts, None
        while True:
            is_last = deadline is not None and time.monotonic() >= deadline
            try:
                answer = self.transport.send("GET", job, timeouts.job_s, silence_s=timeouts.answer_s)
                if is_last or answer.status not in _FROM_A_PROXY or answer.get("error", "code"):
                    return answer
            except BackendLostError:
                if is_last:
                    raise
            deadline = deadline or time.monotonic() + timeouts.outage_s
            _pause(min(DEFAULT_RETRY_S, timeouts.outage_s), report, progress)

    def expect_ok(self, answer: Answer) -> Answer:
        if answer.status != HTTPStatus.OK:
            raise KinetiqError(f"{self._backend} {self._describe_error(answer)}")
        return answer

    def _describe_error(self, answer: Answer) -> str:
        status, message = answer.status, answer.get("error", "message")
        detail = quoted(message) if isinstance(message, str) else ""
        if status == HTTPStatus.UNAUTHORIZED:
            cause = "refused the token" if self.transport.token else "needs a token"
            return f"{cause}. Ask whoever runs it for the right one."
        if status in NOT_ACCEPTED_YET:
            return f"is busy or not ready. {detail or 'Try again in a moment.'}"
        if detail:
            return f"{'failed' if status >= HTTPStatus.INTERNAL_SERVER_ERROR else 'refused the request'}: {detail}"
        if status in _FROM_A_PROXY:
            return f"does not answer its proxy (HTTP {status}). Try again, or tell whoever runs it."
        if status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
            return "or its proxy finds the request too large. Use a shorter motion, or fewer keys."
        if moved := answer.headers.get("Location"):
            return f"redirects to {quoted(moved)}. Use that server's address."
        return f"answered HTTP {status}. Check that an MMCP server runs at that address."


def fetch_model(server: Remote) -> Model:
    return Client(server.url, server.token, ca_file=server.ca_file).model()


def fetch_plans(server: Remote, prompts: Sequence[str]) -> tuple[Plan, ...]:
    return Client(server.url, server.token, ca_file=server.ca_file).plans(prompts)


def fetch_similarity(server: Remote, phrase: str, names: Sequence[str]) -> Sequence[float]:
    return Client(server.url, server.token, ca_file=server.ca_file).similarity(phrase, names)


def fetch_takes(server: Remote, request: GenerationRequest) -> Takes:
    """In a child process of `local_backend.Link`."""
    return Client(server.url, server.token, ca_file=server.ca_file).generate(request, worker.report)


def _pause(seconds: float, report: Report, progress: float) -> None:
    """Wait in short steps, so that the caller can cancel at any time."""
    end = time.monotonic() + seconds
    while True:
        report(progress)
        time.sleep(PAUSE_STEP_S)
        if time.monotonic() >= end:
            return
