"""From the active action to an NLA strip."""

import bpy

from ..kinetiq_blender.blender.action import push_to_nla
from ..kinetiq_blender.blender.armature import active_armature, find_armature, is_editable
from ..kinetiq_blender.errors import KinetiqError


class KINETIQ_OT_push_to_nla(bpy.types.Operator):
    """Move the character's action to a new NLA track, above its other tracks"""

    bl_idname = "kinetiq.push_to_nla"
    bl_label = "Push to NLA"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select a character that has an action")
        armature = find_armature(context)
        return bool(armature and is_editable(armature) and armature.animation_data and armature.animation_data.action)

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            strip = push_to_nla(active_armature(context))
        except KinetiqError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        self.report({"INFO"}, f"Pushed '{strip.name}' to a new NLA track")
        return {"FINISHED"}


classes = (KINETIQ_OT_push_to_nla,)
