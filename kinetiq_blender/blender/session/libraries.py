"""The libraries in the zip. Only child processes import them, so other extensions' versions never meet them."""

import sys
from pathlib import Path

from ...errors import KinetiqError

FOLDER, SHARED = "libraries", "shared"
ROOT = Path(__file__).parents[3] / FOLDER
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"


def library_folders() -> list[Path]:
    """Empty in a checkout, where the libraries are installed in Python itself."""
    return [folder for folder in (ROOT / PYTHON, ROOT / SHARED) if folder.is_dir()]


def library_versions() -> dict[str, str]:
    """What a child process can import, by the distributions' names."""
    from importlib import metadata

    path = [str(folder) for folder in library_folders()] or sys.path
    return {each.name.lower(): each.version for each in reversed(list(metadata.distributions(path=path))) if each.name}


def check_python(user: str = "backend", alternative: str = "choose a remote backend in the preferences") -> None:
    """Raises if the zip's compiled libraries are all for other Pythons."""
    if ROOT.is_dir() and not (ROOT / PYTHON).is_dir():
        offered = " or ".join(sorted(folder.name for folder in ROOT.glob("3.*")))
        raise KinetiqError(
            f"This Blender has Python {PYTHON}, and Kinetiq's {user} needs {offered}. Use Blender from blender.org, "
            f"update Kinetiq, or {alternative}."
        )
