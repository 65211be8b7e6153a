"""A clip on its rig's anatomical tree, where parent-relative channels can be mixed without tearing a foot off."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ..motion import quat
from ..motion.arrays import Array
from ..motion.clip import Clip
from ..motion.kinematics import Pose, joint_rotations, with_pose, world_pose
from ..motion.skeleton import Skeleton
from .anatomy import anatomy_of
from .tree import regrown


class Reparented:
    """`skeleton` has all the joints of a mapped rig. The hips are joint 0, and a root bone is a root beside them."""

    def __init__(self, rig: Skeleton) -> None:
        anatomy = anatomy_of(rig)
        carriers = [-1 if parent < 0 else anatomy.joints[parent] for parent in anatomy.skeleton.parents]
        parents = dict(zip(anatomy.joints, carriers, strict=True))
        parents |= {
            joint: rig.parents[joint] if rig.parents[joint] not in parents else -1 for joint in anatomy.grounded
        }
        self.rig = rig
        self.skeleton, self.joints = regrown(rig, parents)

    def apply(self, clip: Clip) -> Clip:
        return _reordered(clip, self.skeleton, self.joints)

    def restore(self, clip: Clip) -> Clip:
        return _reordered(clip, self.rig, np.argsort(self.joints).tolist())


def places_of(clip: Clip) -> Array:
    """(frames, joints, 3) all of a clip's position channels as one: the root's path, then the others' translations."""
    places = np.zeros((clip.frames, len(clip.skeleton), 3)) if clip.translations is None else clip.translations.copy()
    places[:, 0] = clip.root
    return places


def from_places(clip: Clip, rotations: Array, places: Array) -> Clip:
    """The clip with other channels."""
    translations = np.concatenate([np.zeros_like(places[:, :1]), places[:, 1:]], axis=1)
    return replace(
        clip, rotations=rotations, root=places[:, 0], translations=translations if translations.any() else None
    )


def with_joints_turned(clip: Clip, turns: Mapping[int, Array]) -> Clip:
    """Joints of one chain, parents first, each turned by world rotations with all that it carries in a real body."""
    rig, anatomy = clip.skeleton, anatomy_of(clip.skeleton)
    if any(set(anatomy.carried(joint)) != set(rig.subtree(joint)) for joint in turns):
        tree = Reparented(rig)
        rotations = {tree.joints.index(joint): each for joint, each in turns.items()}
        return tree.restore(_with_branches_turned(tree.apply(clip), rotations))
    return _with_branches_turned(clip, turns)


def _with_branches_turned(clip: Clip, turns: Mapping[int, Array]) -> Clip:
    rotations, above = clip.rotations.copy(), quat.identity()
    for joint, turn in turns.items():
        world = quat.multiply(above, joint_rotations(clip, joint))
        rotations[:, joint] = quat.multiply(
            rotations[:, joint], quat.multiply(quat.inverse(world), quat.multiply(turn, world))
        )
        above = quat.multiply(turn, above)
    return replace(clip, rotations=rotations)


def _reordered(clip: Clip, skeleton: Skeleton, joints: list[int]) -> Clip:
    pose = world_pose(clip)
    return with_pose(replace(clip, skeleton=skeleton), Pose(pose.rotations[:, joints], pose.positions[:, joints]))
