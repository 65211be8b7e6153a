"""A corpus's audit log: one event a line, each with a hash that covers all the lines before it."""

import hashlib
import json
import uuid
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from kinetiq_blender.errors import KinetiqError

from ..version import kinetiq_version
from .licence import REFUSED, Terms

AUDIT_LOG = "audit.jsonl"
FORMAT_VERSION = 1
RESTORE = "Restore the corpus from a copy, or ingest its files into a new one."

Event = dict[str, Any]


def content_hash(value: Any) -> str:
    """Of what the JSON says, so that line ends and spacing do not count."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def to_lines(rows: Iterable[dict[str, Any]]) -> bytes:
    return "".join(json.dumps(row) + "\n" for row in rows).encode()


def terms_of(event: Event) -> Terms:
    return Terms(event["source"], event["licence"], event["consent"])


class AuditLog:
    """The events, and how things stand after them. Takes go by their ids.

    `takes` holds the event of each take that was ever added, with its present terms, and `added` and `withdrawn` the
    versions in which it came and went. `skipped` holds the latest event of each that was not taken, and
    `refused` the ids of those for which consent was refused and has not been given since.
    """

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.versions: list[Event] = []
        self.takes: dict[str, Event] = {}
        self.skipped: dict[str, Event] = {}
        self.refused: set[str] = set()
        self.added: dict[str, int] = {}
        self.withdrawn: dict[str, int] = {}
        self.withdrawn_files: set[str] = set()
        self.withdrawn_sources: set[str] = set()

    @classmethod
    def begin(cls) -> "AuditLog":
        log = cls()
        log.add("create", format=FORMAT_VERSION, corpus=uuid.uuid4().hex)
        return log

    @classmethod
    def read(cls, path: Path) -> "AuditLog":
        """Raises KinetiqError at the first line that was changed, removed or moved."""
        try:
            lines = path.read_text(encoding="utf-8-sig", errors="replace").split("\n")
        except OSError as error:
            raise KinetiqError(f"{path} cannot be read: {error.strerror}. Check its permissions.") from error
        log = cls()
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    log._replay(json.loads(line), path)
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
                raise KinetiqError(f"{path} was changed at line {number}. {RESTORE}") from error
        if not log.versions or log.has_changes:
            raise KinetiqError(f"{path} was cut short or added to. {RESTORE}")
        return log

    @property
    def corpus_id(self) -> str:
        return str(self.events[0]["corpus"])

    @property
    def version(self) -> int:
        return len(self.versions)

    @property
    def has_changes(self) -> bool:
        return self.events[-1]["event"] != "version"

    @property
    def held(self) -> dict[str, Event]:
        return {take: event for take, event in self.takes.items() if take not in self.withdrawn}

    def unstated_sources(self) -> set[str]:
        """Those held whose licence or consent was never stated."""
        return {event["source"] for event in self.held.values() if not terms_of(event).is_complete}

    def refused_sources(self) -> set[str]:
        """In lower case: those with a refusal, of which nothing is held."""
        refused = {self.skipped[take]["source"].casefold() for take in self.refused}
        return refused - {event["source"].casefold() for event in self.held.values()}

    def add(self, kind: str, **facts: Any) -> None:
        event = json.loads(json.dumps({"event": kind} | facts))
        event["hash"] = content_hash([self.events[-1]["hash"] if self.events else "", event])
        self._apply(event)
        self.events.append(event)

    def close_version(self, index: list[dict[str, Any]]) -> None:
        time = datetime.now(UTC).isoformat(timespec="seconds")
        software = {"kinetiq": kinetiq_version(), "numpy": np.__version__}
        self.add("version", version=self.version + 1, time=time, **software, index=content_hash(index))

    def _replay(self, event: Event, path: Path) -> None:
        if not self.events and event["format"] > FORMAT_VERSION:
            raise KinetiqError(f"{path.parent} was made by a newer Kinetiq. Update Kinetiq to use it.")
        stated = event.pop("hash")
        self.add(event.pop("event"), **event)
        if self.events[-1]["hash"] != stated:
            raise ValueError("another hash")

    def _apply(self, event: Event) -> None:
        match event["event"]:
            case "take":
                self.takes[event["take"]] = event
                self.refused -= {event["take"], f"{event['take'].rpartition('-')[0]}-0"}  # the whole file's id
                self.added.setdefault(event["take"], self.version + 1)
            case "terms":
                self.takes[event["take"]] = self.takes[event["take"]] | vars(terms_of(event))
            case "skip":
                self.skipped[event["take"]] = event
                self.refused |= {event["take"]} if event["why"] == REFUSED else set()
            case "withdraw":
                self.withdrawn = dict.fromkeys(event["takes"], self.version + 1) | self.withdrawn
                self.withdrawn_files.update(event["files"])
                self.withdrawn_sources.update(name.casefold() for name in event["sources"])
            case "version":
                self.versions.append(event)
