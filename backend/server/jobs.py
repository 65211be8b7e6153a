"""A bounded queue of jobs, run one at a time, whose results are kept for a while."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from .errors import ProtocolError

Work = Callable[[Callable[[float], None]], bytes]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class QueueSettings:
    max_unfinished: int = 32
    keep_s: float = 300.0  # the least that MMCP allows
    max_kept_bytes: int = 128 * 2**20


def _gone() -> ProtocolError:
    return ProtocolError("not_found", "There is no such job: it was cancelled, or has expired. Generate again.")


class Job:
    def __init__(self, work: Work, executor: ThreadPoolExecutor) -> None:
        self.id = secrets.token_hex(16)
        self.progress = 0.0
        self.finished_at: float | None = None
        self.size = 0
        self._cancelled = threading.Event()
        self.outcome: Future[bytes | ProtocolError] = executor.submit(self._run, work)

    def cancel(self) -> None:
        self._cancelled.set()

    def _report(self, progress: float) -> None:
        if self._cancelled.is_set():
            raise _gone()
        self.progress = progress

    def _run(self, work: Work) -> bytes | ProtocolError:
        try:
            self._report(0.0)
            result = work(self._report)
            self.size = len(result)
            return result
        except ProtocolError as error:
            return ProtocolError(error.code, str(error), **error.details)  # without the frames, which hold the arrays
        except MemoryError:
            return ProtocolError("resource_exhausted", "The server ran out of memory. Ask for less at a time.")
        except Exception:
            log.exception("Job %s failed", self.id)
            return ProtocolError("internal_error", f"Generation failed. Look for job {self.id} in the server's log.")
        finally:
            self.finished_at = time.monotonic()


class JobQueue:
    """To be used from one thread, the server's event loop."""

    def __init__(self, settings: QueueSettings) -> None:
        self._settings = settings
        self._jobs: dict[str, Job] = {}
        self._executor = ThreadPoolExecutor(max_workers=1)  # one job already fills the processor

    def submit(self, work: Work) -> Job:
        self._expire()
        if sum(job.finished_at is None for job in self._jobs.values()) >= self._settings.max_unfinished:
            raise ProtocolError("rate_limited", "The queue is full. Try again in a moment.")
        job = Job(work, self._executor)
        self._jobs[job.id] = job
        return job

    def find(self, job_id: str) -> Job:
        self._expire()
        if job_id not in self._jobs:
            raise _gone()
        return self._jobs[job_id]

    def ahead_of(self, job: Job) -> int:
        unfinished = [other for other in self._jobs.values() if other.finished_at is None]
        return unfinished.index(job) if job in unfinished else 0

    def remove(self, job: Job) -> None:
        job.cancel()
        self._jobs.pop(job.id, None)

    def close(self) -> None:
        for job in list(self._jobs.values()):
            self.remove(job)
        self._executor.shutdown()

    def _expire(self) -> None:
        """Drop results that are too old, then the oldest while they take too much room. The newest may be any size."""
        oldest, kept = time.monotonic() - self._settings.keep_s, 0
        for job in reversed(list(self._jobs.values())):
            if job.finished_at is not None:
                if job.finished_at < oldest or kept > self._settings.max_kept_bytes:
                    self.remove(job)
                kept += job.size
