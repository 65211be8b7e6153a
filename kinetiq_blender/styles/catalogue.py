"""The styles that are installed for a model."""

import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import KinetiqError
from .header import SUFFIX, StyleHeader, read_header
from .styling import GENDER_ADAPTERS, Styling

FOLDER_VARIABLE = "KINETIQ_STYLES"


def user_folder() -> Path:
    """Where the command line keeps a user's own styles. It need not exist."""
    if chosen := os.environ.get(FOLDER_VARIABLE):
        return Path(chosen)
    if sys.platform == "win32":
        data = os.environ.get("APPDATA") or "~/AppData/Roaming"
    elif sys.platform == "darwin":
        data = "~/Library/Application Support"
    else:
        data = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
    return Path(os.path.expanduser(data)) / "kinetiq" / "styles"  # noqa: PTH111 - this one allows for no home


class Catalogue:
    """The folders as they are now, for the model whose `lineage` is given. A later folder's style wins.

    `unusable` says what is wrong with each other file, under its style's name or else its own.
    """

    def __init__(self, folders: Iterable[Path], lineage: Sequence[str]) -> None:
        self._usable: dict[str, StyleHeader] = {}
        self.unusable: dict[str, str] = {}
        for path in (path for folder in folders for path in files_in(folder)):
            try:
                header = read_header(path)
            except KinetiqError as error:
                # The file that it was meant to replace must not stand in for it unnoticed.
                self._usable.pop(path.stem.lower(), None)
                self.unusable[path.stem.lower()] = str(error)
                continue
            if header.base in lineage:
                self._usable[header.name] = header
            else:
                self.unusable[header.name] = (
                    f"The style '{header.name}' was trained for another model (SHA-256 {header.base[:12]}, not "
                    f"{lineage[0][:12]}). Choose that model, or train the style again for this one."
                )
        self.unusable = {name: why for name, why in self.unusable.items() if name not in self._usable}

    @property
    def styles(self) -> list[StyleHeader]:
        return [header for name, header in sorted(self._usable.items()) if name not in GENDER_ADAPTERS]

    @property
    def offers_gender(self) -> bool:
        return all(name in self._usable for name in GENDER_ADAPTERS)

    def resolve(self, styling: Styling) -> list[tuple[StyleHeader, float]]:
        """The files that make up a styling, with their weights."""
        return [(self.find(name), weight) for name, weight in styling.adapters.items()]

    def find(self, name: str) -> StyleHeader:
        if name in self._usable:
            return self._usable[name]
        if name in GENDER_ADAPTERS:
            raise KinetiqError(f"There is no sound '{name}' adapter for this model. Leave the gender at 0.")
        if name in self.unusable:
            raise KinetiqError(self.unusable[name])
        known = ", ".join(header.name for header in self.styles)
        remedy = f"Choose from {known}." if known else "None is installed for this model: train or install one."
        raise KinetiqError(f"There is no style '{name}'. {remedy}")


def files_in(folder: Path) -> list[Path]:
    """Hidden files are left out: macOS puts one beside each file that it copies to another disk."""
    with suppress(FileNotFoundError):
        try:
            return sorted(each for each in folder.iterdir() if each.suffix.lower() == SUFFIX and each.name[0] != ".")
        except (NotADirectoryError, PermissionError) as error:
            raise KinetiqError(f"The styles in {folder} cannot be listed: {error.strerror}. Check the path.") from error
    return []
