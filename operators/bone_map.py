"""Detecting, clearing, importing and exporting the active armature's bone map."""

from pathlib import Path
from typing import TYPE_CHECKING

import bpy
from bpy.props import StringProperty
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ..kinetiq_blender.blender.rig.armature import check_writable
from ..kinetiq_blender.blender.rig.bone_map import PROPERTY, check_names, save_map, saved_map
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.rigs.roles import role_label
from .revise import ActionOperator

if TYPE_CHECKING:
    from ..kinetiq_blender.motion.skeleton import Skeleton


def _guessed(context: bpy.types.Context, armature: bpy.types.Object) -> "Skeleton":
    from ..kinetiq_blender.blender.rig.read import guessed_skeleton, unmapped_rig

    return guessed_skeleton(context, armature, unmapped_rig(armature))


class KINETIQ_OT_detect_bone_map(ActionOperator, bpy.types.Operator):
    """Find the bone for each role, and show them for correction. Controls and rest pose adjustments are cleared"""

    bl_idname = "kinetiq.detect_bone_map"
    bl_label = "Detect Bones"

    def run(self, context: bpy.types.Context, armature: bpy.types.Object) -> None:
        from ..kinetiq_blender.rigs.bone_map import BoneMap
        from ..kinetiq_blender.rigs.mapping import missing_roles, unsure_notes

        check_writable(context, armature)
        skeleton = _guessed(context, armature)
        save_map(armature, BoneMap.of(skeleton))
        if missing := missing_roles(skeleton.roles):
            self.report({"WARNING"}, f"Choose a bone for: {', '.join(map(role_label, missing))}")
        elif doubts := unsure_notes(skeleton):
            self.report({"WARNING"}, doubts[0])
        else:
            self.report({"INFO"}, f"Found bones for {len(skeleton.roles)} roles")


class KINETIQ_OT_clear_bone_map(ActionOperator, bpy.types.Operator):
    """Forget this map, and go back to the studio's or to finding the bones automatically"""

    bl_idname = "kinetiq.clear_bone_map"
    bl_label = "Clear Bone Map"

    def run(self, context: bpy.types.Context, armature: bpy.types.Object) -> None:
        check_writable(context, armature)
        save_map(armature, None)


class KINETIQ_OT_import_bone_map(ActionOperator, bpy.types.Operator, ImportHelper):
    """Use a bone map preset for this armature"""

    bl_idname = "kinetiq.import_bone_map"
    bl_label = "Import Bone Map"

    __annotations__ = {"filter_glob": StringProperty(default="*.json", options={"HIDDEN"})}

    def run(self, context: bpy.types.Context, armature: bpy.types.Object) -> None:
        from ..kinetiq_blender.blender.rig.bones import read_bones
        from ..kinetiq_blender.rigs.bone_map import BoneMap

        check_writable(context, armature)
        bones = read_bones(armature)
        bone_map = BoneMap.read(Path(bpy.path.abspath(self.filepath))).renamed_for(bones.names)
        if not set(bone_map.bones.values()) & set(bones.names):
            raise KinetiqError(f"'{armature.name}' has none of the preset's bones. Choose a preset made for this rig.")
        save_map(armature, bone_map)
        try:
            check_names(bone_map, bones)
        except KinetiqError as error:
            self.report({"WARNING"}, str(error))


class KINETIQ_OT_export_bone_map(ActionOperator, bpy.types.Operator, ExportHelper):
    """Save this armature's bone map as a preset, for other characters with the same bones"""

    bl_idname = "kinetiq.export_bone_map"
    bl_label = "Export Bone Map"
    bl_options = {"REGISTER"}
    filename_ext = ".json"

    __annotations__ = {"filter_glob": StringProperty(default="*.json", options={"HIDDEN"})}

    def run(self, context: bpy.types.Context, armature: bpy.types.Object) -> None:
        from ..kinetiq_blender.formats.files import write_files
        from ..kinetiq_blender.rigs.bone_map import BoneMap

        bone_map = saved_map(armature) or BoneMap.of(_guessed(context, armature))
        write_files({Path(bpy.path.abspath(self.filepath)): bone_map.to_json().encode()})


classes = (
    KINETIQ_OT_detect_bone_map,
    KINETIQ_OT_clear_bone_map,
    KINETIQ_OT_import_bone_map,
    KINETIQ_OT_export_bone_map,
)


def register() -> None:
    stored = StringProperty(name="Kinetiq Bone Map", options={"HIDDEN"}, override={"LIBRARY_OVERRIDABLE"})
    setattr(bpy.types.Object, PROPERTY, stored)


def unregister() -> None:
    delattr(bpy.types.Object, PROPERTY)
