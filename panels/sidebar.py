"""What all panels of the Kinetiq tab share."""

import bpy

from ..kinetiq_blender.blender.metadata.refinement import playing
from ..kinetiq_blender.blender.rig.armature import find_armature


class SidebarPanel:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Kinetiq"


class ArmaturePanel(SidebarPanel):
    """Shown when a character is selected."""

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return find_armature(context) is not None


class ActionPanel(SidebarPanel):
    """Shown when the selected character has an action."""

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return shown_action(context) is not None


def shown_action(context: bpy.types.Context) -> bpy.types.Action:
    """The selected character's action, or None."""
    return playing(find_armature(context))
