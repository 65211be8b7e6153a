"""The joints that a character looks with, and the way that each faces."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..motion import quat
from ..motion.arrays import Array, length, stacked
from ..motion.clip import Clip
from ..motion.kinematics import Pose, world_pose
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from ..refine.limbs import STANDARD_LEG_M
from ..rigs.anatomy import anatomy_of
from ..rigs.eyes import eye_joints
from ..rigs.roles import SPINE
from ..rigs.stance import is_posed, leg_length, skin_of, upright
from ..rigs.t_pose import Adjustments, matching_pose
from ..rigs.tree import lineage

NECK_SHARE = 0.45
"""Of the head's turn against the chest. The head's own joint takes the rest."""
# From the head's joint, on the standard figure.
_USUAL_SKULL_M = np.array([[-0.08, -0.05, -0.09], [0.08, 0.19, 0.11]])
_EYE_DEPTH = 0.85  # of the way from the back of the skull to its front


@dataclass(frozen=True, eq=False)
class Face:
    """For a mapped rig. One with no head bone looks with the highest bone of its spine."""

    skeleton: Skeleton
    body: Body | None = None
    adjustments: Adjustments | None = None

    @cached_property
    def _column(self) -> list[int]:
        """From the hips to the head, with any bones between those that have roles."""
        anatomy = anatomy_of(self.skeleton)
        top = next(anatomy.skeleton.roles[role] for role in SPINE[::-1] if role in self.skeleton.roles)
        return [anatomy.joints[joint] for joint in lineage(anatomy.skeleton, top)]

    @property
    def can_turn(self) -> bool:
        return "head" in self.skeleton.roles or "neck" in self.skeleton.roles

    @property
    def head(self) -> int:
        return self._column[-1]

    @property
    def neck(self) -> list[int]:
        return self._column[self._column.index(self.skeleton.roles.get("neck", self.head)) : -1]

    @property
    def spine(self) -> list[int]:
        return self._column[1 : -1 - len(self.neck)]

    @property
    def chest(self) -> int:
        return (self._column[:1] + self.spine)[-1]

    @cached_property
    def eyes(self) -> tuple[int, ...]:
        return eye_joints(self.skeleton)

    @cached_property
    def scale(self) -> float:
        return leg_length(self.skeleton) / STANDARD_LEG_M

    @cached_property
    def _to_rest(self) -> Array:
        """(joints, 4) from standing straight and facing +Z to the rest pose."""
        turns = np.tile(upright(self.skeleton), (len(self.skeleton), 1))
        if self.adjustments or is_posed(self.skeleton):
            anatomy = anatomy_of(self.skeleton)
            turns[anatomy.joints] = matching_pose(anatomy.skeleton, anatomy.body(self.body), self.adjustments)
        return quat.inverse(turns)

    def axes(self, rotations: Array, joint: int) -> Array:
        """From a joint's world rotations, those that take +Z to where it faces and +Y to its top."""
        return quat.multiply(rotations, self._to_rest[joint])

    def facing(self, pose: Pose, joint: int) -> Array:
        return self.axes(pose.rotations[:, joint], joint)

    def _from_head(self, points: Array) -> Array:
        return quat.rotate(quat.inverse(self._to_rest[self.head]), points - self.skeleton.rest[self.head])

    @cached_property
    def skull(self) -> Array:
        """(2, 3) the corners of its box, in the head's axes. Its height is the face's, so that ears do not count."""
        carried = anatomy_of(self.skeleton).carried(self.head).tolist()
        if self.body is None or not len(skin := self._from_head(skin_of(self.body, carried))):
            return _USUAL_SKULL_M * self.scale
        # Long hair hangs behind and below.
        skin = above if len(above := skin[skin[:, 1] > 0]) else skin
        box = np.array([skin.min(axis=0), skin.max(axis=0)])
        box[1, 1] = skin[skin[:, 2] >= box[:, 2].mean(), 1].max()
        box[0, 1] -= np.ptp(box[:, 1]) * _USUAL_SKULL_M[0, 1] / -_USUAL_SKULL_M[1, 1]
        return box

    @cached_property
    def between_eyes(self) -> Array:
        """From the head's joint, in its axes. Without eye bones, that is halfway up the front of the skull."""
        if self.eyes:
            return self._from_head(self.skeleton.rest[list(self.eyes)].mean(axis=0))
        low, high = self.skull
        return np.array([0.0, (low[1] + high[1]) / 2, low[2] + _EYE_DEPTH * (high[2] - low[2])])

    @property
    def eyes_at_rest(self) -> Array:
        return self.skeleton.rest[self.head] + quat.rotate(self._to_rest[self.head], self.between_eyes)

    def eyes_in(self, pose: Pose) -> Array:
        return pose.positions[:, self.head] + quat.rotate(self.facing(pose, self.head), self.between_eyes)


def eye_path(clip: Clip, body: Body | None = None) -> Array:
    """(frames, 3) the point between a character's eyes, for another to look at."""
    return Face(clip.skeleton, body).eyes_in(world_pose(clip))


def angles_to(axes: Array, vectors: Array) -> Array:
    """(frames, 2) the yaw to the left and the pitch upwards of world vectors, as these axes see them."""
    seen = quat.rotate(quat.inverse(axes), vectors)
    return stacked(np.arctan2(seen[:, 0], seen[:, 2]), np.arctan2(seen[:, 1], length(seen[:, ::2])))


def direction_of(axes: Array, angles: Array) -> Array:
    """The inverse of `angles_to`."""
    yaw, pitch = angles.T
    return quat.rotate(axes, stacked(np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)))
