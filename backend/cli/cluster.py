"""A Dask cluster as a pool. Files travel with their jobs, so workers need Kinetiq, but not our disk."""

import logging
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

from kinetiq_blender.batch.ledger import fingerprint
from kinetiq_blender.errors import KinetiqError, as_kinetiq_error
from kinetiq_blender.jobs.child import ChildStoppedError
from kinetiq_blender.jobs.pool import PoolLostError
from kinetiq_blender.jobs.steps import Progress, Result, Steps

_CONNECT_TIMEOUT_S = 10
_JOBS_PER_THREAD = 2  # one that runs, and one that is on its way
_RECOUNT_S = 2.0


class Cluster:
    """`shared` is an argument of many jobs, which is sent only once."""

    def __init__(self, address: str, shared: object = None) -> None:
        try:
            import distributed
        except ImportError:
            raise KinetiqError("--scheduler needs Dask. Install it with: pip install 'kinetiq[cluster]'") from None
        try:
            self._client = distributed.Client(address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise KinetiqError(
                f"There is no Dask scheduler at '{address}' ({str(error).splitlines()[0]}). "
                "Give the address that 'dask scheduler' prints."
            ) from error
        logging.disable(logging.ERROR)  # each failure gets a message of ours, and not Dask's traceback
        self._address, self._shared = address, shared
        self._sent: Any = None
        self._threads, self._counted_at = self._count_threads(), time.monotonic()
        if not self._threads:
            print(f"note: The cluster at {address} has no workers yet. Waiting for some.", file=sys.stderr)

    @property
    def size(self) -> int:
        if time.monotonic() > self._counted_at + _RECOUNT_S:
            self._threads, self._counted_at = self._count_threads(), time.monotonic()
        # A queue is also what makes an adaptive cluster grow.
        return _JOBS_PER_THREAD * (self._threads + 1)

    def run(self, stage: str, function: Callable[..., Result], /, *arguments: Any) -> Steps[Result]:
        self._check_connected()
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            if self._sent is None and self._shared is not None:
                # Unlike scattered data, a task's result is made again if the worker that holds it dies.
                self._sent = self._client.submit(_Held(self._shared), pure=False)
            held = [self._sent if each is self._shared else _Held(each) for each in arguments]
            future = self._client.submit(_run, fingerprint(), function, *held, pure=False)
        while not future.done():
            yield Progress(stage, is_waiting=True)
            self._check_connected()
        if isinstance(result := self._result(future), KinetiqError):
            raise result
        return result

    def close(self) -> None:
        """The scheduler drops the jobs of a client that has left."""
        self._client.close()
        logging.disable(logging.NOTSET)

    def _result(self, future: Any) -> Any:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:
            return ChildStoppedError()
        except CancelledError:
            raise self._lost() from None
        except Exception as error:  # `_run` raises nothing, so the job could not be unpacked
            raise PoolLostError(
                f"The cluster cannot run Kinetiq ({error}). Install this version on its scheduler and workers."
            ) from error

    def _count_threads(self) -> int:
        self._check_connected()
        try:
            return sum(self._client.nthreads().values())
        except OSError:
            raise self._lost() from None

    def _check_connected(self) -> None:
        if self._client.status != "running":
            raise self._lost()

    def _lost(self) -> PoolLostError:
        return PoolLostError(f"Lost the scheduler at {self._address}. Run the command again to do what is left.")


class _Held:
    """Dask looks inside tuples and dataclasses for tasks, and copies them. It leaves this alone."""

    def __init__(self, value: object) -> None:
        self.value = value

    def __call__(self) -> "_Held":
        return self


def _run(engine: str, function: Callable[..., Any], *arguments: _Held) -> Any:
    if engine != fingerprint():
        return KinetiqError("A worker has another version of Kinetiq. Install this one on all workers.")
    try:
        return function(*(argument.value for argument in arguments))
    except Exception as error:
        return KinetiqError(str(as_kinetiq_error(error)))
