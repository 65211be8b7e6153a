"""Which .asf an .amc belongs to. The format does not say, and another performer's would fit without complaint."""

import re
from pathlib import PureWindowsPath

from ...errors import KinetiqError
from ..options import AmbiguousError
from ..reading import Folder

_HEADER = re.compile(r"^#!OML:ASF[ \t]+(.+)$", re.IGNORECASE | re.MULTILINE)
_HEADER_LETTERS = 4096


def skeleton_files(folder: Folder) -> list[str]:
    return [name for name in folder.names() if name.lower().endswith(".asf") and not name.startswith("._")]


def find_asf(amc: str, folder: Folder, given: str | None) -> tuple[str, tuple[str, ...]]:
    """Its name in the folder, and a note if nothing but its being there speaks for it."""
    names = skeleton_files(folder)
    if not names:
        raise KinetiqError(
            "It needs its skeleton, an .asf file. Put that in the same folder, or open the two together."
        )
    if given is not None:
        if found := _called(given, names):
            return found, ()
        raise KinetiqError(f"There is no '{given}' in its folder. Put it there, or choose one of: {', '.join(names)}.")
    own = _parts(folder.own_name)
    # 14.asf is for 14_28.amc, and HDM_bd.asf for HDM_bd_01-01_01_120.amc.
    by_name = [name for name in names if _parts(name) and _parts(name) == own[: len(_parts(name))]]
    if by_name:
        return max(by_name, key=lambda name: len(_parts(name))), ()
    if (header := _HEADER.search(amc[:_HEADER_LETTERS])) and (found := _called(header[1].strip(), names)):
        return found, ()
    of_another_subject = all(parts and parts[0].isdecimal() for parts in (own, _parts(names[0])))
    if len(names) == 1 and not of_another_subject:
        return names[0], (f"Took its skeleton from {names[0]}, the only .asf beside it.",)
    raise AmbiguousError(
        f"No .asf beside it is named like it. Choose its skeleton from: {', '.join(names)}.", "asf", names
    )


def _called(path: str, names: list[str]) -> str | None:
    wanted = PureWindowsPath(path).name
    return wanted if wanted in names else next((name for name in names if name.lower() == wanted.lower()), None)


def _parts(name: str) -> list[str]:
    """The words and numbers of a file's name, with no leading zeros."""
    return [part.lstrip("0") or "0" for part in re.findall(r"\d+|[^\W\d_]+", name.rpartition(".")[0].lower())]
