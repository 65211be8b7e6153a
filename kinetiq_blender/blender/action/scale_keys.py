"""Between bones' scale and a clip's scale curves."""

from dataclasses import replace

import numpy as np

from ...jobs.steps import Steps
from ...motion import quat
from ...motion.arrays import Array, cross, dot, length
from ...motion.clip import Clip
from ...motion.curves import Curve, Curves, Property
from ...motion.kinematics import Pose, with_pose, world_positions
from ...motion.scale import UNSCALED, joint_scales, scale_curve, scale_factors, total_scales
from ..rig.controls import Follow
from ..rig.read import Rig
from ..scene.temp_scene import Samples
from ..scene.transforms import compose, invert, rotations_of
from .chunks import in_chunks

_RIG_STRETCH = 0.02
"""A control rig's constraints stretch its bones a little all the time, which no one means to export."""
_NOTHING = 1e-6


def keyed_scale(rig: Rig, scales: Array) -> Curves:
    """From the Scale property (frames, bones, 3) of all bones. On a control rig, a joint has that of its control."""
    curves = dict[Property, Curve]()
    if np.abs(scales - 1).max() >= UNSCALED:
        for joint, bone, axes, size in _scalers(rig):
            curves = {**scale_curve(rig.skeleton.names[joint], axes, scales[:, bone] / size), **curves}
    return curves


def bone_scales(rig: Rig, clip: Clip) -> dict[int, Array]:
    """The reverse: the Scale property (frames, 3) of each bone that the clip scales."""
    scales = joint_scales(clip)
    scalers = _scalers(rig) if scales else []
    return {bone: size * scale_factors(scales[joint], axes) for joint, bone, axes, size in scalers if joint in scales}


def _decomposed(rig: Rig, clip: Clip, poses: Array, placements: Array, inherits: Array) -> Steps[tuple[Clip, Array]]:
    """The clip with its rotations as they are before a parent's uneven scale skews them, and the joints' own scale.

    The clip was made of these `poses` and `placements`, and `inherits` says which joints take on their parent's scale.
    The scale (frames, joints, 3) is along each bone's own axes.
    """
    rest, axes = rig.upright @ rig.bones.rest[rig.joints], _axes(rig, rig.joints)
    from_rest, sizes = invert(rest) @ compose(axes, np.zeros(3)), np.ones((clip.frames, len(axes), 3))

    def in_own_axes(part: slice) -> Array:
        return placements[part, None] @ poses[part, rig.joints] @ from_rest

    wanted = yield from in_chunks(clip.frames, len(axes), in_own_axes)
    if (yield from in_chunks(clip.frames, len(axes), lambda part: np.abs(_sizes(wanted[part]) - 1))).max() < UNSCALED:
        return clip, sizes
    least = np.where(rig.bones.constrained[rig.joints], _RIG_STRETCH, UNSCALED)
    rotations, spaces = quat.identity(*sizes.shape[:2]), np.tile(np.eye(4), (*sizes.shape[:2], 1, 1))
    for joint, parent in enumerate(rig.skeleton.parents):
        turned = rotations[:, parent] if parent >= 0 else quat.identity(clip.frames)
        above = np.tile(np.eye(4), (clip.frames, 1, 1))
        above[:, :3, :3] = spaces[:, parent, :3, :3] if parent >= 0 and inherits[joint] else quat.to_matrix(turned)
        local = invert(above) @ wanted[:, joint]
        own = _sizes(local)
        turn = quat.multiply(rotations_of(local), quat.inverse(quat.from_matrix(axes[joint])))
        turn = turn[_nearest(~is_hidden(own))]
        own = own[_nearest(np.abs(np.linalg.det(above)) > _NOTHING**3)]  # nor does one below it show its scale
        sizes[:, joint] = own = own if np.abs(own - 1).max() >= least[joint] else np.ones(own.shape)
        rotations[:, joint] = quat.multiply(turned, turn)
        spaces[:, joint, :3, :3] = (
            above[:, :3, :3] @ quat.to_matrix(turn) @ (axes[joint] * own[:, None]) @ axes[joint].T
        )
        yield None
    return with_pose(clip, Pose(rotations, world_positions(clip))), sizes


def with_keyed_scale(rig: Rig, clip: Clip, samples: Samples, placements: Array) -> Steps[Clip]:
    """The clip, which was made of these samples, with their `keyed_scale`."""
    clip = replace(clip, curves=keyed_scale(rig, samples.scales))
    if _is_uneven(clip) or (clip.curves and is_hidden(samples.scales).any()):
        clip, _ = yield from _decomposed(rig, clip, samples.poses, placements, _skewed(rig))
    return clip


def is_hidden(scales: Array) -> Array:
    """For scales (..., 3). A bone that is scaled to nothing shows no rotation."""
    return np.abs(scales).min(axis=-1) <= _NOTHING


def with_skew(rig: Rig, clip: Clip, moves: Array) -> Array:
    """The controls' rigid moves (frames, controls, 4, 4) for such a clip, with its scale if that skews any bone."""
    scales, to_armature = total_scales(clip, _skewed(rig)) if _is_uneven(clip) else {}, invert(rig.upright)
    for column, (bone, joint, _) in enumerate(rig.controls):
        if joint in scales and bone == rig.joints[joint]:
            head = rig.skeleton.rest[joint]
            moves[:, column] = (
                moves[:, column] @ to_armature @ compose(scales[joint], head - scales[joint] @ head) @ rig.upright
            )
    return moves


def _skewed(rig: Rig) -> Array:
    return (rig.bones.inherits_shear & ~rig.bones.constrained)[rig.joints]


def _is_uneven(clip: Clip) -> bool:
    return not all(
        np.allclose(each, each[:, :1, :1] * np.eye(3), atol=UNSCALED) for each in joint_scales(clip).values()
    )


def with_played_scale(rig: Rig, clip: Clip, poses: Array, placements: Array) -> Steps[Clip]:
    """For a file, in which every joint inherits scale: the scale that has each bone look as it does in Blender."""
    clip, sizes = yield from _decomposed(rig, clip, poses, placements, np.ones(len(rig.joints), bool))
    curves = dict(clip.curves)
    for name, axes, factors in zip(rig.skeleton.names, _axes(rig, rig.joints), sizes.swapaxes(0, 1), strict=True):
        curves |= scale_curve(name, axes, factors)
    return replace(clip, curves=curves)


def _scalers(rig: Rig) -> list[tuple[int, int, Array, float]]:
    """Each joint with a bone that scales it, that bone's axes, and the scale that it has when the joint has none.

    A limb's IK and FK controls both count. Controls that carry one another, as a spine's do, would scale it twice.
    """
    found = []
    for joint, own in enumerate(rig.joints.tolist()):
        bones = [control.bone for control in rig.controls if (control.joint, control.follow) == (joint, Follow.JOINT)]
        bones = [own] if not rig.controls or (own in bones and not rig.bones.constrained[own]) else bones
        if not any(above in bones for bone in bones for above in rig.bones.ancestors(bone)):
            found += [(joint, bone) for bone in bones]
    axes = _axes(rig, np.array([bone for _, bone in found], int))
    return [(*each, axes[at], rig.root_scale if each[1] == rig.joints[0] else 1.0) for at, each in enumerate(found)]


def _axes(rig: Rig, bones: Array) -> Array:
    return quat.to_matrix(rotations_of(rig.upright @ rig.bones.rest[bones]))


def _sizes(matrices: Array) -> Array:
    """The length of each axis. That of Z is negative in a mirror image, as `rotations_of` takes it to be."""
    x, y, z = (matrices[..., :3, column] for column in range(3))
    return np.stack([length(x), length(y), length(z) * np.where(dot(cross(x, y), z) < 0, -1, 1)], axis=-1)


def _nearest(is_sound: Array) -> Array:
    """For each frame, the nearest that is sound."""
    sound, frames = np.flatnonzero(is_sound), np.arange(len(is_sound))
    return sound[np.rint(np.interp(frames, sound, np.arange(len(sound)))).astype(int)] if len(sound) else frames
