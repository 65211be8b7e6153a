"""Trying channels out on a copy of a control rig, stripped of what does not move its body."""

from collections.abc import Callable

import bpy

from ..motion.arrays import Array
from .bones import Basis
from .curves import Curves
from .rig import Rig
from .stage import open_stage


def rehearsal(
    context: bpy.types.Context, armature: bpy.types.Object, rig: Rig, frames: Array, write: Callable[[Basis], Curves]
) -> Callable[[Basis, slice], Array]:
    """A function that gives the poses for some channels on some of the frames, and leaves nothing behind.

    They are right for the controls, the bones that play roles, and all that those depend on.
    """

    def play(basis: Basis, which: slice) -> Array:
        curves = write(basis)
        try:
            with open_stage(context.scene) as stage:
                copy = stage.add_playing(armature, curves)
                _drop_idle_constraints(copy, rig)
                if copy.data != armature.data:  # the stage's own, in which bendy bones can be straight
                    copy.data.bones.foreach_set("bbone_segments", [1] * len(rig.bones))
                return stage.play(copy, frames[which]).poses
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
