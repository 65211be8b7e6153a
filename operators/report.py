"""Looking at an action: its quality and its contacts. No key is changed."""

from typing import TYPE_CHECKING

import bpy
from bpy.props import IntProperty

from ..kinetiq_blender.blender.metadata import refinement
from ..kinetiq_blender.blender.rig.armature import active_armature, still_there
from ..kinetiq_blender.blender.scene.timeline import scene_fps
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.jobs.steps import Steps
from ..kinetiq_blender.physics.settings import PhysicsSettings
from ..kinetiq_blender.refine.settings import ContactSettings
from .base import JobOperator
from .properties import UNSAVED, fill_from_sidebar, properties_of
from .refine_settings import refine_settings, sidebar_floor
from .revise import ActionOperator

if TYPE_CHECKING:
    from ..kinetiq_blender.blender.action.read import SampledAction

NEW_CONTACT_S = 0.25


def _read(context: bpy.types.Context, armature: bpy.types.Object) -> Steps["SampledAction"]:
    """An action's record counts its own frames, which in Tweak Mode are not the scene's."""
    from ..kinetiq_blender.blender.action.read import sample_action

    action = refinement.playing(armature)
    return sample_action.sliced(
        context, armature, action if action and armature.animation_data.use_tweak_mode else None
    )


def _holder(armature: bpy.types.Object, sampled: "SampledAction") -> bpy.types.Action:
    """The action that keeps what is found. For NLA layers it is the active one, whose record the sidebar shows."""
    from ..kinetiq_blender.blender.action.original import check_same_keys

    check_same_keys(armature, sampled)
    if action := refinement.playing(armature) if sampled.flattened else bpy.data.actions[sampled.action_name]:
        return action
    raise KinetiqError(f"'{armature.name}' has no active action to keep a report with. Press Refine, which makes one.")


class KINETIQ_OT_measure(JobOperator, bpy.types.Operator):
    """Measure the action's sliding, sinking, penetration, pops and other artefacts as it is now"""

    bl_idname = "kinetiq.measure"
    bl_label = "Measure"
    bl_options = {"UNDO"}

    def run(self, context: bpy.types.Context) -> Steps[None]:
        from ..kinetiq_blender.blender.commands import refine, tasks

        armature = active_armature(context)
        uid, sampled = armature.session_uid, (yield from _read(context, armature))
        refinement.editable_record(_holder(armature, sampled))
        settings = refine_settings(context, armature, sampled, sidebar_floor(context)).refine
        gravity = PhysicsSettings(gravity_m_s2=context.scene.kinetiq.gravity).gravity_m_s2
        measured = sampled.clip, sampled.rig.body, settings, gravity
        quality = yield from self.runner("Measuring", tasks.assessed, *measured)
        action = _holder(still_there(context, uid), sampled)
        refine.record_measurement(action, sampled, quality)


class KINETIQ_OT_go_to_frame(bpy.types.Operator):
    """Move the playhead to this frame"""

    bl_idname = "kinetiq.go_to_frame"
    bl_label = "Go to Frame"
    bl_options = {"INTERNAL"}

    frame: IntProperty()

    def execute(self, context: bpy.types.Context) -> set[str]:
        context.scene.frame_set(self.frame)
        return {"FINISHED"}


class KINETIQ_OT_detect_contacts(JobOperator, bpy.types.Operator):
    """List when feet, hands and knees are planted, in place of the present list"""

    bl_idname = "kinetiq.detect_contacts"
    bl_label = "Detect Contacts"
    bl_options = {"REGISTER", "UNDO"}
    __annotations__ = properties_of(ContactSettings.declared(), **UNSAVED)

    def run(self, context: bpy.types.Context) -> Steps[None]:
        from ..kinetiq_blender.refine.metrics import detect_contacts

        armature = active_armature(context)
        uid, sampled = armature.session_uid, (yield from _read(context, armature))
        values = sidebar_floor(context) | fill_from_sidebar(self, context, ContactSettings.declared())
        settings = refine_settings(context, armature, sampled, values).refine
        contacts = yield from self.runner(
            "Detecting contacts", detect_contacts, sampled.clip, sampled.rig.body, settings
        )
        action = _holder(still_there(context, uid), sampled)
        refinement.store_contacts(action, sampled.clip, contacts, sampled.first_frame)
        context.scene.kinetiq.show_contacts = True
        self.report({"INFO"}, f"Found {len(action.kinetiq.contacts)} contacts")


class KINETIQ_OT_add_contact(ActionOperator, bpy.types.Operator):
    """Add a contact that starts at the playhead"""

    bl_idname = "kinetiq.add_contact"
    bl_label = "Add Contact"
    bl_options = {"INTERNAL", "UNDO"}

    def run(self, context: bpy.types.Context, armature: bpy.types.Object) -> None:
        kept, scene = refinement.editable_record(refinement.with_contacts(armature)), context.scene
        place = sum(span.first <= scene.frame_current for span in kept.contacts)
        span = kept.contacts.add()
        span.first, span.last = scene.frame_current, scene.frame_current + round(NEW_CONTACT_S * scene_fps(scene))
        kept.contacts.move(len(kept.contacts) - 1, place)
        kept.active_contact = place


class KINETIQ_OT_remove_contact(ActionOperator, bpy.types.Operator):
    """Remove the highlighted contact"""

    bl_idname = "kinetiq.remove_contact"
    bl_label = "Remove Contact"
    bl_options = {"INTERNAL", "UNDO"}

    def run(self, context: bpy.types.Context, armature: bpy.types.Object) -> None:
        kept = refinement.editable_record(refinement.with_contacts(armature))
        if not 0 <= kept.active_contact < len(kept.contacts):
            raise KinetiqError("No contact is highlighted. Click one in the list.")
        kept.contacts.remove(kept.active_contact)
        kept.active_contact = max(0, min(kept.active_contact, len(kept.contacts) - 1))


classes = (
    KINETIQ_OT_measure,
    KINETIQ_OT_go_to_frame,
    KINETIQ_OT_detect_contacts,
    KINETIQ_OT_add_contact,
    KINETIQ_OT_remove_contact,
)
