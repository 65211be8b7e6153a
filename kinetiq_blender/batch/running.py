"""A list of jobs through a pool, where no job's failure stops another."""

from collections import deque
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar, cast

from ..body.character import Character
from ..formats.exporting import export
from ..formats.files import write_files
from ..jobs.pool import Pool, PoolLostError
from ..jobs.worker import as_refusal
from ..motion.clip import Clip
from ..pipeline.quality import Quality
from .ledger import Ledger
from .report import Row, Status


class Work(NamedTuple):
    """What a pool is to call, and the fingerprint of all that the result depends on."""

    key: str
    function: Callable[..., Any]
    arguments: tuple[Any, ...]


Result = TypeVar("Result")
InSteps: TypeAlias = Result | Generator[Any, None, Result]


class Job(Protocol):
    """Its methods run in the host, and only its work in the pool. They are generators where a host must not wait."""

    def row(self, status: Status, **facts: Any) -> Row: ...

    def start(self) -> InSteps[Work | Row]:
        """The row if it is already done."""

    def finish(self, key: str, result: Any) -> InSteps[Row]: ...


class Batch:
    """`rows` are in the order of the jobs, and say "cancelled" for those that have not ended.

    `is_waiting` says that the last step found nothing to do, so the host may sleep.
    """

    def __init__(self, jobs: Sequence[Job], pool: Pool) -> None:
        self.rows = [job.row(Status.CANCELLED) for job in jobs]
        self.is_waiting = False
        self._jobs, self._pool = jobs, pool

    def steps(self) -> Generator[Row | None, None, None]:
        """Short steps, each of which gives the row of a job that it ended. Closing it stops the pool."""
        waiting, keys = deque(range(len(self._jobs))), dict[int, str]()
        try:
            while waiting or keys:
                self.is_waiting = False
                if waiting and self._pool.has_room:
                    index = waiting.popleft()
                    yield from self._attempt(index, self._start(index, keys))
                for index, result in self._pool.finished():
                    yield from self._attempt(index, self._finish(index, keys.pop(index), result))
                if keys and not (waiting and self._pool.has_room):
                    self.is_waiting = True
                    yield None
        finally:
            self._pool.close()

    def _attempt(self, index: int, steps: Generator[None, None, Row | None]) -> Generator[Row | None, None, None]:
        try:
            row = yield from steps
        except PoolLostError:
            raise
        except Exception as error:
            row = self._jobs[index].row(Status.FAILED, message=str(as_refusal(error)))
        self.rows[index] = row or self.rows[index]
        yield row

    def _start(self, index: int, keys: dict[int, str]) -> Generator[None, None, Row | None]:
        work = cast("Work | Row", (yield from _stepped(self._jobs[index].start())))
        if isinstance(work, Row):
            return work
        self._pool.submit(index, work.function, *work.arguments)
        keys[index] = work.key
        return None

    def _finish(self, index: int, key: str, result: Any) -> Generator[None, None, Row]:
        if isinstance(result, Exception):
            raise result
        return (yield from _stepped(self._jobs[index].finish(key, result)))


def _stepped(outcome: InSteps[Result]) -> Generator[None, None, Result]:
    if not isinstance(outcome, Generator):
        return outcome
    with closing(outcome):
        while True:
            try:
                next(outcome)
            except StopIteration as end:
                return end.value
            yield None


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
    """A job whose work gives a `Made`. With `force`, it runs even if the ledger has its output."""

    source: str
    output: Path
    prepare: Callable[[], InSteps[Work]]
    ledger: Ledger
    force: bool = False

    def row(self, status: Status, **facts: Any) -> Row:
        return Row(self.source, str(self.output) if status in (Status.DONE, Status.SKIPPED) else "", status, **facts)

    def start(self) -> Generator[None, None, Work | Row]:
        work = yield from _stepped(self.prepare())
        facts = None if self.force else self.ledger.recall(self.output, work.key)
        return self.row(Status.SKIPPED, **facts) if facts else work

    def finish(self, key: str, result: Made) -> Row:
        facts = {name: getattr(result, name) for name in ("frames", "fps", "detected", "artefacts")}
        facts["message"] = " ".join(result.notes)
        write_files({self.output: result.data})
        self.ledger.record(self.output, result.data, key, facts)
        return self.row(Status.DONE, **facts)


def export_clip(clip: Clip, character: Character, name: str, notes: tuple[str, ...], *how: Any) -> Made:
    """The work of a FileJob whose clip has been read already. `how` are the further arguments of `export`."""
    written = export(clip, character, name, *how)
    return Made(written.data, clip.frames, clip.fps, (*notes, *written.notes))
