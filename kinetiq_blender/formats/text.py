"""The text of motion files, however it was saved."""

import codecs
import re

from ..errors import KinetiqError

_NOT_NUMBERS = ("#IND", "#QNAN", "#SNAN", "#INF", "NAN(")  # how Windows' C library prints them


def decode(data: bytes) -> str:
    """With one kind of line ending."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = data.decode("utf-16", errors="replace")
    else:
        try:
            text = data.decode("utf-8-sig")
        except UnicodeDecodeError:
            text = data.decode("cp1252", errors="replace")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.rstrip("\0\x1a")


def words_of(line: str) -> list[str]:
    """Up to a word that starts with #."""
    return (re.split(r"(?<!\S)#", line, maxsplit=1)[0] if "#" in line else line).split()


def number(word: str) -> float:
    """Exporters that follow a European locale write decimal commas."""
    try:
        return float(word.replace(",", "."))
    except ValueError:
        if any(spelling in word.upper() for spelling in _NOT_NUMBERS):
            return float("nan")
        raise ValueError(f"{word[:40]!r} is not a number") from None


def damaged_line(line: int, cause: object) -> KinetiqError:
    return KinetiqError(f"Line {line} is damaged: {cause}. Repair it, or export again.")
