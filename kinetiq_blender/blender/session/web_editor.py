"""The web editor's server, as a child of this Blender."""

import tempfile
import time
from pathlib import Path

from ...errors import KinetiqError
from ...formats.files import write_files
from ...jobs.child import Child
from ...protocol.local_backend import START_TIMEOUT_S, Call, Local, Progress, Remote
from .backend import python_command

SERVER_MODULE = "kinetiq_backend.editor.local"


class EditorServer:
    """It starts on first use, and again when the preferences name another backend."""

    def __init__(self) -> None:
        self._child: Child | None = None
        self._backend: Local | Remote | None = None
        self._unanswered = 0

    def hand_over(self, glb: bytes, name: str, backend: Local | Remote) -> Call[str]:
        """Gives the address of a page that opens the file."""
        if self._child is None or not self._child.alive or backend != self._backend:
            self.close()
            self._child, self._backend = Child([*python_command(), SERVER_MODULE]), backend
            self._child.send(vars(backend))
        child, deadline = self._child, time.monotonic() + START_TIMEOUT_S
        # A file, since a pipe would hold Blender up until the child has started.
        with tempfile.TemporaryDirectory(prefix="kinetiq-", ignore_cleanup_errors=True) as folder:
            path = Path(folder, "action.glb")
            write_files({path: glb})
            child.send({"path": str(path), "name": name})
            self._unanswered += 1  # those of cancelled calls come first
            while True:
                try:
                    answer = child.receive()
                except EOFError:
                    raise self._stopped("") from None
                if answer is None:
                    if time.monotonic() > deadline:
                        raise self._stopped(f"it was not ready after {START_TIMEOUT_S:g} s")
                    yield Progress("Starting the web editor")
                elif "error" in answer:
                    self.close()
                    raise KinetiqError(answer["error"])
                else:
                    self._unanswered -= 1
                    if not self._unanswered:
                        return answer["url"]

    def close(self) -> str:
        """Gives the last line of the child's error output."""
        child, self._child, self._unanswered = self._child, None, 0
        return child.kill() if child else ""

    def _stopped(self, cause: str) -> KinetiqError:
        cause = self.close() or cause
        detail = f" ({cause})" if cause else ""
        return KinetiqError(f"The web editor's server stopped{detail}. Try again; if it recurs, reinstall Kinetiq.")


server = EditorServer()
