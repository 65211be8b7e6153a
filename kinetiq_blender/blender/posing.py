"""The channels that make a rig play a clip, found with Blender's own evaluation where the rig has constraints."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ..motion.arrays import Array, length
from .bones import Basis, basis_for
from .controls import Follow, control_moves
from .rig import Rig
from .space import apply, invert

MAX_ROUNDS = 6
_SETTLED = 2e-4
"""A round that changes no quaternion by more than this, nor any location by this share of the height, is the last."""
_SQUASH_RANGE = (0.8, 1.2)
_ASTRAY = 0.03
"""A joint further from its place than this share of the character's height is not following."""


def carried(rig: Rig, moves: Array) -> Array:
    """The joints' moves (frames, joints, 4, 4) as those of the controls."""
    heads = rig.bones.heads
    joint_heads = heads[rig.joints]
    return np.stack([control_moves(c, rig.skeleton, joint_heads, heads[c.bone], moves) for c in rig.controls], axis=1)


def control_bones(rig: Rig) -> Array:
    return np.array([control.bone for control in rig.controls])


def solve(rig: Rig, targets: Array, poses: Array, play: Callable[[Basis], Array]) -> tuple[Basis, Array | None]:
    """The channels that bring the controls to `targets` (frames, controls, 4, 4), and the poses last played, if any.

    `poses` (frames or 1, bones, 4, 4) is a pose that the rig is known to take, and `play` gives the pose for some
    channels. A control's parent may be moved by constraints on other controls, so each round settles another layer.
    """
    targets = _with_hips_free(rig, targets)
    basis = basis_against(rig, targets, poses)
    if not rig.bones.constrained.any():
        return basis, None
    for _ in range(MAX_ROUNDS):
        poses = play(basis)
        before, basis = basis, basis_against(rig, targets, poses)
        basis = replace(basis, scales=_unsquashed(rig, before.scales, poses))
        turned = np.minimum(length(basis.rotations - before.rotations), length(basis.rotations + before.rotations))
        moved = length(basis.locations - before.locations) * length(rig.upright[:3, 0]) / rig.height
        if max(turned.max(), moved.max()) < _SETTLED:
            break
    return basis, poses


def basis_against(rig: Rig, targets: Array, poses: Array) -> Basis:
    """Each control's parent is taken to move with the nearest control above it, from where `poses` has the two."""
    chosen = control_bones(rig)
    parents = rig.bones.parents[chosen]
    anchors = np.where(parents >= 0, rig.bones.nearest(chosen)[parents], -1)
    # IK controls hang from bones that follow the root by a constraint, so guessing that saves a round.
    is_root = chosen == rig.joints[0]
    if is_root.any():
        anchors[(anchors < 0) & (parents >= 0) & rig.bones.constrained[parents]] = is_root.argmax()
    parent_poses = targets[:, anchors]
    loose, between = anchors < 0, (anchors >= 0) & (chosen[anchors] != parents)
    parent_poses[:, loose] = poses[:, parents[loose]]
    parent_poses[:, between] = (
        parent_poses[:, between] @ invert(poses[:, chosen[anchors[between]]]) @ poses[:, parents[between]]
    )
    return basis_for(rig.bones, chosen, targets, parent_poses)


def astray(rig: Rig, moves: Array, poses: Array | None) -> list[str]:
    """A warning if constraints keep the body from where `moves` would put it."""
    if poses is None:
        return []
    joints = np.array(sorted(rig.skeleton.roles.values()))
    bones = rig.joints[joints]
    gaps = length(apply(moves[:, joints], rig.bones.heads[bones]) - poses[..., :3, 3][:, bones]).max(axis=0)
    gaps = gaps * length(rig.upright[:3, 0])
    is_astray = gaps > _ASTRAY * rig.height
    if not is_astray.any():
        return []
    first = is_astray.argmax()
    return [
        f"Constraints or drivers hold bone '{rig.bones.names[bones[first]]}' up to {100 * gaps[first]:.0f} cm from "
        "the motion. Turn them off, or point its role at the rig's controls in the Bone Map panel."
    ]


def _unsquashed(rig: Rig, scales: Array, poses: Array) -> Array:
    """A stretchy IK chain shortens as it bends. Like Rigify's own snapping, make up for that on its first control."""
    chains = [column for column, control in enumerate(rig.controls) if control.follow is Follow.BEND]
    scales = scales.copy()
    scales[:, chains] /= np.clip(length(poses[..., :3, 1][:, control_bones(rig)[chains]]), *_SQUASH_RANGE)
    return scales


def _with_hips_free(rig: Rig, targets: Array) -> Array:
    """Hips that are connected to their parent cannot be moved, so the parent carries them."""
    bones, column = rig.bones, {control.bone: column for column, control in enumerate(rig.controls)}
    bone = rig.joints[rig.skeleton.roles["hips"]]
    targets = targets.copy()
    while bones.connected[bone] and bone in column and (parent := bones.parents[bone]) in column:
        reached = apply(targets[:, column[parent]] @ invert(bones.rest[parent]), bones.heads[bone])
        targets[:, column[parent], :3, 3] += targets[:, column[bone], :3, 3] - reached
        bone = parent
    return targets
