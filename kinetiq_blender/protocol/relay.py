"""A child process that makes the client's blocking calls for a parent that must not wait."""

import os
import queue
import threading
import time
from dataclasses import asdict

from ..errors import KinetiqError
from ..jobs.child import Parent
from .client import CANCEL_TIMEOUT_S, Client
from .messages import Json
from .response import write_response
from .transport import BackendLostError

WIND_UP_S = 2 * CANCEL_TIMEOUT_S


def main() -> None:
    """Answer calls one at a time. When the parent lets go, cancel the one in hand and exit."""
    parent = Parent()
    calls: queue.SimpleQueue[Json | None] = queue.SimpleQueue()
    released = threading.Event()

    def listen() -> None:
        while call := parent.receive():
            calls.put(call)
        released.set()
        calls.put(None)
        time.sleep(WIND_UP_S)
        os._exit(0)  # the call is stuck on a silent server

    def report(progress: float) -> None:
        if released.is_set():
            raise SystemExit
        parent.send({"progress": progress})

    threading.Thread(target=listen, daemon=True).start()
    while call := calls.get():
        try:
            client = Client(call["url"], call["token"], ca_file=call["ca_file"])
            if "run" in call:
                takes = client.run(call["run"], report)
                parent.send({"result": write_response(takes, "", takes.advice)})
            else:
                parent.send({"result": asdict(client.model())})
        except KinetiqError as error:
            parent.send({"error": str(error), "lost": isinstance(error, BackendLostError)})
