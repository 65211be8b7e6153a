"""Joints that are no part of the humanoid: weapons, jaws, tails, hair. Stages that work on the body leave them be."""

from collections.abc import Sequence
from dataclasses import replace

from ..motion.clip import Clip
from ..motion.scale import joint_scales, with_scales, without_scale_offsets
from ..motion.skeleton import Skeleton
from .anatomy import anatomy_of
from .names import is_twist
from .reparent import from_places, places_of


def extra_joints(rig: Skeleton, with_roots: bool = False) -> list[int]:
    """All that have no role, carry none, and are neither twist bones nor loose bones that follow a part of the body.

    One that has no parent is placed in the world, and so is left out unless `with_roots` is set.
    """
    anatomy = anatomy_of(rig)
    body, in_rig = anatomy.skeleton, anatomy.joints
    owned = rig.role_carriers | {in_rig[joint] for joint in body.role_carriers}
    owned |= {joint for joint, above in zip(in_rig, body.parents, strict=True) if in_rig[above] != rig.parents[joint]}
    return [
        joint
        for joint, parent in enumerate(rig.parents)
        if joint not in owned and (with_roots or parent >= 0) and not is_twist(rig.names[joint])
    ]


def with_unowned(new: Clip, old: Clip, joints: Sequence[int]) -> Clip:
    """New motion for the body, with these joints and all curves as in the old, which has as many frames."""
    skeleton = old.skeleton
    body = skeleton.subtree(skeleton.roles["hips"])
    scales = {joint: scale for joint, scale in joint_scales(old).items() if joint in body}
    below = sorted({joint for top in scales for joint in skeleton.subtree(top)[1:]})
    new = with_joints_of(new, old, joints)
    if below:
        places = places_of(new)
        places[:, below] = places_of(without_scale_offsets(old))[:, below]
        new = with_scales(from_places(new, new.rotations, places), scales)
    return replace(new, curves=old.curves)


def with_joints_of(clip: Clip, source: Clip, joints: Sequence[int]) -> Clip:
    """The clip with some joints moving against their parents as they do in the source, which has as many frames."""
    if not joints:
        return clip
    rotations, places = clip.rotations.copy(), places_of(clip)
    rotations[:, joints], places[:, joints] = source.rotations[:, joints], places_of(source)[:, joints]
    result = from_places(clip, rotations, places)
    return result if places[:, 1:].any() else replace(result, translations=None)
