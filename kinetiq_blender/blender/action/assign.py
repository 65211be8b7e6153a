"""Which action an armature plays, and its NLA tracks."""

from collections.abc import Iterator

import bpy
import numpy as np

from ...errors import KinetiqError
from ...motion.arrays import Array
from .fcurves import Channel, FCurves
from .unkeyed import restore_unkeyed

TRANSFORMS = ("location", "rotation_quaternion", "rotation_euler", "rotation_axis_angle", "scale")
OBJECT_TRANSFORMS = (*TRANSFORMS, "delta_location", "delta_rotation_quaternion", "delta_rotation_euler", "delta_scale")
UNNAMED = "Motion"


def action_name(text: str) -> str:
    """Text as one line. Blender itself shortens a long name, and numbers one that is taken."""
    return " ".join(text.split()) or UNNAMED


def play(armature: bpy.types.Object, curves: FCurves) -> list[str]:
    """Make the action the one that plays, in full, and keep the one it replaces. Returns what the user should know."""
    data = armature.animation_data_create()
    data.use_tweak_mode = False
    for action in (data.action, curves.action):
        if action and not action.library:
            action.use_fake_user = True
    warnings = []
    if any(_strips(data)) and (data.action_blend_type, data.action_influence) != ("REPLACE", 1.0):
        warnings.append("The action's NLA blending is now Replace at full influence, so that it plays in full.")
    restore_unkeyed(armature)
    curves.assign_to(data)
    data.action_blend_type, data.action_influence = "REPLACE", 1.0
    # Strips that come earlier keep their time, so that takes can be laid one after another.
    data.action_extrapolation = "HOLD_FORWARD" if any(_strips(data)) else "HOLD"
    for track in data.nla_tracks:
        if track.is_solo:
            track.is_solo = False
            warnings.append(f"The NLA track '{track.name}' is no longer solo, as it would hide the new action.")
    return warnings


def is_animated(armature: bpy.types.Object) -> bool:
    data = armature.animation_data
    return bool(data and (data.action or any(_strips(data))))


def on_screen(context: bpy.types.Context, armature: bpy.types.Object) -> tuple[str, float, float]:
    """A name for what the armature is playing, and its first and last frame."""
    curves = FCurves.used_by(armature.animation_data)
    if curves and curves.all() and not armature.animation_data.use_tweak_mode:
        first, last = curves.action.frame_range
        return curves.action.name, first, last
    if strips := _nla_range(armature):
        return armature.name, *strips
    targets = {getattr(each, "target", None) for bone in armature.pose.bones for each in bone.constraints}
    if targets - {None, armature}:
        return armature.name, context.scene.frame_start, context.scene.frame_end
    raise KinetiqError(f"'{armature.name}' is not animated. Give it an action, or choose another armature.")


def _nla_range(armature: bpy.types.Object) -> tuple[float, float] | None:
    """From the first to the last frame of the strips that play."""
    data = armature.animation_data
    tracks = [track for track in data.nla_tracks if not track.mute] if data and data.use_nla else []
    strips = [strip for track in tracks for strip in track.strips if not strip.mute]
    return (min(s.frame_start for s in strips), max(s.frame_end for s in strips)) if strips else None


def object_holds(armature: bpy.types.Object, frames: Array) -> list[Channel]:
    """Keys that hold the object where it is now, for each transform that its action or NLA strips animate."""
    data = armature.animation_data
    users = [data, *_strips(data)] if data else []
    keyed = {curve.data_path for user in users if (curves := FCurves.used_by(user)) for curve in curves.all()}
    return [
        Channel(path, "Object Transforms", frames[:1], np.array([getattr(armature, path)]))
        for path in OBJECT_TRANSFORMS
        if path in keyed
    ]


def push_to_nla(armature: bpy.types.Object) -> bpy.types.NlaStrip:
    """Move the active action to a new track above the others, where it plays as it did."""
    data = armature.animation_data
    curves = FCurves.used_by(data)
    if not curves or not curves.all():
        raise KinetiqError(f"'{armature.name}' has no action to push. Generate or choose one first.")
    if data.use_tweak_mode:
        raise KinetiqError("That action is already an NLA strip, in Tweak Mode. Press Tab in the NLA editor to leave.")
    track = data.nla_tracks.new()
    track.name = curves.action.name
    start = curves.action.frame_range[0]
    strip = track.strips.new(curves.action.name, int(start), curves.action)
    curves.assign_to(strip)
    strip.frame_start_ui = start
    strip.blend_type, strip.extrapolation = data.action_blend_type, data.action_extrapolation
    if data.action_influence < 1.0:
        strip.use_animated_influence, strip.influence = True, data.action_influence
        strip.keyframe_insert("influence", frame=start)
    data.action, data.use_nla = None, True
    return strip


def _strips(data: bpy.types.AnimData) -> Iterator[bpy.types.NlaStrip]:
    pending = [strip for track in data.nla_tracks for strip in track.strips]
    while pending:
        strip = pending.pop()
        pending.extend(strip.strips)  # a meta strip holds others
        yield strip
