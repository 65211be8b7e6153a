"""Blender's glTF exporter on some plain objects. A second Blender runs this file, so it imports none of Kinetiq's."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path

import bpy

_OPTIONS = {
    "export_format": "GLB",
    "export_animations": False,
    "export_skins": False,
    "export_attributes": True,
    "export_current_frame": True,
    "export_rest_position_armature": False,
    "use_active_scene": True,
}


def write_glb(context: bpy.types.Context, objects: Sequence[bpy.types.Object], path: Path) -> None:
    """It leaves a collection in the scene."""
    collection = bpy.data.collections.new("Kinetiq Export")
    for each in objects:
        collection.objects.link(each)
    context.scene.collection.children.link(collection)
    context.view_layer.update()
    with context.temp_override(active_object=None):  # so that it leaves the user's mode alone
        bpy.ops.export_scene.gltf(filepath=str(path), collection=collection.name, **_OPTIONS)


def main() -> None:
    order = json.loads(sys.stdin.buffer.read())
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_set(order["frame"])
    with bpy.data.libraries.load(order["blend"]) as (_, wanted):
        wanted.objects = order["objects"]
    write_glb(bpy.context, wanted.objects, Path(order["glb"]))


if __name__ == "__main__":
    main()
