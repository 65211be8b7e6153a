"""Reading a folder: which of its takes are worth keeping, and why the others are not."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from pathlib import Path

import numpy as np

from kinetiq_blender.batch.finding import find_motion_files, left_out, no_motion_error
from kinetiq_blender.errors import KinetiqError, as_kinetiq_error
from kinetiq_blender.formats.sniffing import ARRAYS

from .audit_log import AuditLog
from .captions import from_name
from .deduplicate import Fingerprints
from .licence import Terms
from .load import SourceTake, actions_of, digest_of, options_given, read_take, take_id, take_name
from .manifest import CSV, SUFFIXES, FileMetadata, Manifest
from .partners import together
from .pieces import Piece, cut_up
from .store import is_ingested

_WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods", ".numbers")
Kept = list[tuple[SourceTake, list[Piece]]]


class Verdict(StrEnum):
    BROKEN = "broken"
    DUPLICATE = "duplicate"
    REFUSED = "refused"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True)
class Skipped:
    """`number` is 0 for a whole file, `digest` is empty if it cannot be opened, and `same_as` is a take's id."""

    name: str
    verdict: Verdict
    reason: str
    digest: str
    number: int
    terms: Terms
    same_as: str = ""

    def __str__(self) -> str:
        return f"{self.verdict}: {self.name}: {self.reason}"


class Scan:
    """`log` is that of the corpus that the takes are for. `notes` and `skipped` grow as `groups` runs."""

    def __init__(self, folder: Path, sheets: Sequence[Path], defaults: FileMetadata, log: AuditLog) -> None:
        if not folder.is_dir():
            raise KinetiqError(f"{folder} is no folder. Name a folder of motion files.")
        self._files, others = find_motion_files(folder, lambda path: not is_ingested(path))
        if not self._files:
            raise no_motion_error(folder)
        self._manifest, self._log, self._held = Manifest(folder, self._files, defaults), log, log.held
        given = {path.resolve(): path for path in sheets}
        found = [path for path in others if path.suffix.lower() in SUFFIXES and path.resolve() not in given]
        used = [path for path in (*found, *given.values()) if self._manifest.read(path)]
        if unused := [path for path in given.values() if path not in used]:
            raise KinetiqError(f"{unused[0]} names no files. Give it a first row with the columns file and caption.")
        books = [path for path in others if path.suffix.lower() in _WORKBOOKS]
        if books and not used and not defaults.terms.consent:
            raise KinetiqError(f"{books[0]} cannot be read, and may say who refused. Save it as CSV, or move it away.")
        self._manifest.check_refusals(log.refused_sources())
        self.notes = self._manifest.notes
        self.notes += [f"{path} was not used: it has no column called file." for path in found if path not in used]
        self.notes += left_out(path for path in others if path not in found and path.resolve() not in given)
        self.skipped: list[Skipped] = []
        self._names: dict[str, str] = {}
        self._known: Fingerprints[str] = Fingerprints()
        for take, event in log.takes.items():
            self._known.add(take, event["sketch"])

    def groups(self, progress: Callable[[float], None]) -> Iterator[Kept]:
        """Each take that is kept, with its clips, in a list with its partners."""
        takes: list[SourceTake] = []
        digests = {file: self._digest(file) for file in self._files}
        refused = {digests[file] for file in self._files if self._manifest.about_file(file).terms.is_refused}
        for done, (file, digest) in enumerate(digests.items()):
            progress(done / len(digests))
            takes += self._read(file, digest, digest in refused) if digest else []
        barred = {take_id(each.digest, each.number) for each in self.skipped if each.verdict is Verdict.REFUSED}
        for take in (take for take in takes if take.id in barred):
            self._skip(take, Verdict.REFUSED, "It is a copy of an animation for which consent was refused.")
        takes = [take for take in takes if take.id not in barred]
        takes, copies = self._distinct(sorted(takes, key=self._preference))
        for group in sorted(together(takes), key=lambda group: (self._preference(group[0])[0], -len(group))):
            progress(1.0)
            yield from self._cut([take for take in group if self._is_new(take, group)])
        for take in copies:
            self._skip(take, Verdict.DUPLICATE, f"It is a copy of {self._names[take.id]}.", take.id)

    def _digest(self, file: Path) -> str:
        try:
            return digest_of(file)
        except KinetiqError as error:
            self.skipped.append(Skipped(str(file), Verdict.BROKEN, str(error), "", 0, Terms()))
            return ""

    def _read(self, file: Path, digest: str, is_refused: bool) -> Iterator[SourceTake]:
        def skip(verdict: Verdict, reason: object, terms: Terms, number: int = 0, action: str | None = None) -> None:
            self.skipped.append(Skipped(take_name(file, action), verdict, str(reason), digest, number, terms))

        def is_barred(metadata: FileMetadata, number: int = 0, action: str | None = None) -> bool:
            log, terms = self._log, metadata.terms
            if (
                digest in log.withdrawn_files
                or take_id(digest, number) in log.withdrawn
                or terms.source.casefold() in log.withdrawn_sources
            ):
                skip(Verdict.WITHDRAWN, "It was withdrawn from the corpus.", terms, number, action)
            elif is_refused or terms.is_refused:
                skip(Verdict.REFUSED, "Consent was refused, so it was not read.", terms, number, action)
            elif take_id(digest, number) in log.refused and not metadata.lists_consent:
                skip(Verdict.REFUSED, "Consent was refused before, and no row gives it now.", terms, number, action)
            else:
                return False
            return True

        if is_barred(whole := self._manifest.about_file(file)):
            return
        terms = whole.terms
        try:
            actions = actions_of(file)
        except Exception as error:
            skip(Verdict.BROKEN, as_kinetiq_error(error), terms)
            return
        per_action = self._manifest.about_actions(file, actions)
        for number, (action, metadata) in enumerate(zip(actions or [None], per_action, strict=True), 1):
            if is_barred(metadata, number, action):
                continue
            if held := self._held.get(take_id(digest, number)):
                metadata = metadata.over(FileMetadata(options=options_given(held["steps"])))
            captions = metadata.captions or from_name(file, action, len(actions) < 2, metadata.terms.source)
            try:
                yield read_take(file, digest, number, action, replace(metadata, captions=captions))
            except Exception as error:
                skip(Verdict.BROKEN, as_kinetiq_error(error), metadata.terms, number, action)

    def _preference(self, take: SourceTake) -> tuple[bool, ...]:
        """Of two copies the one to keep comes first. A copy may lack the travel, and arrays the rotations."""
        origins = {caption.origin for caption in take.metadata.captions}
        unlisted = (CSV not in origins, not take.metadata.is_listed, not origins)
        stays_put = bool(np.ptp(take.track, axis=0).max() < 0.5)
        return take.id not in self._held, *unlisted, stays_put, take.file.suffix.lower() in ARRAYS

    def _distinct(self, takes: list[SourceTake]) -> tuple[list[SourceTake], list[SourceTake]]:
        """Those of different files, and the copies of them."""
        first = {take.id: take for take in reversed(takes)}
        self._names |= {take.id: take.name for take in first.values()}
        return [take for take in takes if first[take.id] is take], [t for t in takes if first[t.id] is not t]

    def _is_new(self, take: SourceTake, group: Sequence[SourceTake]) -> bool:
        """Partners may move in unison, and are no duplicates for that."""
        alike = [] if take.id in self._held else self._known.like(take.sketches)
        alike = [other for other in alike if all(other != partner.id for partner in group)]
        if gone := [other for other in alike if other in self._log.withdrawn]:
            self._skip(take, Verdict.WITHDRAWN, "It is the same take as one that was withdrawn.", gone[0])
        elif alike:
            name = self._names.get(alike[0], f"{alike[0]} in the corpus")
            lost = any(caption.origin == CSV for caption in take.metadata.captions)
            reason = f"It is the same take as {name}." + " Its captions were not used." * lost
            self._skip(take, Verdict.DUPLICATE, reason, alike[0])
        return not alike

    def _cut(self, group: list[SourceTake]) -> Iterator[Kept]:
        try:
            kept = cut_up(group) if group else []
        except Exception as error:
            if len(group) == 1:
                self._skip(group[0], Verdict.BROKEN, str(as_kinetiq_error(error)))
                return
            names = " and ".join(take.name for take in group)
            self.notes.append(f"{names} could not be kept together. {as_kinetiq_error(error)}")
            for take in group:
                yield from self._cut([take])
            return
        for take in group:
            self._known.add(take.id, take.sketches[0])
        yield from [kept] if kept else []

    def _skip(self, take: SourceTake, verdict: Verdict, reason: str, same_as: str = "") -> None:
        terms = take.metadata.terms
        self.skipped.append(Skipped(take.name, verdict, reason, take.digest, take.number, terms, same_as))
