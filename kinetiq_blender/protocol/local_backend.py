"""A host's way to a backend, local or remote, that never makes it wait.

Each call is a Python generator. The host advances it from a timer, and cancels it by closing it.
"""

import json
import secrets
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from ..constraints.request import GenerationRequest
from ..errors import KinetiqError
from ..jobs.child import Child
from .chunking import ChunkedRequest
from .messages import Json, Model
from .response import Takes, read_response

BACKEND_MODULE = "kinetiq_backend.server.local"
RELAY_MODULE = "kinetiq_blender.protocol.relay"
START_TIMEOUT_S = 120.0  # a first start compiles every library, perhaps under a virus scanner
POLL_S = 0.005


class Progress(NamedTuple):
    stage: str
    share: float = 0.0


Result = TypeVar("Result")
Call = Generator[Progress, None, Result]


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


@dataclass
class _Backend:
    settings: Local
    child: Child
    token: str
    deadline: float
    url: str = ""


class Link:
    """Owns the child processes. `command()`, followed by a module's name, runs that module's `main`."""

    def __init__(self, command: Callable[[], list[str]]) -> None:
        self._command = command
        self._backend: _Backend | None = None
        self._idle: list[Child] = []
        self._relays: list[Child] = []

    @property
    def is_backend_running(self) -> bool:
        return self._backend is not None and self._backend.child.alive

    def model(self, target: Local | Remote) -> Call[Model]:
        return Model(**(yield from self._call(target, {}, "Connecting")))

    def direct(self, target: Local | Remote, direction: GenerationRequest) -> Call[Takes]:
        """Raw takes, each of which `direct.finish.finish` puts on the character."""
        chain = ChunkedRequest((yield from self.model(target)), direction)
        while chain.request:
            yield Progress("Generating", chain.progress(0.0))
            document = yield from self._call(target, {"run": chain.request}, "Generating", chain.progress)
            chain.receive(read_response(json.dumps(document).encode()))
        return chain.takes

    def close(self) -> None:
        self._stop_backend()
        for relay in self._relays:
            relay.kill()
        self._idle, self._relays = [], []

    def _call(
        self, target: Local | Remote, message: Json, stage: str, of_all: Callable[[float], float] = float
    ) -> Call[Json]:
        relay = self._take_relay()  # first, so that it starts while the backend does
        try:
            server = (yield from self._start_backend(target)) if isinstance(target, Local) else target
            relay.send(vars(server) | message)
            backend, share = self._backend if isinstance(target, Local) else None, 0.0
            while (answer := _received(relay)) is None or "progress" in answer:
                if answer:
                    share = answer["progress"]
                elif backend and not backend.child.alive:  # the relay would wait for it to come back
                    raise _stopped(self._stop_backend() if backend is self._backend else "")
                else:
                    yield Progress(stage, of_all(share))
        except BaseException:
            # It cancels its job and exits. As it is never used again, a late result cannot reach another call.
            relay.release()
            raise
        self._idle.append(relay)
        if isinstance(target, Local) and answer.get("lost"):
            raise _stopped(self._stop_backend())
        if "error" in answer:
            raise KinetiqError(answer["error"])
        return answer["result"]

    def _take_relay(self) -> Child:
        for relay in [relay for relay in self._relays if not relay.alive]:
            relay.kill()
            self._relays.remove(relay)
        self._idle = [relay for relay in self._idle if relay in self._relays]
        if self._idle:
            return self._idle.pop()
        self._relays.append(Child([*self._command(), RELAY_MODULE]))
        return self._relays[-1]

    def _start_backend(self, settings: Local) -> Call[Remote]:
        if self._backend is None or self._backend.settings != settings or not self._backend.child.alive:
            self._stop_backend()
            child = Child([*self._command(), BACKEND_MODULE])
            self._backend = _Backend(settings, child, secrets.token_urlsafe(), time.monotonic() + START_TIMEOUT_S)
            child.send(vars(settings) | {"token": self._backend.token})  # others can read a command line
        backend = self._backend
        while not backend.url:
            try:
                message = backend.child.receive() or {}
            except EOFError:
                raise _stopped(self._stop_backend()) from None
            if "error" in message:
                self._stop_backend()
                raise KinetiqError(message["error"])
            backend.url = message.get("url", "")
            if not backend.url and time.monotonic() > backend.deadline:
                self._stop_backend()
                raise _stopped(f"it was not ready after {START_TIMEOUT_S:g} s")
            yield Progress("Starting the backend")
            if backend is not self._backend:
                raise _stopped("")
        return Remote(backend.url, backend.token)

    def _stop_backend(self) -> str:
        backend, self._backend = self._backend, None
        return backend.child.kill() if backend else ""


def wait(call: Call[Result]) -> Result:
    """Run a call to its end, for scripts."""
    try:
        while True:
            next(call)
            time.sleep(POLL_S)
    except StopIteration as end:
        return end.value
    finally:
        call.close()


def _received(relay: Child) -> Json | None:
    try:
        return relay.receive()
    except EOFError:
        raise KinetiqError(
            "The process that talks to the backend stopped. Try again; if it recurs, reinstall Kinetiq."
        ) from None


def _stopped(cause: str) -> KinetiqError:
    detail = f" ({cause})" if cause else ""
    return KinetiqError(f"The local backend stopped{detail}. Try again to restart it; if it recurs, reinstall Kinetiq.")
