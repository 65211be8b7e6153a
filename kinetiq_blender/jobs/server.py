"""A child process that goes on serving between calls."""

from collections.abc import Sequence
from typing import Any

from ..errors import KinetiqError
from .child import START_TIMEOUT_S, Child, ChildStoppedError
from .steps import Job, Steps


class Server:
    """It starts on first use, and again if it has died or its settings have changed. `name` is for messages."""

    def __init__(self, command: Sequence[str], name: str) -> None:
        self._command, self._name = command, name
        self._child: Child | None = None
        self._settings: object = None
        self._unfinished: Job[Any] | None = None

    @property
    def is_running(self) -> bool:
        return self._child is not None and self._child.is_alive

    def call(self, function: str, settings: object, *arguments: Any) -> Steps[Any]:
        """The function gets the settings and the arguments. Cancelling leaves the server running."""
        stage = "Connecting"
        if self._child is None or not self._child.is_alive or settings != self._settings:
            self.close()
            self._child, self._settings, stage = Child(self._command), settings, f"Starting the {self._name}"
        child = self._child
        try:
            while self._unfinished and self._unfinished.advance():  # one that was cancelled
                yield self._unfinished.progress
            self._unfinished = job = Job(child.call(stage, function, settings, *arguments, timeout_s=START_TIMEOUT_S))
            while job.advance():
                yield job.progress
                if child is not self._child:
                    raise self._error("")
        except KinetiqError as error:
            if child is self._child:
                self.close()
            raise self._error(error.detail) if isinstance(error, ChildStoppedError) else error from None
        if self._unfinished is job:
            self._unfinished = None
        return job.result

    def lost(self) -> KinetiqError:
        """Ends a server that does not answer, and gives the error to raise."""
        return self._error(ChildStoppedError(self._child.kill() if self._child else "").detail)

    def close(self) -> None:
        if self._unfinished:
            self._unfinished.close()
        if self._child:
            self._child.kill()
        self._child = self._unfinished = None

    def _error(self, detail: str) -> KinetiqError:
        return KinetiqError(
            f"The {self._name} stopped{detail}. Try again to restart it; if it recurs, reinstall Kinetiq."
        )
