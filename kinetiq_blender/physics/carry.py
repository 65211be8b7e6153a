"""Move and turn a whole body, while the limbs that carry it stay where they are."""

import numpy as np

from ..motion import quat
from ..motion.arrays import EPSILON, Array, length
from ..motion.kinematics import Pose
from ..motion.signals import bridge
from ..refine.limbs import Foot
from ..refine.passes.foot_lock import height_to_spare, longest_span
from ..solve.two_bone_ik import reach, turn
from .support import TRUNK, Supported

_RELEASE_S = 0.12
_CLEARANCE_M = 0.027  # a foot that is lower keeps its path, since a change there would read as sliding
# The shares of their heights that the trunk, knees and hands may lose, and the hips over a planted foot.
_MOST_DIP, _MOST_CROUCH = 0.8, 0.4


class Carrier:
    """On fixed frames nothing is moved."""

    def __init__(self, body: Supported) -> None:
        self._body, self._fixed = body, body.intent.fixed
        near = _CLEARANCE_M * body.query.figure.size
        self._limbs = [
            (each, body.bearing[each.role] | (body.heights[each.role] < near), longest_span(body.pose, each.limb))
            for each in body.query.figure.extremities
            if isinstance(each, Foot) or body.bearing[each.role].any()
        ]

    def moved(self, shifts: Array, turns: Array, about: Array) -> Pose:
        """Each is (frames, 3), with turns as rotation vectors."""
        body, was = self._body, self._body.pose
        figure, release = body.query.figure, _RELEASE_S * body.clip.fps
        pose, joints, rotations = Pose(*map(np.array, was)), figure.body_joints, quat.from_rotvec(turns)
        out = (was.positions[:, joints] - about[:, None]) @ quat.to_matrix(quat.inverse(rotations))
        pose.positions[:, joints] = out + (about + shifts)[:, None]
        pose.rotations[:, joints] = quat.multiply(rotations[:, None], was.rotations[:, joints])
        for each, planted, span in self._limbs:
            limb, hip = each.limb, pose.positions[:, each.limb.upper]
            place, carried = was.positions[:, limb.end], pose.positions[:, limb.end]
            back = bridge(np.column_stack([place - carried, -turns]), planted | self._fixed, release)
            target = carried + back[:, :3]
            # A limb that comes down with the body draws in, as it nears the floor.
            near, drop = _CLEARANCE_M * figure.size, place[:, 1] - target[:, 1]
            spare = np.maximum(body.heights[each.role] - near, 0.0)
            room = spare * spare / (spare + near) + EPSILON
            target[:, 1] = place[:, 1] - np.where(drop > 0, drop / (1 + (drop / room) ** 4) ** 0.25, drop)
            distance = np.maximum(length(target - hip), EPSILON)
            reach(pose, limb, hip + (target - hip) * np.minimum(span / distance, 1.0)[:, None])
            turn(pose, limb.end_joints, limb.end, quat.from_rotvec(back[:, 3:]))
        return pose

    def highest(self, shifts: Array, turns: Array, about: Array) -> Array:
        """(frames,) how far up the body can be shifted, with the rest of this move, before a planted limb lets go."""
        positions, rotations, rises = self._body.pose.positions, quat.from_rotvec(turns), []
        for each, planted, span in self._limbs:
            hip = about + shifts * (1, 0, 1) + quat.rotate(rotations, positions[:, each.limb.upper] - about)
            rises.append(np.where(planted, -height_to_spare(hip - positions[:, each.limb.end], span), np.inf))
        return np.min(rises, axis=0)

    def lowest(self) -> Array:
        """(frames,) how far down it can be shifted, as a height of zero or less."""
        body, positions = self._body, self._body.pose.positions
        drawn_in = {each.role for each, _, _ in self._limbs}
        rooms = [_MOST_DIP * height for role, height in body.heights.items() if role not in drawn_in]
        for each, planted, _ in self._limbs:
            above = positions[:, each.limb.upper, 1] - positions[:, each.limb.end, 1]
            rooms.append(np.where(planted, _MOST_CROUCH * above, np.inf))
        return -np.maximum(np.min(rooms, axis=0), 0.0) * ~body.bearing[TRUNK]
