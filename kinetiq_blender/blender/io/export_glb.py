"""Plain mesh objects as a GLB. The exporter cannot pause, so a Blender with a window leaves it to a second Blender."""

import contextlib
import io
import json
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import bpy

from ...errors import KinetiqError
from ...jobs.steps import POLL_S, Pause, Steps
from ..scene import temp_data
from . import gltf_export
from .importing import temporary_data


def surfaces_glb(context: bpy.types.Context, objects: Sequence[bpy.types.Object]) -> Steps[bytes]:
    """The objects and their meshes must be scratch data."""
    has_unsaved_paint = any(image.is_dirty for image in bpy.data.images)  # which only this Blender has
    with tempfile.TemporaryDirectory(prefix="kinetiq-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, "meshes.glb")
        if bpy.app.background or has_unsaved_paint or not (yield from _written_apart(context, objects, path)):
            _write_here(context, objects, path)
        return path.read_bytes()


def _write_here(context: bpy.types.Context, objects: Sequence[bpy.types.Object], path: Path) -> None:
    if "io_scene_gltf2" not in context.preferences.addons:
        raise KinetiqError("Blender's glTF add-on writes the meshes. Turn on 'glTF 2.0 format' in the preferences.")
    try:
        with temporary_data(), contextlib.redirect_stdout(io.StringIO()):
            gltf_export.write_glb(context, objects, path)
    except RuntimeError as error:
        cause = str(error).strip().splitlines()[-1]
        remedy = "Free some space" if "No space left" in cause else "Hide the one at fault"
        raise KinetiqError(f"Blender cannot export the meshes ({cause}). {remedy}.") from error


def _written_apart(context: bpy.types.Context, objects: Sequence[bpy.types.Object], path: Path) -> Steps[bool]:
    """False if that failed for any reason, which trying it here then explains."""
    blend, names = path.with_suffix(".blend"), [each.name for each in objects]
    order = {"blend": str(blend), "glb": str(path), "objects": names, "frame": context.scene.frame_current}
    options = "--background", "--factory-startup", "--disable-autoexec", "--python-exit-code", "1"
    try:
        path.with_suffix(".json").write_text(json.dumps(order))
        with temp_data.saveable():
            bpy.data.libraries.write(str(blend), set(objects), path_remap="ABSOLUTE")
        with path.with_suffix(".json").open("rb") as order_file:
            child = subprocess.Popen(
                [bpy.app.binary_path, *options, "--python", gltf_export.__file__],
                stdin=order_file,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                env=os.environ | {"BLENDER_USER_RESOURCES": str(path.parent)},  # it must not touch the user's profile
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
    except (OSError, RuntimeError):
        return False
    try:
        while child.poll() is None:
            time.sleep(POLL_S)
            yield Pause("Exporting the meshes")  # not a wait, as the job holds Blender's data
    finally:
        child.kill()
        child.wait()
    return child.returncode == 0 and path.is_file()
