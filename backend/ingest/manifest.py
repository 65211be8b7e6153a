"""What a studio's CSV files say about its motion files."""

import math
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.formats.options import AS_FOUND, ReadOptions, parse_unit
from kinetiq_blender.formats.reading import naming, pick_action
from kinetiq_blender.formats.text import number

from ..training.data.corpus import SPLITS
from .columns import IGNORED, by_column, check_header, columns_of
from .licence import Terms, reads_as_refusal
from .tables import Rows, read_table

CSV, NAME = "csv", "name"
SUFFIXES = (".csv", ".tsv")


class Caption(NamedTuple):
    """`origin` is CSV, NAME or KINEMATICS."""

    text: str
    origin: str
    start_s: float = 0.0
    end_s: float = math.inf


@dataclass(frozen=True)
class FileMetadata:
    """What is said of a file, or of one animation in it. `partners` are files.

    `is_listed` if a row names it, and `lists_consent` if its consent is from a row, and not just a default.
    """

    terms: Terms = field(default_factory=Terms)
    options: ReadOptions = AS_FOUND
    captions: tuple[Caption, ...] = ()
    partners: tuple[Path, ...] = ()
    split: str = ""
    is_listed: bool = False
    lists_consent: bool = False

    def over(self, other: "FileMetadata") -> "FileMetadata":
        given = {each.name: value for each in fields(ReadOptions) if (value := getattr(self.options, each.name))}
        return FileMetadata(
            self.terms.over(other.terms),
            replace(other.options, **given),
            tuple(dict.fromkeys(other.captions + self.captions)),
            other.partners + self.partners,
            self.split or other.split,
            self.is_listed or other.is_listed,
            self.lists_consent or other.lists_consent,
        )


class _Row(NamedTuple):
    """`depth` is that of the file or folder that it names: the deeper row has the last word.

    Of the `folders` in its path, the last `fit` are the file's.
    """

    place: str
    depth: int
    action: str
    metadata: FileMetadata
    folders: int
    fit: int


class Manifest:
    """`notes` say what was not used. `defaults` hold where no row says otherwise."""

    def __init__(self, folder: Path, files: Sequence[Path], defaults: FileMetadata) -> None:
        self.notes: list[str] = []
        self._folder, self._files, self._defaults = folder, files, defaults
        self._rows: dict[Path, list[_Row]] = defaultdict(list)
        self._refused_sources: dict[str, str] = {}
        self._unmatched_refusals: list[str] = []
        self._below: dict[tuple[str, ...], dict[Path, list[Path]]] = defaultdict(dict)
        for file in files:
            parts = file.relative_to(folder).parts
            names = [parts, (*parts[:-1], file.stem), *(parts[:depth] for depth in range(1, len(parts)))]
            for name in names:
                named = folder.joinpath(*name) if len(name) < len(parts) else file.with_suffix("")
                for start in range(len(name)):
                    self._below[_key(name[start:])].setdefault(named, []).append(file)

    def read(self, path: Path) -> bool:
        """Take in a CSV file. False if it is about something else, such as markers. Raises if that is in doubt."""
        with naming(path):
            above, rows = read_table(
                path,
                lambda cells: "file" in columns_of(cells),
                lambda cells: len(cells) > 1 and bool(self._find(path, cells[0])),
            )
        columns = columns_of(rows[0][1]) if rows else []
        if "file" in columns:
            header, *rows = rows
            at = columns.index("file")
            is_sheet = all(columns) or any(self._find(path, cells[at]) for _, cells in rows if len(cells) > at)
            if not (is_sheet or self._may_be_sheet(path, [header, *rows])):
                return False
        elif rows or self._may_be_sheet(path, above):
            # Only a plain list of files and captions can do without a header.
            header, columns = next((row for row in above if len(row[1]) > 1), (0, ["file"])), ["file", "caption"]
        else:
            return False
        with naming(f"{path}, line {header[0]}"):
            check_header(header[1])
        for line, cells in above:
            if any(map(reads_as_refusal, cells)) or (len(cells) > 1 and re.search("consent", cells[0], re.I)):
                raise KinetiqError(f"{path}, line {line}: It speaks of consent, above the table. Say that in a column.")
        for line, cells in rows:
            with naming(place := f"{path}, line {line}"):
                self._add(path, place, by_column(columns, cells))
        return True

    def check_refusals(self, earlier_sources: Collection[str] = ()) -> None:
        """Once all is read, raise if a refusal may be meant for a file that no row gives consent for."""
        refused = dict.fromkeys(earlier_sources, "The corpus's audit log") | self._refused_sources
        stems = {_key([file.stem]): file for file in self._files if self.about_file(file).terms.is_refused}
        for file in self._files:
            rows, terms = self._rows_of(file), self.about_file(file).terms
            if self._unmatched_refusals and all(row.depth < len(file.parts) for row in rows) and not terms.is_refused:
                raise KinetiqError(
                    f"{self._unmatched_refusals[0]} Correct the name, or delete the row if the file is gone."
                )
            if any(row.metadata.lists_consent for row in rows):
                continue
            remedy = f"and no row gives the consent for {file}. Add it to the sheet."
            is_vouched_for = terms.consent and not any(row.metadata.terms.source for row in rows)
            if not is_vouched_for and (place := refused.get(terms.source.casefold())):
                raise KinetiqError(f"{place} says that {terms.source} refused, {remedy}")
            if (twin := stems.get(_key([file.stem]))) and twin.suffix.lower() != file.suffix.lower():
                raise KinetiqError(f"{twin} is refused and may be the same take, {remedy}")

    def about_file(self, file: Path) -> FileMetadata:
        return self._merged(row for row in self._rows_of(file) if not row.action)

    def about_actions(self, file: Path, actions: Sequence[str]) -> list[FileMetadata]:
        """One for each, or one in all for a file whose motion has no name."""
        chosen: list[list[_Row]] = [[] for _ in actions or [""]]
        for row in self._rows_of(file):
            try:
                for rows in [chosen[pick_action(list(actions), row.action)[0]]] if row.action and actions else chosen:
                    rows.append(row)
            except KinetiqError as error:
                if row.metadata.terms.is_refused:
                    raise KinetiqError(f"{row.place} refuses an animation of {file}. {error}") from error
                self.notes.append(f"{row.place} was not used for {file.name}. {error}")
        return [self._merged(rows) for rows in chosen]

    def _rows_of(self, file: Path) -> list[_Row]:
        """A path that fits only by its end is about another file, if one fits better: ben/wave beside anna/wave."""
        rows = self._rows[file]
        best = {row.depth: row.fit for row in sorted(rows, key=lambda row: row.fit)}
        return [row for row in rows if row.fit in (row.folders, best[row.depth])]

    def _merged(self, rows: Iterable[_Row]) -> FileMetadata:
        """Any refusal stands, whatever another row says."""
        merged = self._defaults
        for row in sorted(rows, key=lambda row: (row.metadata.terms.is_refused, row.depth, bool(row.action))):
            merged = row.metadata.over(merged)
        return merged

    def _may_be_sheet(self, path: Path, rows: Rows) -> bool:
        """It speaks of consent, or most of its rows name a motion file."""
        words = [[cell for cell in cells if not re.fullmatch(r"[-+\d.,e]*", cell)] for _, cells in rows]
        if any(reads_as_refusal(cell) or "consent" in cell.casefold() for cells in words for cell in cells):
            return True
        return 2 * sum(any(self._find(path, cell) for cell in cells) for cells in words) >= max(len(rows), 1)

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
            lists_consent=bool(one["consent"]),
        )
        terms = metadata.terms
        others = (cell for column in ("caption", "source", "licence", IGNORED) for cell in cells.get(column, ()))
        if not terms.consent and (misplaced := next(filter(reads_as_refusal, others), None)):
            raise KinetiqError(f"'{misplaced}' is not in a column called consent. Say there whether it was given.")
        named, files = self._named(path, place, one["file"])
        if terms.is_refused:
            self._refused_sources |= {terms.source.casefold(): place} if terms.source else {}
            if not files and not os.path.exists(_beside(path, one["file"])):  # noqa: PTH110 (it never raises)
                self._unmatched_refusals.append(f"{place} refuses '{one['file']}', and no motion file has that name.")
        folders = _key(_parts(one["file"])[:-1])
        pairs = zip(reversed(folders), reversed(_key(_absolute(named).parent.parts)), strict=False)
        fit = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
        row = _Row(place, len(named.parts), one["action"], metadata, len(folders), fit)
        for file in files:
            self._rows[file].append(row)
        if terms.is_refused and files and named != self._folder:  # the same take in other formats
            for file in set(self._below[_key([named.name])].get(named, ())) - set(files):
                self._rows[file].append(row)

    def _named(self, path: Path, place: str, name: str) -> tuple[Path, list[Path]]:
        found = self._find(path, name)
        if len(found) > 1:
            places = ", ".join(each.relative_to(self._folder).as_posix() for each in list(found)[:3])
            raise KinetiqError(f"'{name}' could be any of {places}. Give its folder too.")
        if not found:
            self.notes.append(f"{place}: There is no motion file called '{name}'.")
        return next(iter(found.items()), (self._folder, []))

    def _find(self, path: Path, name: str) -> dict[Path, list[Path]]:
        """The files that a name may stand for, by their folder or stem. A path from another machine fits by its end."""
        parts, whole = _parts(name), _absolute(self._folder)
        for start in range(len(parts)):
            if found := self._below.get(key := _key(parts[start:])):
                for base in (path.parent, self._folder):
                    if near := {at: each for at, each in found.items() if at.parents[len(key) - 1] == base}:
                        return near
                return found
        is_whole = parts and (_key(parts[-1:]) == _key([whole.name]) or whole.is_relative_to(_beside(path, name)))
        return {self._folder: list(self._files)} if is_whole else {}


def _parts(name: str) -> list[str]:
    return [part for part in re.split(r"[\\/]", name) if part not in ("", ".", "..")]


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100 (it follows no link)


def _beside(sheet: Path, name: str) -> Path:
    return _absolute(sheet.parent / name.replace("\\", "/"))


def _key(parts: Iterable[str]) -> tuple[str, ...]:
    """Spreadsheets drop a number's leading zeros, and macOS takes accents apart."""
    folded = (" ".join(unicodedata.normalize("NFC", part).casefold().split()) for part in parts)
    return tuple(part.lstrip("0") if part.isdecimal() else part for part in folded)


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
