"""A child process that calls functions for its parent, one at a time."""

import os
import pickle
import shutil
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from ..errors import KinetiqError

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_WATCH_S = 0.2
_listeners: list[Callable[[dict[str, Any]], None]] = []


def report(share: float) -> None:
    """Tell the parent how much of the job is done. Outside a worker it does nothing."""
    for send in _listeners:
        send({"progress": float(share)})


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches the whole group, and the parent decides
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"))  # each core has a process; numpy reads this on import
    from .child import Parent, readable

    parent, is_busy, turn = Parent(), threading.Event(), threading.Lock()
    _listeners.append(parent.send)
    folders: set[Path] = set()

    def leave() -> NoReturn:
        for folder in folders:
            shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)

    def watch() -> None:
        """A parent sends nothing during a job, so input then is its end. On Windows a read would stall imports."""
        while is_busy.wait():
            with turn:
                if is_busy.is_set() and readable(sys.stdin.buffer):
                    leave()
            time.sleep(_WATCH_S)

    threading.Thread(target=watch, daemon=True).start()
    while message := parent.receive():
        folders.add((parcel := Path(message["parcel"])).parent)
        is_busy.set()
        try:
            function, arguments = load_parcel(parcel)
            outcome = pickle.dumps(function(*arguments))
        except Exception as error:
            refusal = as_refusal(error)
            refusal.add_note(f"In the worker:\n{''.join(traceback.format_exception(error))}")
            outcome = pickle.dumps(refusal)
        with turn:
            is_busy.clear()
        answer = {}
        try:
            parcel.write_bytes(outcome)
        except OSError as error:
            answer = {"error": str(no_room(error))}
        with suppress(OSError):  # a dead parent is found out by `receive`
            parent.send(answer)
    leave()


def no_room(error: OSError) -> KinetiqError:
    return KinetiqError(f"Cannot write a temporary file: {error.strerror}. Free some disk space.")


def as_refusal(error: BaseException) -> KinetiqError:
    """One job's failure as a message, whatever it was, so that the other jobs go on."""
    if isinstance(error, KinetiqError):
        return error
    if isinstance(error, MemoryError):
        return KinetiqError("There was not enough memory. Split the motion, or run fewer jobs at once.")
    return KinetiqError(f"Kinetiq failed on it ({type(error).__name__}: {error}). Please report this, with the file.")


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> object:
        """Inside Blender the engine is part of the extension's package, and in a child it stands alone."""
        _, engine, inner = module.rpartition("kinetiq_blender.")
        return super().find_class(f"{__package__.rpartition('.')[0]}.{inner}" if engine else module, name)


def load_parcel(parcel: Path) -> Any:
    """Parcels lie in a private folder, and only these two processes write them."""
    with parcel.open("rb") as stream:
        return _Unpickler(stream).load()
