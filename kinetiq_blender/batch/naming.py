"""Names for files that every system accepts and tells apart."""

import re
import unicodedata
from collections.abc import Iterable

_FORBIDDEN = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
_DEVICES = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_MOST_BYTES = 200


def file_stem(name: str) -> str:
    """For a name that is free text, such as an action's."""
    stem = _FORBIDDEN.sub("_", name).encode()[:_MOST_BYTES].decode(errors="ignore").strip(" .") or "Motion"
    return f"_{stem}" if _DEVICES.fullmatch(stem) else stem


def distinct_stems(stems: Iterable[str]) -> list[str]:
    """Repeats get a number. Windows and macOS take names that differ only in letter case for the same."""
    taken: dict[str, str] = {}
    for stem in stems:
        candidate, count = stem, 1
        while (key := unicodedata.normalize("NFC", candidate).casefold()) in taken:
            count += 1
            candidate = f"{stem}-{count}"
        taken[key] = candidate
    return list(taken.values())
