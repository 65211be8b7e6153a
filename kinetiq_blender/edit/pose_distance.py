"""How alike two frames are, wherever on the floor they happen."""

import numpy as np

from ..motion import quat
from ..motion.arrays import EPSILON, Array, length
from ..motion.clip import Clip
from ..motion.kinematics import world_pose
from ..motion.skeleton import Skeleton
from ..rigs.placement import ground_track
from ..rigs.roles import ARM, LEG, ROLES, SIDES, SPINE, sided
from ..rigs.stance import leg_length

# A difference of velocity counts as the distance that it makes in this time.
LOOK_AHEAD_S = 0.1
# Many cycles stop a frame short of their first pose, or are closed by eye to within this share of the leg's length.
_SEAM_FRAMES, _UNSEEN_SEAM = 2, 0.01

_COMPARED = (*SPINE, *(role for side in SIDES for role in sided(side, ARM[1:] + LEG)))


def features(clip: Clip) -> tuple[Array, Array]:
    """Poses and velocities (frames, n) as the character sees them. Distances between rows are RMS metres a joint."""
    pose = world_pose(clip)
    points, headings = ground_track(clip.skeleton, pose)
    positions = pose.positions[:, [clip.skeleton.roles[role] for role in _COMPARED if role in clip.skeleton.roles]]
    ahead = np.gradient(positions, axis=0) * clip.fps * LOOK_AHEAD_S if clip.frames > 1 else 0 * positions
    to_own = quat.from_heading(-headings)[:, None]
    poses, velocities = (
        quat.rotate(to_own, vectors).reshape(clip.frames, -1) / np.sqrt(positions.shape[1])
        for vectors in (positions - points[:, None], ahead)
    )
    return poses, velocities


def ends_as_it_began(clip: Clip) -> bool:
    poses = features(clip)[0]
    seam, *steps = length(poses[[-1, 1, -1]] - poses[[0, 0, -2]])
    return bool(seam < _SEAM_FRAMES * np.mean(steps) + _UNSEEN_SEAM * leg_length(clip.skeleton))


def distances(a: Array, b: Array) -> Array:
    """(len(a), len(b)) between every row of one and every row of the other."""
    squares = (a * a).sum(axis=1)[:, None] + (b * b).sum(axis=1) - 2 * a @ b.T
    return np.sqrt(np.maximum(squares, 0.0))


def role_joints(skeleton: Skeleton) -> list[int]:
    return [skeleton.roles[role] for role in ROLES if role in skeleton.roles]


def accelerations(clip: Clip) -> Array:
    """(frames, joints) in metres a frame squared, for the joints with roles; zero on the first and last frame."""
    joints = role_joints(clip.skeleton)
    values = np.zeros((clip.frames, len(joints)))
    values[1:-1] = length(np.diff(world_pose(clip).positions[:, joints], 2, axis=0))
    return values


def acceleration_ratio(values: Array, usual: Array) -> Array:
    """(frames,) the greatest of the joints' accelerations, each as a share of its usual peak."""
    return (values / np.maximum(usual, EPSILON)).max(axis=1)
