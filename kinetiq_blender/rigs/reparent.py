"""A clip on its rig's anatomical tree, where parent-relative channels can be mixed without tearing a foot off."""

from dataclasses import replace

import numpy as np

from ..motion.arrays import Array
from ..motion.clip import Clip
from ..motion.kinematics import Pose, with_pose, world_pose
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


def _reordered(clip: Clip, skeleton: Skeleton, joints: list[int]) -> Clip:
    pose = world_pose(clip)
    return with_pose(replace(clip, skeleton=skeleton), Pose(pose.rotations[:, joints], pose.positions[:, joints]))
