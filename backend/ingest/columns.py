"""What each column of a sheet holds. One that is not understood may hold a refusal, so none is passed over."""

import re
from collections import defaultdict
from difflib import get_close_matches

from kinetiq_blender.errors import KinetiqError

from .tables import Cells

IGNORED = "#"
# Each column, with the other names that people give it, the plainest first.
COLUMNS = {
    "file": ("filename", "path", "filepath", "clip", "name", "motion", "id"),
    "action": ("animation",),
    "caption": ("captions", "description", "text", "prompt", "label"),
    "start": ("starts",),
    "end": ("ends",),
    "source": (),
    "licence": ("license",),
    "consent": (),
    "partner": (),
    "split": (),
    "fps": (),
    "unit": (),
    "up": (),
    "asf": (),
}
_CAPTION = re.compile(rf"({'|'.join(('caption', *COLUMNS['caption']))})\d*")
# Other words in brackets could change what a column means, as in "Start (frames)" or "Consent (withdrawn)".
_REMARK = re.compile(r"\((s|secs?|seconds|m+:ss|y(es)?/no?|optional|required)\)")
_LIKELY = {"take": "file", "performer": "source", "actor": "source", "subject": "source"}


def columns_of(header: Cells) -> list[str]:
    """What each column holds, or IGNORED, or nothing if that is not known. There may be several captions."""
    names = [_plain(cell) for cell in header]
    names = [
        IGNORED if cell[:1] == IGNORED and name not in COLUMNS else name
        for cell, name in zip(header, names, strict=True)
    ]
    columns = ["caption" if _CAPTION.fullmatch(name) else IGNORED if name == IGNORED else "" for name in names]
    for column, others in COLUMNS.items():
        if spelt := next((name for name in (column, *others) if name in names), None):
            columns[names.index(spelt)] = column
    return columns


def check_header(header: Cells) -> None:
    columns = columns_of(header)
    unknown = []
    for name in (name for name, column in zip(header, columns, strict=True) if name and not column):
        likely = _LIKELY.get(_plain(name)) or next(iter(get_close_matches(_plain(name), COLUMNS)), "")
        hint = "" if not likely else f" (a second '{likely}'?)" if likely in columns else f" ('{likely}'?)"
        unknown.append(f"'{name}'{hint}")
    if unknown:
        raise KinetiqError(
            f"Columns that are not understood: {', '.join(unknown)}. Rename each to one of {', '.join(COLUMNS)}, or "
            f"start its name with {IGNORED} to leave it out."
        )
    if "file" not in columns:
        raise KinetiqError("No column is called file. Give that name to the one with the motion files.")


def by_column(columns: list[str], cells: Cells) -> dict[str, list[str]]:
    if len(cells) > len(columns):
        raise KinetiqError(
            f"It has more cells than there are columns ({', '.join(columns)}). Name each column in the first row, and "
            "put quotes around text that holds commas."
        )
    found = defaultdict[str, list[str]](list)
    for number, (column, cell) in enumerate(zip(columns, cells, strict=False), 1):
        if cell and not column:
            raise KinetiqError(f"Column {number} holds '{cell}', and has no name. Name it, or call it {IGNORED}.")
        found[column] += [cell] if cell else []
    return {column: values for column, values in found.items() if values}


def _plain(name: str) -> str:
    text = _REMARK.sub("", name.casefold())
    return re.sub(r"[\W_]", "", text if re.match(r"\W*(start|end|consent)", text) else re.sub(r"\(.*\)", "", text))
