"""Finding the images that an FBX file links to, within its own folder."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import PureWindowsPath

from ...errors import KinetiqError
from ..gltf.document import Loader
from ..gltf.playing import listed
from .scene import Texture
from .to_gltf import fits_gltf

_IMAGE = r"\.(png|jpe?g|tga|tiff?|bmp|dds|psd|exr|webp)"
_LONGEST_PATH = 1024


def filled(texture: Texture, load: Loader | None) -> Texture:
    if load and not texture.content and re.search(_IMAGE + "$", texture.path, re.IGNORECASE):
        for name in _places(texture.path):
            with suppress(KinetiqError):
                return replace(texture, content=load(name))
    return replace(texture, content=bytes(texture.content))


def linked_names(data: bytes) -> list[str]:
    """Every name that `filled` may try for this file, and some more, found without parsing it."""
    ends = (match.end() for match in re.finditer(_IMAGE.encode(), data, re.IGNORECASE))
    paths = {re.split(rb'["\0-\x1f]', data[max(end - _LONGEST_PATH, 0) : end])[-1] for end in ends}
    return [name for path in sorted(paths) for name in _places(path.decode(errors="replace"))]


def texture_notes(textures: list[Texture]) -> Iterator[str]:
    names = {texture: PureWindowsPath(texture.path).name for texture in textures}
    if missing := [name for texture, name in names.items() if not texture.content]:
        yield f"Found no {listed(missing)} beside the character. An FBX keeps links to those textures; a GLB cannot."
    if foreign := [name for texture, name in names.items() if texture.content and not fits_gltf(texture)]:
        yield f"A GLB holds only PNG and JPEG textures, and goes without {listed(foreign)}."


def _places(path: str) -> tuple[str, ...]:
    """Paths are those of the machine that exported the file, so their last parts are tried too."""
    steps = PureWindowsPath(path).parts or ("",)
    return path, "/".join(steps[-2:]), steps[-1], f"textures/{steps[-1]}", f"Textures/{steps[-1]}"
