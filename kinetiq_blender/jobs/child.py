"""The parent's end of a child process. It never waits, and needs no thread. `worker.py` is the other end."""

import json
import math
import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any, cast

from ..errors import KinetiqError
from .steps import Progress, Steps
from .worker import CALL, DONE, PROGRESS, RESULT, disk_error, load

OWN_PYTHON = (sys.executable, "-P", "-c", "from kinetiq_blender.jobs.worker import main; main()")
"""The command for children outside Blender. It does not import from the working folder."""
NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)
START_TIMEOUT_S = 120.0  # a first start compiles every library, perhaps under a virus scanner
_LOG_TAIL_BYTES = 2000

_winding_up: list["Child"] = []


class ChildStoppedError(KinetiqError):
    """`detail` is its last line of output, in brackets, for a caller that has a better message."""

    def __init__(self, cause: str = "") -> None:
        self.detail = f" ({cause})" if cause else ""
        super().__init__(
            f"The process that worked on it stopped{self.detail}, perhaps for lack of memory. Try it again by itself."
        )


class Child:
    """`command` runs `worker.main`, and ends with the module to load.

    A call that is cancelled has `grace_s` to reach its next `worker.report` and clean up.
    """

    def __init__(self, command: Sequence[str], variables: Mapping[str, str] = {}, grace_s: float = 0.0) -> None:
        for ended in [child for child in _winding_up if child._process.poll() is not None]:
            _winding_up.remove(ended)
            ended.kill()
        try:
            self._log = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the child
            self._process: subprocess.Popen[bytes] = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=self._log,
                stderr=self._log,
                bufsize=0,
                env={**os.environ, **variables},
                creationflags=NO_WINDOW,
            )
        except OSError as error:
            raise KinetiqError(
                f"'{command[0]}' could not be started ({error.strerror}). Check that security software lets it run."
            ) from error
        self._input, self._grace_s = cast(IO[bytes], self._process.stdin), grace_s
        self._is_busy = False

    @property
    def is_alive(self) -> bool:
        """Whether it can take or finish a call."""
        return not self._input.closed and self._process.poll() is None

    def call(
        self, stage: str, function: Callable[..., Any] | str, *arguments: Any, timeout_s: float = math.inf
    ) -> Steps[Any]:
        """Of a function that can be pickled, or the name of one in the child's module. Cancelling ends the child."""
        progress, deadline = Progress(stage, is_waiting=True), time.monotonic() + timeout_s
        with ExitStack() as stack:
            try:
                name = stack.enter_context(tempfile.TemporaryDirectory(prefix="kinetiq-", ignore_cleanup_errors=True))
                Path(name, CALL).write_bytes(pickle.dumps((function, arguments)))
            except OSError as error:
                raise disk_error(error) from error
            self._is_busy = True
            stack.callback(lambda: self.close() if self._is_busy else None)
            with suppress(OSError, ValueError):  # a dead child is found out below
                self._input.write(json.dumps([name, self._grace_s]).encode() + b"\n")
            yield progress
            while not Path(name, DONE).exists():
                if not self.is_alive:
                    raise ChildStoppedError(self.kill())
                if time.monotonic() > deadline:
                    raise ChildStoppedError(f"it took over {timeout_s:g} s")
                with suppress(OSError, ValueError):  # there is none yet, or it is being written
                    reported, share = json.loads(Path(name, PROGRESS).read_bytes())
                    progress = Progress(reported or stage, share, is_waiting=True)
                yield progress
            self._is_busy = False
            result = load(Path(name, RESULT))
        if isinstance(result, KinetiqError):
            raise result
        return result

    def close(self) -> None:
        if not (self._is_busy and self._grace_s and self._process.poll() is None):
            self.kill()
        elif not self._input.closed:
            self._input.close()
            _winding_up.append(self)

    def kill(self) -> str:
        """Gives the last line of its output."""
        self._process.kill()
        self._process.wait()
        self._input.close()
        if self._log.closed:
            return ""
        with self._log:
            self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
            return self._log.read().decode(errors="replace").strip().rpartition("\n")[2]


def wait_for_cancelled() -> None:
    """Before the host is unloaded, so that it leaves no process."""
    while _winding_up:
        child = _winding_up.pop()
        with suppress(subprocess.TimeoutExpired):
            child._process.wait(child._grace_s)
        child.kill()
