"""Every format by its extension: the one way in and out for all hosts."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import TypeVar

from ..body.character import Character
from ..errors import KinetiqError
from ..motion.clip import Clip
from .arrays import reader as array_reader
from .arrays import writer as array_writer
from .bvh import reader as bvh_reader
from .bvh import writer as bvh_writer
from .files import read_bytes, read_within, write_files
from .gltf import reader as gltf
from .gltf.document import Loader
from .gltf.writer import animated_document
from .reading import Reading, naming

Reader = Callable[[bytes, str | None, Loader | None], Reading]
"""Takes a file's bytes, the name of the animation wanted, and a way to load the files that it names."""
Writer = Callable[[Clip, Character | None, str], bytes]
"""Takes a clip, the character that it is on, and a name for the animation."""
_Handler = TypeVar("_Handler")

_GLTF = (".glb", ".gltf", ".vrm", ".vrma")

READERS: dict[str, Reader] = {
    **dict.fromkeys(_GLTF, gltf.read_motion),
    ".bvh": lambda data, action, _: bvh_reader.read_motion(data, action),
    ".npy": lambda data, action, _: array_reader.read_npy(data, action),
    ".npz": lambda data, action, _: array_reader.read_npz(data, action),
}
WRITERS: dict[str, Writer] = {
    ".glb": lambda clip, character, name: animated_document(clip, character, name).to_glb(),
    ".gltf": lambda clip, character, name: json.dumps(animated_document(clip, character, name).to_json()).encode(),
    ".bvh": lambda clip, character, _: bvh_writer.write_motion(clip, character),
    ".npy": lambda clip, *_: array_writer.write_motion(clip),
}


def load_motion(path: Path | str, action: str | None = None) -> Reading:
    """The file's motion, with its character and the reader's notes."""
    path = Path(path)
    with naming(path):
        return _handler(READERS, path, "read")(read_bytes(path), action, partial(read_within, path.parent))


def read_motion(path: Path | str, action: str | None = None) -> Clip:
    return load_motion(path, action).clip


def read_character(path: Path | str) -> Character:
    """The file's skeleton and meshes. A file of motion alone gives a bare skeleton."""
    path = Path(path)
    if path.suffix.lower() not in _GLTF:
        return load_motion(path).character
    with naming(path):
        return gltf.read_character(read_bytes(path), partial(read_within, path.parent))


def writer_for(path: Path) -> Writer:
    with naming(path):
        return _handler(WRITERS, path, "write")


def write_motion(path: Path | str, clip: Clip, character: Character | None = None, name: str | None = None) -> None:
    """Write the clip, which must be on the character's skeleton. The file is replaced whole or not at all."""
    path = Path(path)
    write_files({path: writer_for(path)(clip, character, name or path.stem)})


def _handler(handlers: Mapping[str, _Handler], path: Path, verb: str) -> _Handler:
    suffix = path.suffix.lower()
    if suffix in handlers:
        return handlers[suffix]
    if suffix in (".fbx", ".blend"):
        raise KinetiqError(
            f"Kinetiq does not {verb} {suffix} files itself. Use .glb, and convert to or from {suffix} in Blender."
        )
    problem = f"Kinetiq does not {verb} {suffix} files" if suffix else "The name has no extension to give its format"
    raise KinetiqError(f"{problem}. Use one of: {', '.join(handlers)}.")
