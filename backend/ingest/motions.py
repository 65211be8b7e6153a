"""Clips to learn from, out of a folder of motion files or out of a corpus."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion.clip import Clip

from ..training.data.corpus import INDEX, UNUSABLE_FLAGS, Entry, read_clips, read_index
from .audit_log import AuditLog
from .manifest import FileMetadata
from .pieces import entry_of
from .provenance import Provenance, provenance_of
from .scan import Scan
from .store import is_ingested


class Motion(NamedTuple):
    """`clip` is on the model's skeleton at its rate, and on the floor. `name` is for messages, and may be a path."""

    name: str
    entry: Entry
    clip: Clip


class Motions(NamedTuple):
    """`notes` say what was skipped and why. `provenance` is for the record of whatever is trained on them."""

    motions: list[Motion]
    notes: tuple[str, ...]
    provenance: Provenance


def read_motions(folder: Path, progress: Callable[[float], None] = lambda _: None) -> Motions:
    """A corpus gives all its splits. `progress` is told the share done, and may raise to cancel."""
    found = _of_corpus(folder) if is_ingested(folder) or (folder / INDEX).exists() else _of_files(folder, progress)
    if not found.motions:
        raise KinetiqError(" ".join((f"{folder} holds no motion that can be learnt from.", *found.notes[:3])))
    return found


def _of_corpus(folder: Path) -> Motions:
    provenance, entries = provenance_of(folder), read_index(folder)
    usable = [entry for entry in entries if not entry.flags & UNUSABLE_FLAGS]
    notes = (f"Left out {len(entries) - len(usable)} clips that are flagged as unusable.",) * (usable != entries)
    return Motions([Motion(entry.id, entry, clip) for entry, clip in read_clips(folder, usable)], notes, provenance)


def _of_files(folder: Path, progress: Callable[[float], None]) -> Motions:
    scan = Scan(folder, (), FileMetadata(), AuditLog())
    kept = [each for group in scan.groups(progress) for each in group]
    motions = [Motion(take.name, entry_of(take, piece), piece.clip) for take, pieces in kept for piece in pieces]
    notes = [f"Left out {skipped.name}: {skipped.reason}" for skipped in scan.skipped] + scan.notes
    notes += [f"{take.name}: {note}" for take, _ in kept for note in take.notes]
    return Motions(motions, tuple(notes), {"takes": sorted(take.id for take, _ in kept)})
