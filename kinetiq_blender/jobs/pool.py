"""Places where functions run while their caller goes on: child processes, or this one. None needs a thread."""

import os
import pickle
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Protocol, TypeVar

from ..errors import KinetiqError
from ..protocol.local_backend import Call, Progress
from .child import Child
from .worker import as_refusal, load_parcel, no_room

WORKER_MODULE = "kinetiq_blender.jobs.worker"
Result = TypeVar("Result")


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def own_python() -> list[str]:
    """The command for workers outside Blender. It does not import from the working folder."""
    return [sys.executable, "-P", "-c", "import importlib, sys; importlib.import_module(sys.argv[1]).main()"]


class PoolLostError(KinetiqError):
    """No job can run any more, so the batch ends."""


class Pool(Protocol):
    @property
    def has_room(self) -> bool: ...

    def submit(self, tag: int, function: Callable[..., Any], *arguments: Any) -> None:
        """The function and its arguments must be such as can be pickled."""

    def finished(self) -> Iterator[tuple[int, Any]]:
        """The tags that have ended since last asked, each with its result or a KinetiqError. It does not wait."""

    def close(self) -> None:
        """Stop all that still runs."""


class Here:
    """For work too small to pay for a process."""

    def __init__(self) -> None:
        self._results: list[tuple[int, Any]] = []

    @property
    def has_room(self) -> bool:
        return not self._results

    def submit(self, tag: int, function: Callable[..., Any], *arguments: Any) -> None:
        try:
            self._results.append((tag, function(*arguments)))
        except Exception as error:
            self._results.append((tag, as_refusal(error)))

    def finished(self) -> Iterator[tuple[int, Any]]:
        while self._results:
            yield self._results.pop()

    def close(self) -> None:
        self._results.clear()


class Workers:
    """Children start when needed, and have one job each, so a crash costs that job alone.

    `command()`, followed by a module's name, runs that module's `main`.
    """

    def __init__(self, command: Callable[[], list[str]], count: int | None = None) -> None:
        self._command, self._count = command, count or cores()
        self._idle: list[Child] = []
        self._busy: dict[Child, tuple[int, Path]] = {}
        self._folder: Path | None = None
        self._share = 0.0

    @property
    def has_room(self) -> bool:
        return len(self._busy) < self._count

    def submit(self, tag: int, function: Callable[..., Any], *arguments: Any) -> None:
        # A pipe holds too little to take a character without making the sender wait.
        try:
            self._folder = self._folder or Path(tempfile.mkdtemp(prefix="kinetiq-"))
            parcel = self._folder / str(tag)
            parcel.write_bytes(pickle.dumps((function, arguments)))
        except OSError as error:
            raise no_room(error) from error
        child = self._take_child()
        self._busy[child] = tag, parcel
        child.send({"parcel": str(parcel)})

    def finished(self) -> Iterator[tuple[int, Any]]:
        for child, (tag, parcel) in list(self._busy.items()):
            try:
                while (answer := child.receive()) and "progress" in answer:
                    self._share = answer["progress"]
                if answer is None:
                    continue
                self._idle.append(child)
            except EOFError:
                answer = {"error": crash_message(child.kill())}
            del self._busy[child]
            result = KinetiqError(answer["error"]) if "error" in answer else load_parcel(parcel)
            parcel.unlink()
            yield tag, result

    def run(self, stage: str, function: Callable[..., Result], *arguments: Any) -> Call[Result]:
        """One job, with these workers to itself. The child stays for the next, unless the call is cancelled."""
        self.submit(0, function, *arguments)
        self._share = 0.0
        try:
            while not (ended := list(self.finished())):
                yield Progress(stage, self._share)
        except BaseException:
            self.close()
            raise
        if isinstance(result := ended[0][1], KinetiqError):
            raise result
        return result

    def close(self) -> None:
        children, folder = {*self._idle, *self._busy}, self._folder
        self._idle, self._busy, self._folder = [], {}, None
        for child in children:
            child.kill()
        if folder:
            shutil.rmtree(folder, ignore_errors=True)

    def _take_child(self) -> Child:
        while self._idle:
            if (child := self._idle.pop()).alive:
                return child
            child.kill()
        return Child([*self._command(), WORKER_MODULE])


def crash_message(cause: str = "") -> str:
    detail = f" ({cause})" if cause else ""
    return f"The process that worked on it stopped{detail}, perhaps for lack of memory. Try it again by itself."
