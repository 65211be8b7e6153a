"""A list of jobs through a pool, where no job's failure stops another."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from ..body.character import Character
from ..errors import as_kinetiq_error
from ..formats.exporting import export
from ..formats.files import write_files
from ..jobs.pool import Pool, PoolLostError, Runner
from ..jobs.steps import Job, Progress, Steps
from ..motion.clip import Clip
from ..pipeline.report import Quality
from .ledger import Ledger
from .report import NOT_REPLACED, Row, Status, to_csv


class BatchJob(Protocol):
    def row(self, status: Status, **facts: Any) -> Row: ...

    def run(self, runner: Runner) -> Steps[Row]:
        """It runs in the host, and hands its long work to the runner."""


class Batch:
    """`rows` are in the order of the jobs, and say "cancelled" for those that have not ended."""

    def __init__(self, jobs: Sequence[BatchJob], pool: Pool) -> None:
        self.rows = [job.row(Status.CANCELLED) for job in jobs]
        self._jobs, self._pool = jobs, pool

    def run(self, stage: str, report: Path, on_row: Callable[[Row], object] = lambda _: None) -> Steps[None]:
        """However it ends, the pool is stopped and the report is written."""
        count = len(self.rows)
        queued, running = deque(range(count)), dict[int, Job[Row]]()

        def progress(is_waiting: bool) -> Progress:
            ended = count - len(queued) - len(running)
            return Progress(f"{stage} {min(ended + 1, count)} of {count}", ended / count, is_waiting)

        try:
            while queued or running:
                if queued and len(running) < self._pool.size:
                    index = queued.popleft()
                    running[index] = Job(self._attempt(self._jobs[index]))
                else:
                    yield progress(is_waiting=True)
                for index, job in list(running.items()):
                    # Each goes on until it waits, so that only one at a time holds the host's data.
                    while (has_more := job.advance()) and not job.progress.is_waiting:
                        yield progress(is_waiting=False)
                    if not has_more:
                        self.rows[index] = running.pop(index).result
                        on_row(self.rows[index])
                        yield progress(is_waiting=False)
        finally:
            with closing(self._pool):
                for job in running.values():
                    job.close()
            write_files({report: to_csv(self.rows)})

    def _attempt(self, job: BatchJob) -> Steps[Row]:
        try:
            return (yield from job.run(self._pool.run))
        except PoolLostError:
            raise
        except Exception as error:
            return job.row(Status.FAILED, message=str(as_kinetiq_error(error)))


class Work(NamedTuple):
    """What a pool is to call, and the fingerprint of all that the result depends on."""

    key: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class Made:
    """A file's contents, and what its row in the report says of it."""

    data: bytes
    frames: int
    fps: float
    notes: tuple[str, ...] = ()
    detected: str = ""
    artefacts: str = ""


def visible_artefacts(quality: Quality) -> str:
    return "; ".join(f"{each.label} {each.value:.3g} {each.unit}".strip() for each in quality.artefacts if each.shows)


@dataclass(frozen=True)
class FileJob:
    """A job whose work gives a `Made`. Only with `force` does it replace a file that is up to date, or not its own."""

    source: str
    output: Path
    prepare: Callable[[], Steps[Work]]
    ledger: Ledger
    force: bool = False
    origin: str = ""

    def row(self, status: Status, **facts: Any) -> Row:
        return Row(self.source, str(self.output) if status in (Status.DONE, Status.SKIPPED) else "", status, **facts)

    def run(self, runner: Runner) -> Steps[Row]:
        key, function, arguments = yield from self.prepare()
        if not self.force and (facts := self.ledger.recall(self.output, key)):
            return self.row(Status.SKIPPED, **facts)
        result = yield from runner(self.source, function, *arguments)
        if not self.force and (reason := self.ledger.why_kept(self.output, self.origin, result.data)):
            return self.row(Status.SKIPPED, message=f"{NOT_REPLACED}: {self.output.name} {reason}.")
        facts = {name: getattr(result, name) for name in ("frames", "fps", "detected", "artefacts")}
        facts["message"] = " ".join(result.notes)
        write_files({self.output: result.data})
        self.ledger.record(self.output, result.data, key, facts, self.origin)
        return self.row(Status.DONE, **facts)


def export_clip(clip: Clip, character: Character, name: str, notes: tuple[str, ...], *how: Any) -> Made:
    """The work of a FileJob whose clip has been read already. `how` are the further arguments of `export`."""
    written = export(clip, character, name, *how)
    return Made(written.data, clip.frames, clip.fps, (*notes, *written.notes))
