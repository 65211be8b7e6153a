"""The rows of a CSV file, however a spreadsheet saved it."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.text import decode

MAX_BYTES = 64 << 20
_DELIMITERS = ",;\t|"
_STATED_DELIMITER = re.compile(r'"?sep=(.)"?[ \t]*\n', re.IGNORECASE)
_START_LETTERS = 8192
# Some sheets have a title above their columns' names.
_MOST_TITLE_ROWS = 20

Cells = list[str]
Rows = list[tuple[int, Cells]]
"""Those that hold something, each with its line."""


def read_table(path: Path, *tests: Callable[[Cells], bool]) -> tuple[Rows, Rows]:
    """The rows above the table, and its own. It starts at a row that passes the first test, or else the next.

    If no row does, the table is empty, and the file's opening rows count as above it.
    """
    text = _text(path)
    stated = _STATED_DELIMITER.match(text)
    openings = {each: _rows(text[:_START_LETTERS], each, False) for each in (stated[1] if stated else _DELIMITERS)}
    for is_first in tests:
        starts = []
        for delimiter, rows in openings.items():
            starts += [(len(cells), -line, delimiter) for line, cells in rows[:_MOST_TITLE_ROWS] if is_first(cells)][:1]
        if starts:
            _, first, delimiter = max(starts, key=lambda start: start[:2])
            rows = _rows(text, delimiter, strict=True)[bool(stated) :]
            return [row for row in rows if row[0] < -first], [row for row in rows if row[0] >= -first]
    return max(openings.values(), key=lambda rows: sum(len(cells) for _, cells in rows)), []


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise KinetiqError(f"It is over {MAX_BYTES >> 20} MB. Split it, or move it if it holds no captions.")
        data = path.read_bytes()
    except OSError as error:
        raise KinetiqError(f"It cannot be read: {error.strerror}. Check the path and its permissions.") from error
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise KinetiqError("It is a workbook. Save it as CSV.")
    return unicodedata.normalize("NFC", decode(data).replace("\ufeff", ""))


def _rows(text: str, delimiter: str, strict: bool) -> Rows:
    # Spaces after a closing quote are no fault, but a quote that never closes would swallow the rows below it.
    text = re.sub(rf'" +(?={re.escape(delimiter)}|$)', '"', text, flags=re.MULTILINE)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    rows, line = [], 1
    try:
        for cells in reader:
            cells = [" ".join(cell.split()) for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            rows += [(line, cells)] if cells else []
            line = reader.line_num + 1
    except csv.Error as error:
        raise KinetiqError(f"Line {line} is damaged ({error}). Check its quotes, or save it again.") from error
    return rows
