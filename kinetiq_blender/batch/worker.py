"""A child process that calls functions for its parent, one at a time."""

import os
import pickle
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..errors import KinetiqError

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_listeners: list[Callable[[dict[str, Any]], None]] = []


def report(share: float) -> None:
    """Tell the parent how much of the job is done. Outside a worker it does nothing."""
    for send in _listeners:
        send({"progress": float(share)})


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C reaches the whole group, and the parent decides
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, "1"))  # each core has a process; numpy reads this on import
    from ..protocol.pipes import Parent

    parent = Parent()
    _listeners.append(parent.send)
    while message := parent.receive():
        parcel = Path(message["parcel"])
        try:
            function, arguments = load_parcel(parcel)
            parcel.write_bytes(pickle.dumps(function(*arguments)))
            parent.send({})
        except Exception as error:
            parent.send({"error": str(as_refusal(error))})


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
