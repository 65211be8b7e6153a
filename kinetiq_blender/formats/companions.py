"""The other files that reading one may open, for hosts that copy a job's files or watch them for changes."""

import json
import struct
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from .acclaim.pairing import skeleton_files
from .arrays.features import statistics_files
from .fbx.textures import linked_names
from .files import folder_of
from .reading import MAX_FILE_BYTES
from .sniffing import ARRAYS, GLTF

_GLB_START = struct.Struct("<4s8xI4x")


def companions(path: Path) -> list[Path]:
    """Those that exist, within the file's folder. A damaged file has none."""
    suffix, names = path.suffix.lower(), []
    with suppress(OSError, AttributeError, RecursionError, TypeError, ValueError, struct.error):
        if suffix == ".amc":
            names = skeleton_files(folder_of(path))
        elif suffix in ARRAYS:
            names = [name for pair in statistics_files(folder_of(path)) for name in pair]
        elif suffix in GLTF:
            names = _linked(path)
        elif suffix == ".fbx" and path.stat().st_size <= MAX_FILE_BYTES:
            names = linked_names(path.read_bytes())
        paths = (path.parent / name.replace("\\", "/") for name in dict.fromkeys(names) if name != path.name)
        return [each for each in paths if each.resolve().is_relative_to(path.parent.resolve()) and each.is_file()]
    return []


def _linked(path: Path) -> list[str]:
    with path.open("rb") as file:
        start = file.read(_GLB_START.size)
        magic, size = _GLB_START.unpack(start)
        text = (
            file.read(min(size, MAX_FILE_BYTES)).rstrip(b"\0")
            if magic == b"glTF"
            else start + file.read(MAX_FILE_BYTES)
        )
    document = json.loads(text)
    uris = (entry.get("uri", "") for kind in ("buffers", "images") for entry in document.get(kind, []))
    return [unquote(uri) for uri in uris if uri and not uri.startswith("data:")]
