"""What became of each job, as a table for a spreadsheet."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import astuple, dataclass, fields
from enum import StrEnum
from pathlib import Path

from ..errors import KinetiqError
from ..formats.files import check_writable

REPORT_NAME = "kinetiq-report.csv"
NOT_REPLACED = "Not replaced"
_MOST_HEADER_BYTES = 1000

# A spreadsheet would run the first kind as a formula, and turn the others into a number, a date or a truth value.
_NOT_TAKEN_FOR_TEXT = re.compile(r"\s*[=+\-@].*|[\t\r'].*|[\s.,$(]*\d[\d\s.,:/%e+\-)]*|true|false", re.DOTALL | re.I)


class Status(StrEnum):
    DONE = "done"
    SKIPPED = "skipped"
    FAILED = "failed"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class Row:
    """`artefacts` are those that still show after refinement. `message` is why it failed, or else its notes."""

    input: str
    output: str
    status: Status
    frames: int | None = None
    fps: float | None = None
    detected: str = ""
    artefacts: str = ""
    message: str = ""

    @property
    def is_kept(self) -> bool:
        """Whether it was skipped because its output is someone else's file."""
        return self.status is Status.SKIPPED and self.message.startswith(NOT_REPLACED)


def to_csv(rows: Iterable[Row]) -> bytes:
    """With the byte order mark by which Excel knows UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(field.name for field in fields(Row))
    writer.writerows(map(_cell, astuple(row)) for row in rows)
    return text.getvalue().encode("utf-8-sig", errors="backslashreplace")


def check_report(path: Path, force: bool) -> None:
    """Raise if writing a report here would fail, or replace something else, such as a report with notes added."""
    check_writable(path)
    with suppress(OSError), path.open("rb") as stream:
        first = stream.readline(_MOST_HEADER_BYTES).removeprefix(codecs.BOM_UTF8)
        if not force and first and re.findall(rb"\w+", first) != [field.name.encode() for field in fields(Row)]:
            raise KinetiqError(f"The report would replace {path}, which is not a plain report. Move or rename it.")


def _cell(value: object) -> object:
    if isinstance(value, str) and _NOT_TAKEN_FOR_TEXT.fullmatch(value):
        return f"'{value}"
    return round(value, 3) if isinstance(value, float) else value


def summary(rows: Sequence[Row]) -> str:
    """Such as "3 done, 1 failed"."""
    counts, kept = Counter(row.status for row in rows), sum(row.is_kept for row in rows)
    text = ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
    return f"{text} ({kept} {NOT_REPLACED.lower()})" if kept else text
