"""Which files a command reads, and where the result of each goes."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from kinetiq_blender.batch.ledger import Ledger
from kinetiq_blender.batch.naming import distinct_stems
from kinetiq_blender.batch.report import REPORT_NAME
from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.companions import companions
from kinetiq_blender.formats.exporting import SUFFIXES
from kinetiq_blender.formats.registry import READERS
from kinetiq_blender.formats.sniffing import ARRAYS

DEFAULT_FORMAT = "glb"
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


class Plan(NamedTuple):
    """`folder` is that of a batch, and None for a single file."""

    sources: list[Path]
    outputs: list[Path]
    folder: Path | None = None
    notes: tuple[str, ...] = ()


def plan(inputs: list[Path], output: str, chosen_format: str | None, characters: Collection[Path] = ()) -> Plan:
    path, is_batch = Path(output), len(inputs) > 1 or os.path.isdir(inputs[0])  # noqa: PTH112 (it never raises)
    is_folder = os.path.isdir(path) or output.endswith(("/", "\\"))  # noqa: PTH112
    names_file = not is_folder and (path.suffix.lower() in SUFFIXES or os.path.isfile(path))  # noqa: PTH113
    if names_file and is_batch:
        raise KinetiqError(f"Several inputs cannot go into the one file {path}. Give a folder, and --format.")
    if names_file and chosen_format and path.suffix.lower() != f".{chosen_format}":
        raise KinetiqError(f"--format {chosen_format} does not match {path}. Leave it out, or give a folder.")
    suffix = f".{chosen_format or DEFAULT_FORMAT}"
    if not is_batch:
        is_file = not is_folder and (names_file or not chosen_format)
        return Plan(inputs, [path if is_file else path / f"{inputs[0].stem}{suffix}"])
    earlier = [each for each in Ledger(path).outputs() if each.suffix == suffix]
    places, notes = _places(inputs, {_real(each) for each in (path, *characters, *earlier)})
    return Plan(list(places), [path / f"{name}{suffix}" for name in _names(places)], path, notes)


def _places(inputs: list[Path], not_inputs: Collection[str]) -> tuple[dict[Path, Path], tuple[str, ...]]:
    """Each file, with the folder below the output that it goes in; and a note on those left out."""
    places: dict[str, tuple[Path, Path]] = {}
    others: Counter[str] = Counter()
    for given in inputs:
        if not os.path.isdir(given):  # noqa: PTH112
            places.setdefault(_real(given), (given, Path()))
            continue
        files, needed_by = list(_files(given, lambda each: _real(each) not in not_inputs)), Companions()
        needed = {each for file in files if file.suffix.lower() in READERS for each in needed_by(file)}
        for file in (each for each in files if each not in needed):
            if file.suffix.lower() in READERS:
                places.setdefault(_real(file), (file, file.parent.relative_to(given)))
            else:
                others[file.suffix.lower() or "with no extension"] += 1
    if not places:
        raise KinetiqError(f"{inputs[0]} holds no motion files. Kinetiq reads: {', '.join(READERS)}.")
    kinds = ", ".join(f"{count} {kind}" for kind, count in others.most_common())
    return dict(places.values()), (f"Left out files that are not motion: {kinds}.",) if others else ()


def _real(path: Path) -> str:
    return os.path.realpath(path)


def _files(folder: Path, is_wanted: Callable[[Path], bool]) -> Iterator[Path]:
    """At any depth, in a fixed order, and without hidden ones such as the "._" twins that macOS makes.

    Linked folders are read too, but none twice, since links can run in a circle.
    """

    def refuse(error: OSError) -> None:
        raise KinetiqError(f"{error.filename}: It cannot be read: {error.strerror}. Check its permissions.")

    seen = set()
    for parent, folders, files in os.walk(folder, onerror=refuse, followlinks=True):
        if (real := _real(Path(parent))) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:], files = (
            sorted(name for name in names if not name.startswith(".") and is_wanted(Path(parent, name)))
            for names in (folders, files)
        )
        yield from (Path(parent, name) for name in files if name != REPORT_NAME)


def _names(places: dict[Path, Path]) -> list[str]:
    """Generators give every take one name, in a folder of its own; and one take may be there in two formats."""
    names = {source: (folder / source.stem).as_posix() for source, folder in places.items()}
    twins: dict[str, list[Path]] = {}
    for source, name in names.items():
        twins.setdefault(name.casefold(), []).append(source)
    for source, folder in places.items():
        same = twins[names[source].casefold()]
        before = f"{source.absolute().parent.name}-" if any(each.parent != source.parent for each in same) else ""
        beside = [each for each in same if each.parent == source.parent and each.suffix != source.suffix]
        names[source] = (folder / f"{before}{source.stem}{source.suffix.replace('.', '-') * bool(beside)}").as_posix()
    return distinct_stems(names.values())
