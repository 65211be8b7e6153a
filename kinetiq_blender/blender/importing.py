"""Borrowing Blender's FBX importer, and leaving the file as it was found."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import bpy

from ..errors import KinetiqError
from ..formats.files import read_bytes
from ..formats.reading import refusing_damage

_BINARY_MAGIC = b"Kaydara FBX Binary"
_VERSION_AT, _FIRST_RECORD_AT = 23, 27
_FIRST_WIDE_VERSION = 7500
_HAS_NATIVE_IMPORTER = bpy.app.version >= (4, 5)


@contextmanager
def imported_fbx(context: bpy.types.Context, path: Path) -> Iterator[list[bpy.types.ID]]:
    """The data that the file holds, for as long as the block runs. The scene has the file's frame rate meanwhile."""
    is_binary = _is_sound_binary(read_bytes(path))
    before = set(_all_data())
    with _interface_kept(context):
        try:
            _import(path, is_binary)
            yield [block for block in _all_data() if block not in before]
        finally:
            if context.mode != "OBJECT":  # an importer that fails while it builds bones
                bpy.ops.object.mode_set(mode="OBJECT")
            # Shape keys cannot be removed by themselves, and go with their meshes.
            added = [block for block in _all_data() if block not in before and not isinstance(block, bpy.types.Key)]
            bpy.data.batch_remove(added)


def _is_sound_binary(data: bytes) -> bool:
    """False for text. Raises for a binary file whose records do not fit in it.

    The importer trusts their counts, and a damaged one can make it take all memory, and the user's work with it.
    """
    if not data.startswith(_BINARY_MAGIC):
        return False
    with refusing_damage("FBX"):
        (version,) = struct.unpack_from("<I", data, _VERSION_AT)
        header = struct.Struct("<QQQB" if version >= _FIRST_WIDE_VERSION else "<IIIB")
        at, open_until = _FIRST_RECORD_AT, 0
        while True:
            end, count, size, name_size = header.unpack_from(data, at)
            if not end and at >= open_until:
                return True
            at += header.size + name_size + size  # its children, or the next record
            if end and not (count <= size and at <= end <= len(data)):
                raise ValueError("a record does not fit in the file")
            open_until = max(open_until, end)


def _import(path: Path, is_binary: bool) -> None:
    try:
        if is_binary and "io_scene_fbx" in bpy.context.preferences.addons:
            outcome = bpy.ops.import_scene.fbx(filepath=str(path), use_image_search=False)
        elif _HAS_NATIVE_IMPORTER:
            outcome = bpy.ops.wm.fbx_import(filepath=str(path))
        elif is_binary:
            raise KinetiqError("Blender's FBX add-on is turned off. Turn on 'FBX format' in the preferences.")
        else:
            raise KinetiqError("It is not binary FBX. Export it as binary, or use Blender 4.5 or later.")
    except RuntimeError as error:
        cause = next((line for line in reversed(str(error).splitlines()) if "Error" in line), "no reason given")
        raise KinetiqError(f"Blender cannot import it ({cause.strip()}). Export it again.") from error
    if outcome != {"FINISHED"}:
        raise KinetiqError("Blender cannot import it. Export it again.")


def _all_data() -> list[bpy.types.ID]:
    kinds = (each.identifier for each in bpy.data.bl_rna.properties if each.type == "COLLECTION")
    return list(dict.fromkeys(block for kind in kinds for block in getattr(bpy.data, kind)))


@contextmanager
def _interface_kept(context: bpy.types.Context) -> Iterator[None]:
    """Importers change the mode, the selection and the frame rate, and need a collection that is shown."""
    layer, render = context.view_layer, context.scene.render
    active, collection, rate = layer.objects.active, layer.active_layer_collection, (render.fps, render.fps_base)
    mode, selected = active.mode if active else "OBJECT", set(layer.objects.selected)
    if mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    layer.active_layer_collection = layer.layer_collection
    try:
        yield
    finally:
        render.fps, render.fps_base = rate
        layer.active_layer_collection = collection
        for each in selected:
            each.select_set(True)
        layer.objects.active = active
        if mode != "OBJECT":
            bpy.ops.object.mode_set(mode=mode)
