"""Refine, each of its passes alone, and flipping between before and after."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import bpy

from ..kinetiq_blender.blender.metadata import refinement
from ..kinetiq_blender.blender.rig.armature import active_armature, check_writable, still_there
from ..kinetiq_blender.errors import KinetiqError
from ..kinetiq_blender.jobs.steps import Steps
from ..kinetiq_blender.pipeline.settings import PASSES, REFINEMENT, SWITCHES, TUNING, only
from ..kinetiq_blender.refine.settings import ContactSettings
from ..kinetiq_blender.settings import Setting, Values
from .base import JobOperator
from .properties import UNSAVED, fill_from_sidebar, properties_of, turn_on_switches
from .refine_settings import (
    SCENE_SWITCHES,
    draw_floor,
    draw_scope,
    floor_properties,
    layer_properties,
    refine_settings,
    scope_properties,
    sidebar_floor,
)
from .revise import ActionOperator, add_as_layer, named_after

ON_THE_FLOOR = {"floor", "drift", "lock"}


def pass_properties(settings: Mapping[str, Setting]) -> dict[str, Any]:
    """Every pass takes a floor, if only to measure the result against it."""
    in_scene = floor_properties(**UNSAVED) | scope_properties(**UNSAVED) | layer_properties(**UNSAVED)
    return properties_of(settings, **UNSAVED) | in_scene


class PassOperator(JobOperator):
    bl_options = {"REGISTER", "UNDO"}
    passes: tuple[str, ...]
    layout: bpy.types.UILayout

    def run(self, context: bpy.types.Context) -> Steps[None]:
        turn_on_switches(self, SCENE_SWITCHES)
        values = fill_from_sidebar(self, context, type(self).__annotations__)
        passes = tuple(name for name in self.passes if values.get(SWITCHES[name].name, True))
        return self.run_passes(context, active_armature(context), passes, values)

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(self, "as_layer")
        draw_scope(layout, self)
        if ON_THE_FLOOR.intersection(self.passes):
            draw_floor(layout, context, self)
        for name in filter(type(self).__annotations__.__contains__, REFINEMENT):
            layout.prop(self, name)

    def run_passes(
        self,
        context: bpy.types.Context,
        armature: bpy.types.Object,
        passes: tuple[str, ...],
        values: Values,
        source: bpy.types.Action | None = None,
    ) -> Steps[None]:
        """On the active action; or on `source`, with the active action's contacts just as they are listed."""
        from ..kinetiq_blender.blender.action.additive import check_layerable
        from ..kinetiq_blender.blender.action.original import same_action
        from ..kinetiq_blender.blender.action.read import sample_action
        from ..kinetiq_blender.blender.commands import refine, tasks
        from ..kinetiq_blender.blender.rig.skinned_mesh import needed_body, unweighted_notes
        from ..kinetiq_blender.pipeline.actor import Actor

        check_writable(context, armature)
        if values.get("as_layer"):
            check_layerable(armature)
        uid, current = armature.session_uid, refinement.playing(armature)
        sampled = yield from sample_action.sliced(context, armature, None if source == current else source)
        clip, settings = (
            sampled.clip,
            refine_settings(context, armature, sampled, {**values, **only(passes)}, bool(source)),
        )
        active = None if sampled.flattened else (sampled.action_name, sampled.checksum)
        if source:
            active = active and (current.name, refinement.checksum(current, armature))
            clip = replace(clip, contacts=refinement.stored_contacts(current, clip, sampled.active_frames(armature)))
        body = needed_body(armature, sampled.rig.body) if passes == ("penetration",) else sampled.rig.body
        notes = unweighted_notes(context, armature, body) if settings.penetration and not settings.skeleton_only else ()
        ((refined, report),) = yield from self.runner("Refining", tasks.processed, [[Actor(clip, body)]], settings)

        if values.get("as_layer"):
            yield from add_as_layer(self, still_there(context, uid), sampled, refined, "refined")
            self.warn(*notes, *report.notes)
            return

        is_whole = settings.refine.frames is None and settings.refine.joints is None
        rerun = json.dumps([passes, values]) if "lock" in passes and is_whole else ""
        armature = still_there(context, uid)
        current = same_action(armature, *active) if active else None
        name = named_after((current.kinetiq.original or current).name if current else sampled.action_name, "refined")
        action, warnings = yield from refine.write(context, armature, sampled, refined, report, current, name, rerun)
        self.report({"INFO"}, " ".join([f"Made '{action.name}'.", *report.notes]))
        self.warn(*notes, *warnings)


class KINETIQ_OT_refine(PassOperator, bpy.types.Operator):
    """Run the passes on a copy of the action"""

    bl_idname = "kinetiq.refine"
    bl_label = "Refine"
    passes = tuple(PASSES)
    __annotations__ = pass_properties(REFINEMENT)


def _single_pass(name: str) -> type:
    kind = PASSES[name]
    settings = kind.declared() | (ContactSettings.declared() if name in ON_THE_FLOOR else {})
    members: dict[str, Any] = {"bl_idname": f"kinetiq.{kind.operator}", "bl_label": kind.label, "passes": (name,)}
    members |= {"__doc__": kind.__doc__, "__annotations__": pass_properties(settings)}
    return type(f"KINETIQ_OT_{kind.operator}", (PassOperator, bpy.types.Operator), members)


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
            passes, values = json.loads(kept.recipe)
            return self.run_passes(context, armature, tuple(passes), values, kept.unlocked)
        values = sidebar_floor(context) | {name: getattr(context.scene.kinetiq, name) for name in TUNING}
        return self.run_passes(context, armature, self.passes, values, action)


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


classes = (KINETIQ_OT_refine, *map(_single_pass, PASSES), KINETIQ_OT_lock_again, KINETIQ_OT_flip)
