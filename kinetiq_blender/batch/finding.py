"""The motion files in a folder."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..errors import KinetiqError
from ..formats.companions import companions
from ..formats.registry import READERS
from ..formats.sniffing import ARRAYS
from .report import REPORT_NAME

_BY_FOLDER = (*ARRAYS, ".amc")


class Companions:
    """The other files that a file needs. For some formats that depends on the folder alone, which may be huge."""

    def __init__(self) -> None:
        self._known: dict[Path, list[Path]] = {}

    def __call__(self, path: Path) -> list[Path]:
        like = path.with_name(f"*{path.suffix}") if path.suffix.lower() in _BY_FOLDER else path
        if like not in self._known:
            self._known[like] = companions(like)
        return self._known[like]


def find_motion_files(folder: Path, is_wanted: Callable[[Path], bool]) -> tuple[list[Path], list[Path]]:
    """The motion files at any depth, in a fixed order, and the other files that none of them needs."""
    files, needed_by = list(_files(folder, is_wanted)), Companions()
    needed = {each for file in files if file.suffix.lower() in READERS for each in needed_by(file)}
    files = [file for file in files if file not in needed]
    return (
        [file for file in files if file.suffix.lower() in READERS],
        [file for file in files if file.suffix.lower() not in READERS],
    )


def left_out(others: Iterable[Path]) -> tuple[str, ...]:
    """A note on files that are not motion, if there are any."""
    counts = Counter(file.suffix.lower() or "with no extension" for file in others)
    kinds = ", ".join(f"{count} {kind}" for kind, count in counts.most_common())
    return (f"Left out files that are not motion: {kinds}.",) if counts else ()


def no_motion_error(folder: Path) -> KinetiqError:
    return KinetiqError(f"{folder} holds no motion files. Kinetiq reads: {', '.join(READERS)}.")


def _files(folder: Path, is_wanted: Callable[[Path], bool]) -> Iterator[Path]:
    """At any depth, in a fixed order, and without hidden ones such as the "._" twins that macOS makes.

    Linked folders are read too, but none twice, since links can run in a circle.
    """

    def refuse(error: OSError) -> None:
        raise KinetiqError(f"{error.filename}: It cannot be read: {error.strerror}. Check its permissions.")

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:], files = (
            sorted(name for name in names if not name.startswith(".") and is_wanted(Path(parent, name)))
            for names in (folders, files)
        )
        yield from (Path(parent, name) for name in files if not name.endswith(REPORT_NAME))
