"""What goes to the target beside the body's motion: morph weights, and by name, extra joints and scale keys."""

from dataclasses import replace

import numpy as np

from ..motion import quat
from ..motion.arrays import Array
from ..motion.clip import Clip
from ..motion.curves import Kind, of_kind
from ..motion.scale import UNSCALED, joint_scales, with_scales, without_scale_offsets
from ..motion.skeleton import Skeleton
from ..rigs.anatomy import anatomy_of
from ..rigs.extras import extra_joints
from ..rigs.names import without_namespace
from ..rigs.reparent import from_places, places_of
from ..rigs.stance import leg_length, upright
from ..rigs.t_pose import matching_pose
from .twist import twist_bones


def with_extras(result: Clip, source: Clip) -> Clip:
    """`result` is the source's body on the target.

    An extra joint takes the motion of its namesake, if they hang from the same joint of the body. Scale keys go with
    it. Those of the body go only between like rigs, as squash and stretch suits no other, and only if they change: a
    steady scale is the source's build.
    """
    target, curves = result.skeleton, {**of_kind(source.curves, Kind.MORPH), **of_kind(source.curves, Kind.TIME)}
    result, twins, scales = replace(result, curves=curves), namesakes(source.skeleton, target), joint_scales(source)
    same = {joint: source.skeleton.roles[role] for role, joint in target.roles.items() if role in source.skeleton.roles}
    is_like = all(twins.get(joint) == twin for joint, twin in same.items())
    unowned = set(twins) - set(same)
    extras, theirs = {}, set(extra_joints(source.skeleton)) if unowned else set()
    for joint in sorted(unowned.intersection(extra_joints(target)) - twist_bones(target)) if theirs else ():
        if twins[joint] in theirs and (twins | same).get(target.parents[joint]) == source.skeleton.parents[twins[joint]]:
            extras[joint] = twins[joint]
    scaled = {
        joint: twin
        for joint, twin in twins.items()
        if twin in scales and (joint in extras or (is_like and np.ptp(scales[twin], axis=0).max() > UNSCALED))
    }
    if not extras and not scaled:
        return result

    our_turns, their_turns = _to_matching_pose(target), _to_matching_pose(source.skeleton)

    def to_target(joint: int) -> Array:
        return quat.multiply(quat.inverse(our_turns[joint]), their_turns[twins[joint]])

    rotations, places, moves = result.rotations.copy(), places_of(result), places_of(without_scale_offsets(source))
    for joint, twin in extras.items():
        turn = to_target(joint)
        rotations[:, joint] = quat.multiply(quat.multiply(turn, source.rotations[:, twin]), quat.inverse(turn))
        places[:, joint] = quat.rotate(turn, moves[:, twin]) * leg_length(target) / leg_length(source.skeleton)
    turns = {joint: quat.to_matrix(to_target(joint)) for joint in scaled}
    moved = from_places(result, rotations, places)
    return with_scales(moved, {joint: turn @ scales[twins[joint]] @ turn.T for joint, turn in turns.items()})


def namesakes(source: Skeleton, target: Skeleton) -> dict[int, int]:
    """The source's joint for each of the target's that it has."""
    joints = {without_namespace(name): joint for joint, name in enumerate(source.names)}
    names = (without_namespace(name) for name in target.names)
    return {joint: joints[name] for joint, name in enumerate(names) if name in joints}


def _to_matching_pose(rig: Skeleton) -> Array:
    anatomy, turns = anatomy_of(rig), np.tile(upright(rig), (len(rig), 1))
    turns[anatomy.joints] = matching_pose(anatomy.skeleton)
    return turns
