"""The other files that reading a file may open."""

from pathlib import Path


def companions(path: Path) -> list[Path]:
    return []
