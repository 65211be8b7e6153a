"""Refine, each of its passes alone, and flipping between before and after."""

import json
from dataclasses import replace
from typing import Any

import bpy

from ..kinetiq_blender.blender.metadata import refinement
from ..kinetiq_blender.blender.rig.armature import active_armature, check_writable, still_there
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.jobs.steps import Steps
from ..kinetiq_blender.refine.settings import PASSES
from .base import JobOperator
from .choices import (
    TUNING,
    Choices,
    body_properties,
    draw_body,
    draw_floor,
    draw_scope,
    floor_properties,
    read_choices,
    refine_settings,
    scope_properties,
    sidebar_floor,
    tuning_properties,
)
from .revise import ActionOperator, named_after

ON_THE_FLOOR = {"floor", "drift", "lock"}


def pass_properties(passes: tuple[str, ...]) -> dict[str, Any]:
    """Every pass takes a floor, if only to measure the result against it."""
    groups = (*passes, "contacts") if ON_THE_FLOOR.intersection(passes) else passes
    unsaved = {"options": {"SKIP_SAVE"}}
    body = body_properties(**unsaved) if "penetration" in passes else {}
    if passes == ("penetration",):
        del body["skeleton_only"]
    return tuning_properties(*groups) | floor_properties(**unsaved) | scope_properties(**unsaved) | body


class PassOperator(JobOperator):
    bl_options = {"REGISTER", "UNDO"}
    passes: tuple[str, ...]
    layout: bpy.types.UILayout

    def run(self, context: bpy.types.Context) -> Steps[None]:
        return self.run_passes(context, active_armature(context), self.passes, read_choices(self, context))

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        draw_scope(layout, self)
        if ON_THE_FLOOR.intersection(self.passes):
            draw_floor(layout, context, self)
        if "skeleton_only" in type(self).__annotations__:
            draw_body(layout, self)
        elif "penetration" in self.passes:
            layout.prop(self, "keep_contacts")
        for _, rows in TUNING.values():
            column = layout.column(align=True)
            for name in filter(type(self).__annotations__.__contains__, rows):
                column.prop(self, name)

    def run_passes(
        self,
        context: bpy.types.Context,
        armature: bpy.types.Object,
        passes: tuple[str, ...],
        choices: Choices,
        source: bpy.types.Action | None = None,
    ) -> Steps[None]:
        """On the active action; or on `source`, with the active action's contacts just as they are listed."""
        from ..kinetiq_blender.blender.action.original import same_action
        from ..kinetiq_blender.blender.action.read import read_take
        from ..kinetiq_blender.blender.commands import refine
        from ..kinetiq_blender.blender.rig.skinned_mesh import needed_body, unweighted_notes
        from ..kinetiq_blender.pipeline import tasks

        check_writable(context, armature)
        uid, current = armature.session_uid, refinement.playing(armature)
        take = yield from read_take.sliced(context, armature, None if source == current else source)
        clip, settings = take.clip, refine_settings(context, armature, take, choices).only(*passes)
        active = None if take.flattened else (take.action_name, take.checksum)
        if source:
            active = active and (current.name, refinement.checksum(current, armature))
            clip = replace(clip, contacts=refinement.stored_contacts(current, clip, take.active_frames(armature)))
            settings = replace(settings, contacts=replace(settings.contacts, given=True))
        body = needed_body(armature, take.rig.body) if passes == ("penetration",) else take.rig.body
        notes = unweighted_notes(context, armature, body) if settings.penetration else ()
        clip, left_out = refine.without_calibration(clip, settings)
        has_floor = choices["floor"] != "AUTO"
        refined, report = yield from self.runner("Refining", tasks.refined, clip, body, settings, has_floor)

        is_whole = settings.frames is None and settings.joints is None
        recipe = json.dumps([passes, choices]) if "lock" in passes and is_whole else ""
        armature = still_there(context, uid)
        current = same_action(armature, *active) if active else None
        name = named_after((current.kinetiq.original or current).name if current else take.action_name, "refined")
        action, warnings = yield from refine.write(context, armature, take, refined, report, current, name, recipe)
        self.report({"INFO"}, " ".join([f"Made '{action.name}'.", *report.notes]))
        self.warn(*notes, *left_out, *warnings)


class KINETIQ_OT_refine(PassOperator, bpy.types.Operator):
    """Run every pass on a copy of the action: smoothing, joint limits, floor, drift, foot locks and penetration"""

    bl_idname = "kinetiq.refine"
    bl_label = "Refine"
    passes = PASSES
    __annotations__ = pass_properties(passes)


class KINETIQ_OT_smooth(PassOperator, bpy.types.Operator):
    """Remove jitter and pops, and keep the snap of quick moves"""

    bl_idname = "kinetiq.smooth"
    bl_label = "Smooth"
    passes = ("smooth",)
    __annotations__ = pass_properties(passes)


class KINETIQ_OT_limit_joints(PassOperator, bpy.types.Operator):
    """Keep joints within a body's range, with knees and elbows as hinges"""

    bl_idname = "kinetiq.limit_joints"
    bl_label = "Limit Joints"
    passes = ("limits",)
    __annotations__ = pass_properties(passes)


class KINETIQ_OT_fit_to_floor(PassOperator, bpy.types.Operator):
    """Stop the character from sinking into the floor or floating above it"""

    bl_idname = "kinetiq.fit_to_floor"
    bl_label = "Fit to Floor"
    passes = ("floor",)
    __annotations__ = pass_properties(passes)


class KINETIQ_OT_remove_drift(PassOperator, bpy.types.Operator):
    """Make the travel agree with the steps, and an idle stay where it is"""

    bl_idname = "kinetiq.remove_drift"
    bl_label = "Remove Drift"
    passes = ("drift",)
    __annotations__ = pass_properties(passes)


class KINETIQ_OT_lock_feet(PassOperator, bpy.types.Operator):
    """Find where feet, hands and knees are planted, and stop them from sliding"""

    bl_idname = "kinetiq.lock_feet"
    bl_label = "Lock Feet"
    passes = ("lock",)
    __annotations__ = pass_properties(passes)


class KINETIQ_OT_fix_penetration(PassOperator, bpy.types.Operator):
    """Bring limbs out of the body and out of each other, as the skinned meshes show them"""

    bl_idname = "kinetiq.fix_penetration"
    bl_label = "Fix Penetration"
    passes = ("penetration",)
    __annotations__ = pass_properties(passes)


class KINETIQ_OT_lock_again(PassOperator, bpy.types.Operator):
    """Lock exactly the contacts that are listed"""

    bl_idname = "kinetiq.lock_again"
    bl_label = "Lock These Contacts"
    passes = ("lock",)
    bl_options = {"UNDO"}

    def run(self, context: bpy.types.Context) -> Steps[None]:
        armature = active_armature(context)
        action = refinement.with_contacts(armature)
        kept = action.kinetiq
        if kept.unlocked and kept.checksum == refinement.checksum(action, armature):
            # Only the motion from before the locks can set free a foot that was wrongly held.
            passes, choices = json.loads(kept.recipe)
            return self.run_passes(context, armature, tuple(passes), choices, kept.unlocked)
        return self.run_passes(context, armature, self.passes, sidebar_floor(context), action)


class KINETIQ_OT_flip(ActionOperator, bpy.types.Operator):
    """Switch between the original action and its refinement"""

    bl_idname = "kinetiq.flip"
    bl_label = "Flip Before and After"
    bl_options = {"UNDO"}

    def run(self, context: bpy.types.Context, armature: bpy.types.Object) -> None:
        from ..kinetiq_blender.blender.action.assign import play
        from ..kinetiq_blender.blender.action.fcurves import FCurves

        check_writable(context, armature)
        action = refinement.playing(armature)
        if not (other := action and refinement.counterpart(action)):
            raise KinetiqError("There is nothing to compare this action with. Refine it first.")
        refinement.mark_latest(action)
        for warning in play(armature, FCurves.of(other, armature)):
            self.report({"WARNING"}, warning)


PASS_OPERATORS = (
    KINETIQ_OT_smooth,
    KINETIQ_OT_limit_joints,
    KINETIQ_OT_fit_to_floor,
    KINETIQ_OT_remove_drift,
    KINETIQ_OT_lock_feet,
    KINETIQ_OT_fix_penetration,
)
classes = (KINETIQ_OT_refine, *PASS_OPERATORS, KINETIQ_OT_lock_again, KINETIQ_OT_flip)
