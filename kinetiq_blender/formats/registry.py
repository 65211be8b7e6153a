"""Every format by its extension: the one way in for all hosts."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple, TypeVar

from ..body.character import Character
from ..errors import KinetiqError
from ..motion.clip import Clip
from .arrays import reader as array_reader
from .bvh import reader as bvh_reader
from .files import folder_in_memory, folder_of, read_bytes
from .gltf import reader as gltf
from .options import AS_FOUND, ReadOptions
from .reading import Folder, Reader, Reading, naming

_Handler = TypeVar("_Handler")

READERS: dict[str, Reader] = {
    **dict.fromkeys((".glb", ".gltf", ".vrm", ".vrma"), gltf.READER),
    ".bvh": bvh_reader.READER,
    ".npy": Reader(lambda data, options, _: array_reader.read_npy(data, options.action)),
    ".npz": Reader(lambda data, options, _: array_reader.read_npz(data, options.action)),
}


class Upload(NamedTuple):
    """A file that is not on a disk, and any that came with it, by name."""

    name: str
    data: bytes
    others: Mapping[str, bytes] = MappingProxyType({})


File = Path | str | Upload


def use_fbx_reader(reader: Reader) -> None:
    """Each host hands in the FBX reader that it has: Blender's importer, ufbx or three.js."""
    READERS[".fbx"] = reader


def load_motion(file: File, options: ReadOptions = AS_FOUND) -> Reading:
    """The file's motion, with its character and the reader's notes."""
    with _opened(file) as (reader, data, folder):
        return reader.motion(data, options, folder)


def read_motion(file: File, action: str | None = None) -> Clip:
    return load_motion(file, ReadOptions(action)).clip


def read_character(file: File, options: ReadOptions = AS_FOUND) -> Character:
    """The file's skeleton and meshes. A file of motion alone gives a bare skeleton."""
    with _opened(file) as (reader, data, folder):
        if reader.character:
            return reader.character(data, options, folder)
        return reader.motion(data, options, folder).character


def list_actions(file: File) -> tuple[str, ...]:
    """The names that ReadOptions.action can take. A format that holds one motion with no name gives none."""
    with _opened(file) as (reader, data, folder):
        return reader.actions(data, folder) if reader.actions else ()


@contextmanager
def _opened(file: File) -> Iterator[tuple[Reader, bytes, Folder]]:
    path = Path(file.name if isinstance(file, Upload) else file)
    with naming(path):
        reader = _handler(READERS, path, "read")
        if isinstance(file, Upload):
            yield reader, file.data, folder_in_memory(path.name, file.others)
        else:
            yield reader, read_bytes(path), folder_of(path)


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
