"""Plain mesh objects as a GLB. The exporter cannot pause, so a Blender with a window leaves it to a second Blender."""

import io
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing, redirect_stdout
from pathlib import Path

import bpy

from ...errors import KinetiqError
from ...jobs.child import Child
from ...jobs.steps import POLL_S, Progress, Steps
from ..scene import temp_data
from ..session.backend import BOOTSTRAP

_BLENDER_OPTIONS = "--background", "--factory-startup", "--disable-autoexec", "--python", str(BOOTSTRAP), "--", "bpy"
_OPTIONS = {
    "export_format": "GLB",
    "export_animations": False,
    "export_skins": False,
    "export_attributes": True,
    "export_current_frame": True,
    "export_rest_position_armature": False,
    "use_active_scene": True,
}


def surfaces_glb(context: bpy.types.Context, objects: Sequence[bpy.types.Object]) -> Steps[bytes]:
    """The objects and their meshes must be scratch data."""
    has_unsaved_paint = any(image.is_dirty for image in bpy.data.images)  # which only this Blender has
    with tempfile.TemporaryDirectory(prefix="kinetiq-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, "meshes.glb")
        if bpy.app.background or has_unsaved_paint or not (yield from _write_in_child(context, objects, path)):
            _write_here(context, objects, path)
        return path.read_bytes()


def _write_here(context: bpy.types.Context, objects: Sequence[bpy.types.Object], path: Path) -> None:
    if "io_scene_gltf2" not in context.preferences.addons:
        raise KinetiqError("Blender's glTF add-on writes the meshes. Turn on 'glTF 2.0 format' in the preferences.")
    before = _all_data()
    try:
        with redirect_stdout(io.StringIO()):
            _export(context, objects, path)
    except RuntimeError as error:
        cause = str(error).strip().splitlines()[-1]
        remedy = "Free some space" if "No space left" in cause else "Hide the one at fault"
        raise KinetiqError(f"Blender cannot export the meshes ({cause}). {remedy}.") from error
    finally:
        # Shape keys cannot be removed by themselves, and go with their meshes.
        bpy.data.batch_remove([block for block in _all_data() - before if not isinstance(block, bpy.types.Key)])


def _write_in_child(context: bpy.types.Context, objects: Sequence[bpy.types.Object], path: Path) -> Steps[bool]:
    """False if that failed for any reason, which trying it here then explains."""
    blend, names = str(path.with_suffix(".blend")), [each.name for each in objects]
    profile = {"BLENDER_USER_RESOURCES": str(path.parent)}  # it must not touch the user's
    try:
        with temp_data.saveable():
            bpy.data.libraries.write(blend, set(objects), path_remap="ABSOLUTE")
        with closing(Child([bpy.app.binary_path, *_BLENDER_OPTIONS], profile)) as child:
            call = child.call("Exporting the meshes", _export_file, blend, names, context.scene.frame_current, path)
            with closing(call):
                for _ in call:
                    time.sleep(POLL_S)
                    yield Progress("Exporting the meshes")  # not waiting, as the job holds Blender's data
    except (KinetiqError, OSError, RuntimeError):
        return False
    return path.is_file()


def _export_file(blend: str, names: list[str], frame: int, path: Path) -> None:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_set(frame)
    with bpy.data.libraries.load(blend) as (_, wanted):
        wanted.objects = names
    _export(bpy.context, wanted.objects, path)


def _export(context: bpy.types.Context, objects: Sequence[bpy.types.Object], path: Path) -> None:
    """It leaves a collection in the scene."""
    collection = bpy.data.collections.new("Kinetiq Export")
    for each in objects:
        collection.objects.link(each)
    context.scene.collection.children.link(collection)
    context.view_layer.update()
    with context.temp_override(active_object=None):  # so that it leaves the user's mode alone
        bpy.ops.export_scene.gltf(filepath=str(path), collection=collection.name, **_OPTIONS)


def _all_data() -> set[bpy.types.ID]:
    kinds = (each.identifier for each in bpy.data.bl_rna.properties if each.type == "COLLECTION")
    return {block for kind in kinds for block in getattr(bpy.data, kind)}
