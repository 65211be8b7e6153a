"""Lines of JSON between a process and its child. The parent never waits and needs no thread.

The child's standard input is also its lifeline: the system closes it however the parent ends, and the child then exits.
"""

import json
import os
import select
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, cast

from ..errors import KinetiqError
from ..protocol.messages import Json

READ_BYTES = 2**20
LOG_TAIL_BYTES = 2000


class Child:
    """The parent's end."""

    def __init__(self, command: Sequence[str]) -> None:
        try:
            self._log = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the child
            self._process = subprocess.Popen(
                command,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                bufsize=0,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        except OSError as error:
            raise KinetiqError(
                f"'{command[0]}' could not be started ({error.strerror}). Check that security software lets it run."
            ) from error
        self._input, self._output = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        self._unread = bytearray()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def send(self, message: Json) -> None:
        with suppress(OSError):  # a dead child is found out by `receive`
            self._input.write(_line(message))

    def receive(self) -> Json | None:
        """The next message, or None if it has not come yet. Raises EOFError when none ever will."""
        while b"\n" not in self._unread:
            if not readable(self._output):
                return None
            if not (chunk := self._output.read(READ_BYTES)):
                raise EOFError
            self._unread += chunk
        line, _, self._unread = self._unread.partition(b"\n")
        return json.loads(line)

    def release(self) -> None:
        """Tell the child to wind up and exit."""
        self._input.close()

    def kill(self) -> str:
        """End the child now. Gives the last line of its error output."""
        self._process.kill()
        self._process.wait()
        self.release()
        with self._output, self._log:
            self._log.seek(max(0, self._log.seek(0, os.SEEK_END) - LOG_TAIL_BYTES))
            return self._log.read().decode(errors="replace").strip().rpartition("\n")[2]


class Parent:
    """The child's end. It takes over standard output, so that what libraries print goes to the error output."""

    def __init__(self) -> None:
        self._output = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
        os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def send(self, message: Json) -> None:
        self._output.write(_line(message))
        self._output.flush()

    def receive(self) -> Json | None:
        """Wait for the next message. None means that the parent has let go, or has died."""
        line = sys.stdin.buffer.readline()
        return json.loads(line) if line else None


def _line(message: Json) -> bytes:
    return json.dumps(message).encode() + b"\n"


def readable(pipe: IO[bytes]) -> bool:
    if sys.platform == "win32":  # where select takes only sockets
        import _winapi
        import msvcrt

        try:
            return _winapi.PeekNamedPipe(msvcrt.get_osfhandle(pipe.fileno()))[0] > 0
        except BrokenPipeError:
            return True
    return bool(select.select([pipe], [], [], 0)[0])
