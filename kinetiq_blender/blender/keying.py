"""A clip as a new action."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy
import numpy as np

from ..motion.arrays import Array
from ..motion.clip import Clip
from .action import action_name, object_holds
from .channels import bone_channels
from .curves import Curves
from .posing import astray, carried, control_bones, solve
from .rehearsal import rehearsal
from .rig import Rig


def key_clip(
    context: bpy.types.Context, armature: bpy.types.Object, rig: Rig, clip: Clip, placement: Array, name: str
) -> tuple[Curves, list[str]]:
    """An action, not yet assigned, that plays a clip on the rig's own skeleton from the playhead; and any warnings."""
    frames = context.scene.frame_current + np.arange(clip.frames)
    moves = rig.to_moves(clip, placement)
    targets = carried(rig, moves) @ rig.bones.rest[control_bones(rig)]
    with rehearsal(context, armature, rig, frames) as rehearse:
        basis, poses = solve(rig, targets, rig.bones.rest[None], rehearse)
    with discarded_on_failure(Curves.new(action_name(name), armature)) as curves:
        curves.add([*object_holds(armature, frames), *bone_channels(rig.bones, basis, rig.held, frames)])
    return curves, astray(rig, moves, poses)


@contextmanager
def discarded_on_failure(curves: Curves) -> Iterator[Curves]:
    try:
        yield curves
    except BaseException:
        bpy.data.actions.remove(curves.action)
        raise
