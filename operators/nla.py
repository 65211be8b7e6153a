"""From the active action to an NLA strip."""

import bpy

from ..kinetiq_blender.blender.rig.armature import find_armature, is_editable
from .revise import ActionOperator


class KINETIQ_OT_push_to_nla(ActionOperator, bpy.types.Operator):
    """Move the character's action to a new NLA track, above its other tracks"""

    bl_idname = "kinetiq.push_to_nla"
    bl_label = "Push to NLA"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select a character that has an action")
        armature = find_armature(context)
        return bool(armature and is_editable(armature) and armature.animation_data and armature.animation_data.action)

    def run(self, context: bpy.types.Context, armature: bpy.types.Object) -> None:
        from ..kinetiq_blender.blender.action.nla import push_down

        self.report({"INFO"}, f"Pushed '{push_down(armature).name}' to a new NLA track")


classes = (KINETIQ_OT_push_to_nla,)
