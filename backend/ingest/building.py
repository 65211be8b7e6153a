"""Adding a folder's takes to a corpus."""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from kinetiq_blender.errors import KinetiqError

from ..generator.skeleton import FPS
from ..training.data.corpus import packed
from .audit_log import Event, terms_of
from .licence import UNSTATED, Terms
from .load import ID_DIGITS, SourceTake, take_id
from .manifest import CSV, Caption, FileMetadata
from .pieces import Piece, captions_of, entry_of
from .scan import Kept, Scan, Skipped, Verdict
from .store import Corpus, Row, changing, motion_file
from .withdraw import remove_refused

# Of every 20 takes one is held back for validation, and one for tests.
_SPLITS = ("val", "test", *["train"] * 18)
LEAST_TO_TRAIN_ON = 20
_MOST_LISTED = 5
_SKIP_FACTS = ("take", "file", "source", "why", "same_as")


@dataclass(frozen=True)
class Accepted:
    """`verdict` is "added", "updated" or "unchanged"."""

    name: str
    verdict: str
    rows: list[Row]
    notes: tuple[str, ...]


@dataclass
class Outcome:
    corpus: Corpus
    accepted: list[Accepted] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    removed: list[Event] = field(default_factory=list)


def ingest(
    folder: Path,
    output: Path,
    sheets: Sequence[Path],
    defaults: FileMetadata,
    progress: Callable[[float], None] = lambda _: None,
) -> Outcome:
    """Make a corpus, or its next version. `defaults` hold for what no CSV file speaks of."""
    if defaults.terms.is_refused:
        raise KinetiqError("Motion for which consent was refused cannot be ingested. Leave it out.")
    with changing(output) as corpus:
        scan, builder = Scan(folder, sheets, defaults, corpus.log), _Builder(corpus)
        outcome = Outcome(corpus, skipped=scan.skipped, notes=scan.notes)
        for group in scan.groups(progress):
            outcome.accepted += builder.accept(group)
        all_broken = all(each.verdict is Verdict.BROKEN for each in scan.skipped)
        if not outcome.accepted and (all_broken or not corpus.log.version):
            raise _nothing_usable(folder, scan.skipped)
        corpus.rows = [row for rows in builder.rows.values() for row in rows]
        builder.account_for(scan.skipped)
        outcome.removed = remove_refused(corpus, scan.skipped)
    return outcome


def _nothing_usable(folder: Path, skipped: Sequence[Skipped]) -> KinetiqError:
    more = [f"and {len(skipped) - _MOST_LISTED} more"] * (len(skipped) > _MOST_LISTED)
    return KinetiqError("\n".join((f"Nothing in {folder} can be used.", *map(str, skipped[:_MOST_LISTED]), *more)))


class _Builder:
    """`rows` are the index's, by take."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus, self._log = corpus, corpus.log
        self.rows: dict[str, list[Row]] = {}
        self._taught: Counter[str] = Counter()
        for row in corpus.rows:
            self.rows.setdefault(row["take"], []).append(row)
        for rows in self.rows.values():
            self._count(rows)

    def accept(self, group: Kept) -> list[Accepted]:
        before = {take.id: self.rows.get(take.id, []) for take, _ in group}
        if stays := self._stays(group):
            for take, _ in group:
                self._restate(take)
        else:
            split = self._split(group)
            for take, pieces in group:
                self._store(take, self._with_earlier_captions(take, pieces), split)
        accepted = []
        for take, _ in group:
            rows = self.rows[take.id]
            verdict = "unchanged" if rows == before[take.id] else "updated" if before[take.id] else "added"
            notes = () if stays else take.assumptions + take.notes
            if (was := (before[take.id] or rows)[0]["source"]) not in (rows[0]["source"], take.digest[:ID_DIGITS]):
                notes += (f"Its source was {was}.",)
            accepted.append(Accepted(take.name, verdict, rows, notes))
        return accepted

    def account_for(self, skipped: Sequence[Skipped]) -> None:
        """Put in the audit log what it does not know yet."""
        known = {tuple(map(event.get, _SKIP_FACTS)) for event in self._log.events if event["event"] == "skip"}
        for each in (each for each in skipped if each.digest):
            take = take_id(each.digest, each.number)
            source = each.terms.source or self._log.skipped.get(take, {}).get("source") or each.digest[:ID_DIGITS]
            if (facts := (take, each.digest, source, each.verdict, each.same_as)) not in known:
                self._log.add("skip", **dict(zip(_SKIP_FACTS, facts, strict=True)))
                known.add(facts)

    def _stays(self, group: Kept) -> bool:
        """What is held stays as it is unless more is said of it, and never loses a partner that is absent this time."""
        takes = [take for take, _ in group]
        if any(take.id not in self.rows for take in takes):
            return False
        if not all(self._corpus.holds(self._log.takes[take.id]["motion"]) for take in takes):
            return False
        held = {partner.rpartition("-")[0] for take in takes for partner in self.rows[take.id][0]["partners"]}
        found = {take.id for take in takes} if len(takes) > 1 else set()
        return bool(held - found) or (held == found and not any(take.metadata.is_listed for take in takes))

    def _restate(self, take: SourceTake) -> None:
        if (terms := self._terms(take)) != terms_of(self._log.takes[take.id]):
            self._log.add("terms", take=take.id, **vars(terms))
            self.rows[take.id] = [row | vars(terms) for row in self.rows[take.id]]

    def _store(self, take: SourceTake, pieces: list[Piece], split: str) -> None:
        motion, terms = self._corpus.stage(packed({piece.id: piece.clip for piece in pieces})), self._terms(take)
        rows = [_row(take, piece, motion_file(motion), split) | vars(terms) for piece in pieces]
        if rows != self.rows.get(take.id):
            origins = sorted({caption.origin for piece in pieces for caption in piece.captions})
            steps = [*take.steps, {"step": "caption", "from": origins}, {"step": "split", "into": split}]
            facts = {"steps": steps, "motion": motion, "sketch": take.sketches[0].tolist()}
            self._log.add("take", take=take.id, file=take.digest, **vars(terms), **facts)
            self.rows[take.id] = rows
            self._count(rows)

    def _terms(self, take: SourceTake) -> Terms:
        earlier = self._log.takes.get(take.id)
        return take.metadata.terms.over(
            terms_of(earlier) if earlier else Terms(take.digest[:ID_DIGITS], UNSTATED, UNSTATED)
        )

    def _with_earlier_captions(self, take: SourceTake, pieces: list[Piece]) -> list[Piece]:
        """A take that is made again, with no caption from a CSV this time, keeps those that it had from one."""
        written = [
            Caption(each["text"], CSV, row["start"] / FPS, (row["start"] + row["frames"]) / FPS)
            for row in self.rows.get(take.id, ())
            for each in row["captions"]
            if each["origin"] == CSV
        ]
        if not written or any(caption.origin == CSV for caption in take.metadata.captions):
            return pieces
        return [replace(piece, captions=captions_of(piece.clip, piece.start, written)) for piece in pieces]

    def _split(self, group: Kept) -> str:
        """Nothing is held back from a small corpus, nor anything with a caption that the model would then not learn."""
        takes = [take for take, _ in group]
        chosen = [take.metadata.split for take in takes]
        chosen += [self.rows[take.id][0]["split"] for take in takes if take.id in self.rows]
        if any(chosen):
            return next(filter(None, chosen))
        texts = {caption.text for take in takes for caption in take.metadata.captions}
        if self._taught[""] < LEAST_TO_TRAIN_ON or not all(self._taught[text] for text in texts):
            return "train"
        lot = hashlib.sha256(min(take.id for take in takes).encode()).digest()
        return _SPLITS[int.from_bytes(lot) % len(_SPLITS)]

    def _count(self, rows: list[Row]) -> None:
        """How many training takes have each caption. All have the empty one."""
        if rows[0]["split"] == "train":
            self._taught.update({"", *(caption["text"] for row in rows for caption in row["captions"])})


def _row(take: SourceTake, piece: Piece, file: str, split: str) -> Row:
    return {
        "id": piece.id,
        "take": take.id,
        "file": file,
        "start": piece.start,
        "frames": piece.clip.frames,
        "description": entry_of(take, piece).description,
        "captions": [
            {"text": text, "origin": origin, "start_s": round(start, 2), "end_s": round(end, 2)}
            for text, origin, start, end in piece.captions
        ],
        "partners": list(piece.partners),
        "split": split,
        "flags": list(take.flags),
    }
