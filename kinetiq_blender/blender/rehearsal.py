"""Trying channels out on a copy of a control rig, stripped of what does not move its body."""

from collections.abc import Callable

import bpy

from ..motion.arrays import Array
from .action import TRANSFORMS
from .bones import Basis
from .curves import Curves
from .rig import Rig
from .space import read_array
from .stage import Stage, open_stage


def rehearsal(
    context: bpy.types.Context, armature: bpy.types.Object, rig: Rig, frames: Array, write: Callable[[Basis], Curves]
) -> Callable[[Basis], Array]:
    """A function that gives the poses for some channels, and leaves nothing behind.

    They are right for the controls, the bones that play roles, and all that those depend on.
    """

    def play(basis: Basis) -> Array:
        curves = write(basis)
        try:
            with open_stage(context.scene) as stage:
                copy = stage.add_playing(armature, curves)
                _drop_idle_constraints(copy, rig)
                _bake_in_still_curves(stage, copy, curves, frames[0])
                return stage.play(copy, frames).poses
        finally:
            bpy.data.actions.remove(curves.action)

    return play


def _drop_idle_constraints(copy: bpy.types.Object, rig: Rig) -> None:
    """A face rig has more constraints than the body."""
    bones = copy.pose.bones
    needed = {rig.skeleton.names[joint] for joint in rig.skeleton.roles.values()}
    needed |= {rig.bones.names[control.bone] for control in rig.controls}
    # An IK constraint moves the bones above its own.
    needed |= {bone.name for bone in bones if any(each.type in {"IK", "SPLINE_IK"} for each in bone.constraints)}
    for driver in copy.animation_data.drivers:
        needed |= {target.bone_target for variable in driver.driver.variables for target in variable.targets}
    pending = list(needed)
    while pending:
        if bone := bones.get(pending.pop()):
            found = {bone.parent.name} if bone.parent else set()
            for constraint in bone.constraints:
                for holder in (constraint, *getattr(constraint, "targets", ())):
                    found |= {getattr(holder, name, "") for name in ("subtarget", "pole_subtarget", "space_subtarget")}
            pending += found - needed
            needed |= found
    for bone in bones:
        bone.custom_shape = None
        if bone.name not in needed:
            for constraint in list(bone.constraints):
                bone.constraints.remove(constraint)


def _bake_in_still_curves(stage: Stage, copy: bpy.types.Object, curves: Curves, frame: int) -> None:
    """Most of a control rig's curves have one key, and each costs as much to evaluate as one that moves."""
    posed = copy.evaluated_get(stage.evaluate(frame)).pose.bones
    for attribute in TRANSFORMS:
        copy.pose.bones.foreach_set(attribute, read_array(posed, attribute, len(getattr(posed[0], attribute))).ravel())
    for curve in curves.all():
        on_bone = curve.data_path.startswith("pose.bones") and curve.data_path.rpartition("].")[2] in TRANSFORMS
        if on_bone and len(curve.keyframe_points) == 1 and not curve.modifiers:
            curves.remove(curve)
    copy.update_tag()
