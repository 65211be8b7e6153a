"""Noticing that the parent has let go, or has died, while the main thread works."""

import os
import sys
import threading
from collections.abc import Callable


def when_parent_goes(then: Callable[[], object]) -> None:
    """No more messages can be received after this."""
    # On Windows, loading a library blocks while another thread reads standard input, so the pipe is moved off it.
    pipe = os.dup(sys.stdin.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())

    def watch() -> None:
        while os.read(pipe, 1):
            pass
        then()

    threading.Thread(target=watch, daemon=True).start()
