"""What a studio's CSV files say about its motion files."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import NamedTuple

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.options import AS_FOUND, ReadOptions, parse_unit
from kinetiq_blender.formats.reading import naming, pick_action
from kinetiq_blender.formats.text import number

from ..training.data.corpus import SPLITS
from .licence import Terms
from .tables import Cells, read_table

CSV, NAME = "csv", "name"
SUFFIXES = (".csv", ".tsv")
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


class Caption(NamedTuple):
    """`origin` is CSV, NAME or KINEMATICS."""

    text: str
    origin: str
    start_s: float = 0.0
    end_s: float = math.inf


@dataclass(frozen=True)
class FileMetadata:
    """What is said of a file, or of one animation in it. `partners` are files. `is_listed` if a row names it."""

    terms: Terms = field(default_factory=Terms)
    options: ReadOptions = AS_FOUND
    captions: tuple[Caption, ...] = ()
    partners: tuple[Path, ...] = ()
    split: str = ""
    is_listed: bool = False

    def over(self, other: "FileMetadata") -> "FileMetadata":
        given = {each.name: value for each in fields(ReadOptions) if (value := getattr(self.options, each.name))}
        return FileMetadata(
            self.terms.over(other.terms),
            replace(other.options, **given),
            tuple(dict.fromkeys(other.captions + self.captions)),
            other.partners + self.partners,
            self.split or other.split,
            self.is_listed or other.is_listed,
        )


class _Row(NamedTuple):
    """`depth` is that of the file or folder that it names: the deeper row has the last word."""

    place: str
    depth: int
    action: str
    metadata: FileMetadata


class Manifest:
    """`notes` say what was not used. `defaults` hold where no row says otherwise."""

    def __init__(self, folder: Path, files: Sequence[Path], defaults: FileMetadata) -> None:
        self.notes: list[str] = []
        self._folder, self._defaults = folder, defaults
        self._rows: dict[Path, list[_Row]] = defaultdict(list)
        self._below: dict[tuple[str, ...], dict[Path, list[Path]]] = defaultdict(dict)
        for file in files:
            parts = file.relative_to(folder).parts
            names = [parts, (*parts[:-1], file.stem), *(parts[:depth] for depth in range(1, len(parts)))]
            for name in names:
                named = folder.joinpath(*name) if len(name) < len(parts) else file.with_suffix("")
                for start in range(len(name)):
                    self._below[_key(name[start:])].setdefault(named, []).append(file)

    def read(self, path: Path) -> bool:
        """Take in a CSV file. False if it names no files, and so is about something else."""
        with naming(path):
            rows = read_table(path, lambda cells: "file" in _columns(cells) or self._is_caption_row(path, cells))
        if not rows:
            return False
        columns = _columns(header := rows[0][1])
        if "file" in columns:
            rows = rows[1:]
            if unknown := [name for name, column in zip(header, columns, strict=True) if name and not column]:
                self.notes.append(f"{path}: Left out the columns {', '.join(unknown)}. Known: {', '.join(COLUMNS)}.")
        else:
            columns = ["file", "caption"]
        for line, cells in rows:
            with naming(place := f"{path}, line {line}"):
                self._add(path, place, _by_column(columns, cells))
        return True

    def about_file(self, file: Path) -> FileMetadata:
        return self._merged(row for row in self._rows[file] if not row.action)

    def about_actions(self, file: Path, actions: Sequence[str]) -> list[FileMetadata]:
        """One for each, or one in all for a file whose motion has no name."""
        chosen: list[list[_Row]] = [[] for _ in actions or [""]]
        for row in self._rows[file]:
            try:
                for rows in [chosen[pick_action(list(actions), row.action)[0]]] if row.action and actions else chosen:
                    rows.append(row)
            except KinetiqError as error:
                self.notes.append(f"{row.place} was not used for {file.name}. {error}")
        return [self._merged(rows) for rows in chosen]

    def _merged(self, rows: Iterable[_Row]) -> FileMetadata:
        """Any refusal stands, whatever another row says."""
        merged = self._defaults
        for row in sorted(rows, key=lambda row: (row.metadata.terms.is_refused, row.depth, bool(row.action))):
            merged = row.metadata.over(merged)
        return merged

    def _add(self, path: Path, place: str, cells: dict[str, list[str]]) -> None:
        one = defaultdict(str, {column: values[0] for column, values in cells.items()})
        if not one["file"]:
            raise KinetiqError("It names no file. Name one on each row, also where cells were merged.")
        if (split := one["split"].lower()) not in ("", *SPLITS):
            raise KinetiqError(f"The split is '{one['split']}'. Choose one of: {', '.join(SPLITS)}.")
        start, end = _seconds(one["start"], 0.0), _seconds(one["end"], math.inf)
        if end <= start:
            raise KinetiqError(f"It ends at {end:g} s, and starts at {start:g} s. Make it end after it starts.")
        unit, fps = parse_unit(one["unit"].replace(",", ".")) if one["unit"] else None, _rate(one["fps"])
        metadata = FileMetadata(
            Terms.typed(one["source"], one["licence"], one["consent"]),
            ReadOptions(None, unit, one["up"] or None, fps, one["asf"] or None),
            tuple(Caption(text, CSV, start, end) for text in cells.get("caption", ())),
            tuple(self._named(path, place, one["partner"])[1]) if one["partner"] else (),
            split,
            is_listed=True,
        )
        depth, files = self._named(path, place, one["file"])
        for file in files:
            self._rows[file].append(_Row(place, depth, one["action"], metadata))

    def _named(self, path: Path, place: str, name: str) -> tuple[int, list[Path]]:
        found = self._find(path, name)
        if len(found) > 1:
            places = ", ".join(each.relative_to(self._folder).as_posix() for each in list(found)[:3])
            raise KinetiqError(f"'{name}' could be any of {places}. Give its folder too.")
        if not found:
            self.notes.append(f"{place}: There is no motion file called '{name}'.")
        return next(((len(named.parts), files) for named, files in found.items()), (0, []))

    def _find(self, path: Path, name: str) -> dict[Path, list[Path]]:
        """The files that a name may stand for, by their folder or stem. A path from another machine fits by its end."""
        parts = [part for part in re.split(r"[\\/]", name) if part not in ("", ".", "..")]
        for start in range(len(parts)):
            if found := self._below.get(key := _key(parts[start:])):
                for base in (path.parent, self._folder):
                    if near := {at: each for at, each in found.items() if at.parents[len(key) - 1] == base}:
                        return near
                return found
        return {}

    def _is_caption_row(self, path: Path, cells: Cells) -> bool:
        return len(cells) > 1 and bool(self._find(path, cells[0]))


def _key(parts: Iterable[str]) -> tuple[str, ...]:
    """Spreadsheets drop a number's leading zeros, and macOS takes accents apart."""
    folded = (" ".join(unicodedata.normalize("NFC", part).casefold().split()) for part in parts)
    return tuple(part.lstrip("0") if part.isdecimal() else part for part in folded)


def _columns(header: Cells) -> list[str]:
    """What each column holds, or nothing if that is not known. There may be several captions."""
    names = [re.sub(r"\(.*\)|[\W_]", "", cell.casefold()) for cell in header]
    columns = ["caption" if _CAPTION.fullmatch(name) else "" for name in names]
    for column, others in COLUMNS.items():
        if spelt := next((name for name in (column, *others) if name in names), None):
            columns[names.index(spelt)] = column
    return columns


def _by_column(columns: list[str], cells: Cells) -> dict[str, list[str]]:
    if len(cells) > len(columns):
        if columns[-1] != "caption":
            raise KinetiqError("It has more cells than there are columns. Put quotes around text that holds commas.")
        cells = [*cells[: len(columns) - 1], ", ".join(filter(None, cells[len(columns) - 1 :]))]
    found = defaultdict[str, list[str]](list)
    for column, cell in zip(columns, cells, strict=False):
        found[column] += [cell] if cell else []
    return {column: values for column, values in found.items() if values}


def _seconds(text: str, otherwise: float) -> float:
    """From seconds, or from minutes or hours and the rest after colons."""
    if not text:
        return otherwise
    if not re.fullmatch(r"(\d+:){0,2}(\d+[.,]?\d*|[.,]\d+) ?s?", text):
        raise KinetiqError(f"'{text}' is no time. Give seconds, as 12.5, or minutes and seconds, as 1:05.")
    return sum(number(part) * 60**power for power, part in enumerate(reversed(text.rstrip(" s").split(":"))))


def _rate(text: str) -> float | None:
    try:
        return number(text.lower().removesuffix("fps").strip()) if text else None
    except ValueError:
        raise KinetiqError(f"The frame rate is '{text}'. Give a number.") from None
