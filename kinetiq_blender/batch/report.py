"""What became of each job, as a table for a spreadsheet."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import astuple, dataclass, fields
from enum import StrEnum

REPORT_NAME = "kinetiq-report.csv"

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


def to_csv(rows: Iterable[Row]) -> bytes:
    """With the byte order mark by which Excel knows UTF-8."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(field.name for field in fields(Row))
    writer.writerows(map(_cell, astuple(row)) for row in rows)
    return text.getvalue().encode("utf-8-sig", errors="backslashreplace")


def _cell(value: object) -> object:
    if isinstance(value, str) and _NOT_TAKEN_FOR_TEXT.fullmatch(value):
        return f"'{value}"
    return round(value, 3) if isinstance(value, float) else value


def summary(rows: Iterable[Row]) -> str:
    """Such as "3 done, 1 failed"."""
    counts = Counter(row.status for row in rows)
    return ", ".join(f"{counts[status]} {status}" for status in Status if counts[status])
