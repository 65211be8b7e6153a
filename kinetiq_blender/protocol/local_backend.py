"""A host's way to a backend, local or remote, that never makes it wait: child processes make the HTTP calls."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any

from ..constraints.request import GenerationRequest
from ..jobs.pool import Workers
from ..jobs.server import Server
from ..jobs.steps import Job, Steps
from ..plan.types import Plan
from .messages import BackendLostError, Model
from .response import Takes

BACKEND_MODULE = "kinetiq_backend.server.local"
CLIENT_MODULE = "kinetiq_blender.protocol.client"
_CANCEL_S = 2.0  # for the client to tell the server


@dataclass(frozen=True)
class Local:
    """A backend of our own. An empty path stands for the bundled weights.

    `styles` are folders to look in after the bundled styles and the user's.
    """

    model: str = ""
    styles: tuple[str, ...] = ()


@dataclass(frozen=True)
class Remote:
    url: str
    token: str = field(default="", repr=False)
    ca_file: str = ""


class Link:
    """Owns the child processes, which `command` starts."""

    def __init__(self, command: Sequence[str]) -> None:
        self.backend = Server([*command, BACKEND_MODULE], "local backend")
        self._clients = Workers(command, module=CLIENT_MODULE, grace_s=_CANCEL_S)

    def model(self, target: Local | Remote) -> Steps[Model]:
        return self._call(target, "Connecting", "fetch_model")

    def plans(self, target: Local | Remote, prompts: Sequence[str]) -> Steps[tuple[Plan, ...]]:
        return self._call(target, "Reading", "fetch_plans", prompts)

    def similarity(self, target: Local | Remote, phrase: str, names: Sequence[str]) -> Steps[Sequence[float]]:
        return self._call(target, "Reading", "fetch_similarity", phrase, names)

    def generate(self, target: Local | Remote, request: GenerationRequest) -> Steps[Takes]:
        """Raw takes on the model's own skeleton."""
        return self._call(target, "Generating", "fetch_takes", request)

    def close(self) -> None:
        self.backend.close()
        self._clients.close()

    def _call(self, target: Local | Remote, stage: str, function: str, *arguments: Any) -> Steps[Any]:
        if isinstance(target, Remote):
            return (yield from self._clients.run(stage, function, target, *arguments))
        self._clients.start()  # while the backend does
        address = yield from self.backend.call("serve", target)
        try:
            with closing(Job[Any](self._clients.run(stage, function, address, *arguments))) as job:
                while self.backend.is_running:  # the client would wait for it to come back
                    if not job.advance():
                        return job.result
                    yield job.progress
        except BackendLostError:
            pass
        raise self.backend.lost()
