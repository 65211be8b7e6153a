"""Borrowing Blender's FBX importer, and leaving the file as it was found."""

import struct
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import bpy

from ...errors import KinetiqError
from ...formats.files import write_files
from ...formats.reading import refusing_damage

_BINARY_MAGIC = b"Kaydara FBX Binary"
_VERSION_AT, _FIRST_RECORD_AT = 23, 27
_FIRST_WIDE_VERSION = 7500
_HAS_NATIVE_IMPORTER = bpy.app.version >= (4, 5)


class ImporterError(KinetiqError):
    """Blender cannot make an armature of the file, though another reader might."""


class Imported(NamedTuple):
    """`frame_step` is the scene's frames to one of the file's: the add-on keys a file of 29.97 fps as if at 30."""

    blocks: list[bpy.types.ID]
    frame_step: float


@contextmanager
def imported_fbx(context: bpy.types.Context, data: bytes) -> Iterator[Imported]:
    """The data that the file holds, for as long as the block runs. The scene has the file's frame rate meanwhile."""
    is_binary = _is_sound_binary(data)
    with _interface_kept(context), temporary_data() as added, tempfile.TemporaryDirectory(prefix="kinetiq-") as folder:
        write_files({(path := Path(folder, "motion.fbx")): data})
        try:
            by_add_on = is_binary and "io_scene_fbx" in context.preferences.addons
            _import(path, is_binary, by_add_on)
            _disconnect(context, added())
            yield Imported(added(), context.scene.render.fps_base if by_add_on else 1.0)
        finally:
            if context.mode != "OBJECT":  # an importer that fails while it builds bones
                bpy.ops.object.mode_set(mode="OBJECT")


@contextmanager
def temporary_data() -> Iterator[Callable[[], list[bpy.types.ID]]]:
    """All data that the block adds is removed after it. The function lists that data."""
    before = set(_all_data())

    def added() -> list[bpy.types.ID]:
        return [block for block in _all_data() if block not in before]

    try:
        yield added
    finally:
        # Shape keys cannot be removed by themselves, and go with their meshes.
        bpy.data.batch_remove([block for block in added() if not isinstance(block, bpy.types.Key)])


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


def _import(path: Path, is_binary: bool, by_add_on: bool) -> None:
    try:
        if by_add_on:
            outcome = bpy.ops.import_scene.fbx(filepath=str(path), use_image_search=False)
        elif _HAS_NATIVE_IMPORTER:
            outcome = bpy.ops.wm.fbx_import(filepath=str(path))
        elif is_binary:
            raise ImporterError("Blender's FBX add-on is turned off. Turn on 'FBX format' in the preferences.")
        else:
            raise ImporterError("It is not binary FBX. Export it as binary, or use Blender 4.5 or later.")
    except RuntimeError as error:
        cause = next((line for line in reversed(str(error).splitlines()) if "Error" in line), "no reason given")
        raise ImporterError(f"Blender cannot import it ({cause.strip()}). Export it again.") from error
    if outcome != {"FINISHED"}:
        raise ImporterError("Blender cannot import it. Export it again.")


def _disconnect(context: bpy.types.Context, blocks: list[bpy.types.ID]) -> None:
    """The importer connects a bone that rests on its parent's tail, and Blender then ignores its location keys."""
    for armature in (each for each in blocks if isinstance(each, bpy.types.Object) and each.type == "ARMATURE"):
        if any(bone.use_connect for bone in armature.data.bones):
            armature.hide_viewport = False
            context.view_layer.objects.active = armature
            bpy.ops.object.mode_set(mode="EDIT")
            for bone in armature.data.edit_bones:
                bone.use_connect = False
            bpy.ops.object.mode_set(mode="OBJECT")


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
    for each in selected:
        each.select_set(False)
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
