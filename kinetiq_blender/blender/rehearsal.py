"""Trying channels out on a copy of a control rig, stripped of what does not move its body."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

import bpy

from ..motion.arrays import Array
from . import scratch
from .bones import Basis
from .channels import bone_channels
from .curves import Curves
from .rig import Rig
from .slicing import Steps
from .stage import Stage, open_stage
from .unkeyed import restore_unkeyed

_ON_A_BONE = re.compile(r'pose\.bones\["((?:[^"\\]|\\.)*)"\]\.?(.*)')


@contextmanager
def rehearsal(
    context: bpy.types.Context,
    armature: bpy.types.Object,
    rig: Rig,
    frames: Array,
    write: Callable[[Basis], Steps[Curves]] | None = None,
) -> Iterator[Callable[[Basis, slice], Steps[Array]]]:
    """A function that gives the poses for some channels on some of the frames. Nothing is left behind.

    They are right for the controls, the bones that play roles, and all that those depend on. `write` puts the
    channels among an action's other curves; without it, the rig's other bones are at rest.
    """
    with ExitStack() as stack:

        @cache
        def cast() -> tuple[Stage, bpy.types.Object]:
            rig.check_names(armature)
            stage = stack.enter_context(open_stage(context.scene))
            copy = stage.add(armature)
            _drop_idle_constraints(copy, rig)
            if armature.data.animation_data:  # as on Rigify, whose bendy bones move no joint, and can be straight
                copy.data.bones.foreach_set("bbone_segments", [1] * len(rig.bones))
            return stage, copy

        def play(basis: Basis, which: slice) -> Steps[Array]:
            stage, copy = cast()
            yield None
            curves = yield from write(basis) if write else _moving_curves(copy, rig, basis, frames)
            scratch.hold(curves.action)
            try:
                yield from stage.give(copy, curves)
                return (yield from stage.playing(copy, frames[which], "Placing the controls")).poses
            finally:
                scratch.discard(curves.action)

        yield play


def _moving_curves(copy: bpy.types.Object, rig: Rig, basis: Basis, frames: Array) -> Steps[Curves]:
    """Four in five of the channels are still, and are set on the copy at far less than the cost of a curve."""
    restore_unkeyed(copy)
    moving = []
    for channel in bone_channels(rig.bones, basis, rig.held, frames):
        if len(channel.frames) > 1:
            moving.append(channel)
        else:
            setattr(copy.pose.bones[channel.group], channel.path.rpartition(".")[2], channel.values[0])
        yield None
    curves = Curves.new(".Kinetiq Rehearsal", copy)
    with scratch.draft(curves.action):
        yield from curves.add(moving)
    copy.animation_data.use_tweak_mode = False
    curves.assign_to(copy.animation_data)
    return curves


def _drop_idle_constraints(copy: bpy.types.Object, rig: Rig) -> None:
    """A face rig has more constraints than the body."""
    bones = copy.pose.bones
    needed = {rig.skeleton.names[joint] for joint in rig.skeleton.roles.values()}
    needed |= {rig.bones.names[control.bone] for control in rig.controls}
    # An IK constraint moves the bones above its own.
    needed |= {bone.name for bone in bones if any(each.type in {"IK", "SPLINE_IK"} for each in bone.constraints)}
    for driver in copy.animation_data_create().drivers:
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
    drivers = copy.animation_data.drivers
    for driver in list(drivers):
        if (match := _ON_A_BONE.match(driver.data_path)) and (
            bpy.utils.unescape_identifier(match[1]) not in needed or match[2].startswith("bbone_")
        ):
            drivers.remove(driver)
