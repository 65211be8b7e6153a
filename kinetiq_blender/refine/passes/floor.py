"""Stand the body on the floor: no sinking and no floating, while a jump keeps its flight."""

import numpy as np

from ...motion import quat
from ...motion.arrays import EPSILON, UP, Array, cross, length, unit
from ...motion.kinematics import Pose
from ...motion.signals import blur, envelope, inside, smoothstep, weighted_blur, widen
from ...solve.two_bone_ik import turn
from ..contact_points import ContactPoints
from ..ground_query import FLOATING_M, GroundQuery, Stances
from ..settings import FloorSettings

_EDGE_S = 0.1
_LIFT_S = 0.3
_NEGLIGIBLE_M = (0.001, 0.006)
_RISE_M = 0.01
_GRAZE_M = 0.005
_STANDING_M = 0.4
_STANDING_LEGS = np.cos(np.radians(50))
_MOSTLY_STANDING = (0.3, 0.6)
_SPINE_ROUNDS = 3
_FREE_ENOUGH = 0.5
_ARM_EASE_S = 0.5
_MOST_ARM_TURN = np.radians(30)


def correct_height(query: GroundQuery, pose: Pose, stances: Stances, settings: FloorSettings) -> None:
    """Raise or lower the body until what carries it is, on the whole, at the floor."""
    supports = {role: points for role, points in query.figure.supports.items() if stances[role].any()}
    if supports:
        heights = np.array([query.lowest(points, pose) for points in supports.values()])
        # A clip may begin or end as a foot lands or leaves, so its ends count as edges too.
        weights = np.array([inside(np.pad(stances[role], 1), _EDGE_S * query.fps)[1:-1] for role in supports])
        # A foot that is landing or leaving is above its own lowest, and one far above the floor is on a prop.
        rise = (heights + widen(-heights.T, round(_EDGE_S * query.fps)).T) / query.figure.leg_scale
        weights *= np.exp(-np.minimum(rise, FLOATING_M) / _RISE_M) * (heights < 2 * FLOATING_M * query.figure.leg_scale)
        if weights.any():
            error = weighted_blur(heights, weights, settings.ease_s * query.fps)
            query.raise_body(pose, -error * smoothstep(np.abs(error) / query.figure.size, *_NEGLIGIBLE_M))
    if (sunk := -query.clearance(query.figure.torso, pose)).max() > _GRAZE_M * query.figure.size:
        _straighten_spine(query, pose, stances)
        sunk = -query.clearance(query.figure.torso, pose)
    query.raise_body(pose, envelope(np.maximum(sunk, 0.0), _LIFT_S * query.fps))


def _straighten_spine(query: GroundQuery, pose: Pose, stances: Stances) -> None:
    """A figure on its feet bows less where a big head would go through the floor, rather than be lifted off them."""
    figure = query.figure
    spine = figure.skeleton.roles.get("spine", figure.skeleton.roles.get("chest"))
    high = query.above_ground(pose.positions[:, figure.pelvis]) > _STANDING_M * figure.leg_scale
    # A stout figure's hips are high even as it lies, so its legs must be under it too.
    legs = unit(pose.positions[:, [figure.pelvis]] - pose.positions[:, [foot.limb.end for foot in figure.feet]])
    down = (np.array([stances[foot.role] for foot in figure.feet]).T & (legs[..., 1] > _STANDING_LEGS)).any(axis=1)
    share = smoothstep(blur(1.0 * (high & down), _LIFT_S * query.fps), *_MOSTLY_STANDING)[:, None]
    if spine is not None and share.any():
        for _ in range(_SPINE_ROUNDS):
            _tip_up(query, pose, figure.torso, spine, share)


def lift_arms(query: GroundQuery, pose: Pose, joints: Array) -> None:
    """Turn a shoulder or a wrist where the forearm, long fingers or a held prop would go through the floor.

    `joints` says how freely each may turn, from 0 to 1: (joints,) or (frames, joints).
    """
    for points, joint in query.figure.arm_parts:
        if joints[..., joint].any() and query.clearance(points, pose).min() < -_GRAZE_M * query.figure.size:
            for _ in range(2):
                _tip_up(query, pose, points, joint, joints[..., joint, None])


def _tip_up(query: GroundQuery, pose: Pose, points: ContactPoints, joint: int, share: Array) -> None:
    positions, ease = points.place(pose), _ARM_EASE_S * query.fps
    sunk, out = np.maximum(-query.above_ground(positions), 0.0), positions - pose.positions[:, joint, None]
    sunk *= share > _FREE_ENOUGH
    if sunk.any():
        sines = np.clip(np.array([out[..., 1] + sunk, out[..., 1]]) / np.maximum(length(out), EPSILON), -1.0, 0.0)
        angle = np.minimum((np.arcsin(sines[0]) - np.arcsin(sines[1])).max(axis=1), _MOST_ARM_TURN)
        toward = weighted_blur(unit(np.einsum("fp,fpi->fi", sunk, out))[None], sunk.max(axis=1)[None], ease)
        rotation = quat.from_rotvec(share * blur(unit(cross(toward, UP)) * envelope(angle, ease)[:, None], ease / 4))
        turn(pose, query.figure.anatomy.carried(joint), joint, rotation)
