"""A bounded queue of jobs, run one at a time, whose results are kept for a while."""

import asyncio
import secrets
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from .errors import ProtocolError, unforeseen
from .metrics import Metrics
from .settings import QueueSettings

Work = Callable[[Callable[[float], None]], bytes]


def _gone() -> ProtocolError:
    return ProtocolError("not_found", "There is no such job: it was cancelled, or has expired. Generate again.")


class QueuedRequest:
    """Its id cannot be guessed, and is told only to the client that sent it. `owner` stands for that one's token."""

    def __init__(self, name: str, owner: int, work: Work) -> None:
        self.id = "-".join(filter(None, (name, secrets.token_hex(16))))
        self.owner = owner
        self.work: Work | None = work
        self.progress = 0.0
        self.submitted_at = self.asked_at = time.monotonic()
        self.outcome: bytes | ProtocolError | None = None
        self.ended = asyncio.Event()
        self.is_delivered = False
        self.expiry: asyncio.TimerHandle | None = None

    def run(self, work: Work, max_run_s: float) -> bytes | ProtocolError:
        """On the worker's thread."""
        deadline = time.monotonic() + max_run_s

        def report(progress: float) -> None:
            if self.outcome is not None:
                raise _gone()
            if time.monotonic() > deadline:
                raise ProtocolError("timeout", f"A job may run for {max_run_s:g} s. Ask for fewer takes or steps.")
            self.progress = progress

        try:
            report(0.0)
            return work(report)
        except ProtocolError as error:
            return ProtocolError(error.code, str(error), **error.details)  # without the frames, which hold the arrays
        except Exception as error:
            return unforeseen(error)


class JobQueue:
    """To be used from one thread, the server's event loop."""

    def __init__(self, settings: QueueSettings, metrics: Metrics) -> None:
        self.settings, self._metrics = settings, metrics
        self.is_closing = False
        self._jobs: dict[str, QueuedRequest] = {}
        self._running: QueuedRequest | None = None
        self._executor = ThreadPoolExecutor(max_workers=1)  # one job already fills the CPU
        metrics.capacity.set(settings.max_unfinished)
        metrics.unfinished.set_function(lambda: len(self.unfinished))
        metrics.kept_bytes.set_function(lambda: self.kept_bytes)

    @property
    def unfinished(self) -> list[QueuedRequest]:
        return [job for job in self._jobs.values() if job.outcome is None]

    @property
    def kept_bytes(self) -> int:
        return sum(map(_size, self._jobs.values()))

    def check_room(self) -> None:
        if self.is_closing:
            raise ProtocolError("model_unavailable", "The server is stopping. Try again in a moment.")
        if len(self.unfinished) >= self.settings.max_unfinished:
            self._abandon(self.unfinished)
        if len(self.unfinished) >= self.settings.max_unfinished:
            raise ProtocolError("rate_limited", "The queue is full. Try again in a moment.")

    def submit(self, work: Work, owner: int) -> QueuedRequest:
        self.check_room()
        job = QueuedRequest(self.settings.name, owner, work)
        self._jobs[job.id] = job
        self._start_next()
        return job

    def find(self, job_id: str, owner: int) -> QueuedRequest:
        job = self._jobs.get(job_id)
        if job is None or job.owner != owner:
            raise _gone()
        job.asked_at = time.monotonic()
        return job

    def ahead_of(self, job: QueuedRequest) -> list[QueuedRequest]:
        unfinished = self.unfinished
        return unfinished[: unfinished.index(job)] if job in unfinished else []

    def make_way_for(self, job: QueuedRequest) -> None:
        self._abandon(self.ahead_of(job))

    def remove(self, job: QueuedRequest, cause: str = "cancelled") -> None:
        """A job that is running stops at its next report of progress."""
        self._jobs.pop(job.id, None)
        if job.expiry:
            job.expiry.cancel()
        if job.outcome is None:
            self._end(job, _gone(), cause)

    def drain(self) -> bool:
        """Take no more jobs. True once no client waits for anything."""
        self.is_closing = True
        return all(job.is_delivered or self._is_abandoned(job) for job in self._jobs.values())

    def close(self) -> None:
        for job in list(self._jobs.values()):
            self.remove(job)
        self._executor.shutdown()

    def _is_abandoned(self, job: QueuedRequest) -> bool:
        return time.monotonic() - job.asked_at > self.settings.max_silence_s

    def _abandon(self, jobs: list[QueuedRequest]) -> None:
        for job in filter(self._is_abandoned, jobs):
            self.remove(job, "abandoned")

    def _start_next(self) -> None:
        job = next(iter(self.unfinished), None)
        if self._running or job is None or job.work is None:
            return
        loop, started = asyncio.get_running_loop(), time.monotonic()
        self._metrics.waits.observe(started - job.submitted_at)

        def on_end(future: asyncio.Future[bytes | ProtocolError]) -> None:
            self._metrics.runs.observe(time.monotonic() - started)
            if job.outcome is None:
                outcome = future.result()
                self._end(job, outcome, "done" if isinstance(outcome, bytes) else "failed")
                job.expiry = loop.call_later(self.settings.keep_s, self.remove, job)
                self._make_room()
            self._running = None
            self._start_next()

        self._running = job
        loop.run_in_executor(self._executor, job.run, job.work, self.settings.max_run_s).add_done_callback(on_end)

    def _end(self, job: QueuedRequest, outcome: bytes | ProtocolError, how: str) -> None:
        job.work, job.outcome = None, outcome
        job.ended.set()
        self._metrics.jobs.labels(how).inc()

    def _make_room(self) -> None:
        """Results that were delivered go first, and then the oldest. The newest may be any size."""
        finished = [job for job in self._jobs.values() if job.outcome is not None]
        excess = self.kept_bytes - self.settings.max_kept_bytes
        for job in sorted(finished[:-1], key=lambda job: not job.is_delivered):
            if excess > 0:
                excess -= _size(job)
                self.remove(job)


def _size(job: QueuedRequest) -> int:
    return len(job.outcome) if isinstance(job.outcome, bytes) else 0
