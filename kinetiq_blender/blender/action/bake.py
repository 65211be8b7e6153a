"""A clip as a new action."""

from itertools import chain

import bpy
import numpy as np

from ...jobs.steps import Progress, Steps, sliced
from ...motion.arrays import Array
from ...motion.clip import Clip
from ..rig.bones import Basis, Bones
from ..rig.read import Rig
from ..scene.temp_data import draft
from .assign import action_name, object_holds
from .bake_controls import astray, rehearsal, rest_targets, solve
from .channels import bone_channels
from .fcurves import Channel, FCurves


@sliced
def key_clip(
    context: bpy.types.Context, armature: bpy.types.Object, rig: Rig, clip: Clip, placement: Array, name: str
) -> Steps[tuple[FCurves, list[str]]]:
    """An action, not yet assigned, that plays a clip on the rig's own skeleton from the playhead; and any warnings."""
    frames = context.scene.frame_current + np.arange(clip.frames)
    holds = object_holds(armature, frames)
    yield Progress("Keying")
    moves = yield from rig.to_moves(clip, placement)
    targets = yield from rest_targets(rig, moves)
    with rehearsal(context, armature, rig, frames) as rehearse:
        basis, poses = yield from solve(rig, targets, rig.bones.rest[None], rehearse)
    warnings = astray(rig, moves, poses)
    return (yield from new_action(armature, name, holds, rig.bones, basis, rig.held, frames)), warnings


def new_action(
    armature: bpy.types.Object, name: str, holds: list[Channel], bones: Bones, basis: Basis, held: Array, frames: Array
) -> Steps[FCurves]:
    curves = FCurves.new(action_name(name), armature)
    with draft(curves.action):
        yield Progress("Keying", 1.0)
        yield from curves.add(chain(holds, bone_channels(bones, basis, held, frames)))
    return curves
