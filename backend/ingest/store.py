"""An ingested corpus on the disk, which goes from one whole version to the next.

A change is written in full to a draft folder. Renaming that folder commits it, and its files are then moved into
place, by whoever opens the corpus next if need be.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from kinetiq_blender.errors import KinetiqError

from ..training.data.corpus import INDEX
from .audit_log import AUDIT_LOG, RESTORE, AuditLog, content_hash, to_lines

MOTION = "motion"
_DRAFT, _COMMITTED, _LOCK = ".draft", ".committed", ".lock"
_SETTLING_S = 60
_NAME_DIGITS = 24

Row = dict[str, Any]


def is_ingested(folder: Path) -> bool:
    return os.path.lexists(folder / AUDIT_LOG) or os.path.lexists(folder / _COMMITTED)


def motion_file(digest: str) -> str:
    return f"{MOTION}/{digest[:_NAME_DIGITS]}.npz"


@dataclass(eq=False)
class Corpus:
    """`rows` are the lines of its index."""

    folder: Path
    log: AuditLog
    rows: list[Row]

    def motion_faults(self) -> list[str]:
        """What is wrong with its motion files."""
        digests = {motion_file(event["motion"]): event["motion"] for event in self.log.held.values()}
        faults = [f"{name} is missing or was changed" for name, digest in digests.items() if not self.holds(digest)]
        return faults + [f"{MOTION}/{path.name} is not in the audit log" for path in _strays(self.folder, self.rows)]

    def holds(self, digest: str) -> bool:
        with suppress(OSError):
            return hashlib.sha256((self.folder / motion_file(digest)).read_bytes()).hexdigest() == digest
        return False

    def stage(self, motion: bytes) -> str:
        """Keep a motion file for the next version, while `changing`, and return its hash."""
        digest = hashlib.sha256(motion).hexdigest()
        if not self.holds(digest):
            _write(self.folder / _DRAFT / motion_file(digest), motion)
        return digest


def read_corpus(folder: Path) -> Corpus:
    """With its audit log and its index checked against each other."""
    if (folder / _COMMITTED).exists():
        with _locked(folder, _SETTLING_S):
            _settle(folder)
    if not is_ingested(folder):
        raise KinetiqError(f"{folder} has no {AUDIT_LOG}. Name a corpus that `kinetiq ingest` made.")
    log = AuditLog.read(folder / AUDIT_LOG)
    with suppress(OSError, ValueError, RecursionError):
        if content_hash(rows := _read_rows(folder / INDEX)) == log.versions[-1]["index"]:
            return Corpus(folder, log, rows)
    raise KinetiqError(f"{folder / INDEX} is not that of version {log.version}, the audit log's last. {RESTORE}")


def verified(folder: Path) -> Corpus:
    corpus = read_corpus(folder)
    if faults := corpus.motion_faults():
        more = f", and {len(faults) - 3} more" if len(faults) > 3 else ""
        raise KinetiqError(
            f"{folder} does not match its audit log: {', '.join(faults[:3])}{more}. To repair it, ingest again."
        )
    return corpus


@contextmanager
def changing(folder: Path) -> Iterator[Corpus]:
    """The corpus, or a new one. What the block does to it becomes its next version, unless the block raises."""
    is_new, is_own = not os.path.lexists(folder), False
    try:
        with _locked(folder, 0):
            is_own = True
            _settle(folder)
            corpus = read_corpus(folder) if is_ingested(folder) else Corpus(folder, AuditLog.begin(), [])
            shutil.rmtree(folder / _DRAFT, ignore_errors=True)
            try:
                (folder / _DRAFT / MOTION).mkdir(parents=True)
                yield corpus
                _commit(corpus)
            finally:
                shutil.rmtree(folder / _DRAFT, ignore_errors=True)
    finally:
        if is_new and is_own and not is_ingested(folder):
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _locked(folder: Path, patience_s: float) -> Iterator[None]:
    try:
        if not is_ingested(folder) and folder.exists() and not (folder.is_dir() and not _visible(folder)):
            raise KinetiqError(f"{folder} is no corpus that `kinetiq ingest` made. Name a new or an empty folder.")
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK, patience_s):
            yield
    except Timeout:
        raise KinetiqError(f"Another command is changing {folder}. Run this one again when it has ended.") from None
    except OSError as error:
        raise KinetiqError(
            f"Cannot write {folder}: {error.strerror}. Free some space or check its permissions, and run this again."
        ) from error


def _commit(corpus: Corpus) -> None:
    draft = corpus.folder / _DRAFT
    if corpus.log.has_changes:
        corpus.log.close_version(corpus.rows)
        _write(draft / AUDIT_LOG, to_lines(corpus.log.events))
        _write(draft / INDEX, to_lines(corpus.rows))
    draft.rename(corpus.folder / _COMMITTED)
    _settle(corpus.folder)


def _settle(folder: Path) -> None:
    """Each step can be done again after an interruption, and none needs room on the disk."""
    committed = folder / _COMMITTED
    if not committed.exists():
        return
    (folder / MOTION).mkdir(exist_ok=True)
    for path in (*committed.glob(f"{MOTION}/*"), committed / INDEX, committed / AUDIT_LOG):
        if path.exists():
            path.replace(folder / path.relative_to(committed))
    for path in _strays(folder, _read_rows(folder / INDEX)):
        path.unlink()
    shutil.rmtree(committed)


def _strays(folder: Path, rows: list[Row]) -> list[Path]:
    listed = {folder / row["file"] for row in rows}
    return sorted(path for path in (folder / MOTION).glob("[!.]*.npz") if path not in listed)


def _visible(folder: Path) -> list[Path]:
    return [path for path in folder.iterdir() if not path.name.startswith(".")]


def _read_rows(path: Path) -> list[Row]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8-sig").split("\n") if line.strip()]


def _write(path: Path, data: bytes) -> None:
    with path.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
