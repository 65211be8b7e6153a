"""Refine, each of its passes alone, and flipping between before and after."""

import json
from dataclasses import replace
from typing import Any

import bpy
import numpy as np

from ..kinetiq_blender.blender import record
from ..kinetiq_blender.blender.action import play
from ..kinetiq_blender.blender.armature import check_writable
from ..kinetiq_blender.blender.curves import Curves
from ..kinetiq_blender.blender.take import read_take
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.motion.resample import sample
from ..kinetiq_blender.refine.pipeline import refine
from ..kinetiq_blender.refine.settings import PASSES, Footing
from ..kinetiq_blender.retarget.source import has_calibration_frame
from .choices import (
    TUNING,
    Choices,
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
    return tuning_properties(*groups) | floor_properties(**unsaved) | scope_properties(**unsaved)


class PassOperator(ActionOperator):
    passes: tuple[str, ...]
    layout: bpy.types.UILayout

    def run(self, context: bpy.types.Context, armature: bpy.types.Object) -> None:
        self.run_passes(context, armature, self.passes, read_choices(self, context))

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        draw_scope(layout, self)
        if ON_THE_FLOOR.intersection(self.passes):
            draw_floor(layout, context, self)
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
    ) -> None:
        """On the active action; or on `source`, with the active action's contacts just as they are listed."""
        check_writable(context, armature)
        take, current = read_take(context, armature, source), record.playing(armature)
        clip, settings = take.clip, refine_settings(context, armature, take, choices).only(*passes)
        if source:
            clip = replace(clip, contacts=record.stored_contacts(current, clip, take.frames))
            settings = replace(settings, contacts=replace(settings.contacts, given=True))
        if settings.smooth and settings.frames is None and settings.joints is None and has_calibration_frame(clip):
            # Smoothing would spread it over the frames that follow.
            clip = sample(clip, np.maximum(np.arange(clip.frames), 1.0))
            self.report({"WARNING"}, "The first frame was a calibration pose, and now repeats the second.")
        refined, report = refine(clip, take.rig.body, settings)
        if report.before.footing is Footing.NONE and settings.footing is None and choices["floor"] != "AUTO":
            # Whoever names a floor means the character to stand on it.
            refined, report = refine(clip, take.rig.body, replace(settings, footing=Footing.FLOOR))

        original = current.kinetiq.original or current
        before = record.stored_before(current) if current.kinetiq.original else {}
        action = self.write(context, armature, take, refined, named_after(original.name, "refined"))
        action.kinetiq.original = original
        record.mark_latest(action)
        record.store_quality(action, report.after, take.first_frame, before or record.values_of(report.before))
        if original == (source or current) and not original.library:  # so that its worst frames show after a flip
            record.store_quality(original, report.before, take.first_frame, record.stored_before(original))
        if refined.contacts:
            record.store_contacts(action, refined, refined.contacts, take.first_frame)
        else:
            record.copy_contacts(current, action)
        if "lock" in passes and settings.frames is None and settings.joints is None:
            action.kinetiq.unlocked, action.kinetiq.recipe = source or current, json.dumps([passes, choices])
            action.kinetiq.checksum = record.checksum(action, armature)
        self.report({"INFO"}, " ".join([f"Made '{action.name}'.", *report.notes]))


class KINETIQ_OT_refine(PassOperator, bpy.types.Operator):
    """Run every pass on a copy of the action: smoothing, joint limits, floor, drift and foot locks"""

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


class KINETIQ_OT_lock_again(PassOperator, bpy.types.Operator):
    """Lock exactly the contacts that are listed"""

    bl_idname = "kinetiq.lock_again"
    bl_label = "Lock These Contacts"
    passes = ("lock",)
    bl_options = {"UNDO"}

    def run(self, context: bpy.types.Context, armature: bpy.types.Object) -> None:
        action = record.with_contacts(armature)
        kept = action.kinetiq
        if kept.unlocked and kept.checksum == record.checksum(action, armature):
            # Only the motion from before the locks can set free a foot that was wrongly held.
            passes, choices = json.loads(kept.recipe)
            self.run_passes(context, armature, tuple(passes), choices, kept.unlocked)
        else:
            self.run_passes(context, armature, self.passes, sidebar_floor(context), action)


class KINETIQ_OT_flip(ActionOperator, bpy.types.Operator):
    """Switch between the original action and its refinement"""

    bl_idname = "kinetiq.flip"
    bl_label = "Flip Before and After"
    bl_options = {"UNDO"}

    def run(self, context: bpy.types.Context, armature: bpy.types.Object) -> None:
        check_writable(context, armature)
        action = record.playing(armature)
        if not (other := action and record.counterpart(action)):
            raise KinetiqError("There is nothing to compare this action with. Refine it first.")
        record.mark_latest(action)
        for warning in play(armature, Curves.of(other, armature)):
            self.report({"WARNING"}, warning)


PASS_OPERATORS = (
    KINETIQ_OT_smooth,
    KINETIQ_OT_limit_joints,
    KINETIQ_OT_fit_to_floor,
    KINETIQ_OT_remove_drift,
    KINETIQ_OT_lock_feet,
)
classes = (KINETIQ_OT_refine, *PASS_OPERATORS, KINETIQ_OT_lock_again, KINETIQ_OT_flip)
