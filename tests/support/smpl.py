"""SMPL files as their makers write them, built with scipy and none of the engine's mathematics."""

import io
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from kinetiq_blender.formats.arrays.known import known_skeleton

PELVIS = {"smpl22": np.array([0, -0.22, 0.03]), "smplx22": np.array([0, -0.37, 0.01])}
WORLDS = {
    "y": Rotation.identity(),
    "z": Rotation.from_euler("x", 90, degrees=True),
    "-y": Rotation.from_euler("x", 180, degrees=True),
}


def npy(values):
    file = io.BytesIO()
    np.save(file, values, allow_pickle=True)
    return file.getvalue()


def npz(**arrays):
    file = io.BytesIO()
    np.savez_compressed(file, **arrays)
    return file.getvalue()


def matrices(rotvecs):
    return Rotation.from_rotvec(rotvecs.reshape(-1, 3)).as_matrix().reshape(*rotvecs.shape, 3)


def joints_of(poses, trans, body="smpl22"):
    """The model's own rule: turn about the rest pelvis, then add the translation. Poses are (frames, joints, 3)."""
    skeleton, turns = known_skeleton(body), matrices(poses[:, :22])
    joints = np.zeros((len(poses), 22, 3)) + (trans + PELVIS[body])[:, None]
    for joint, parent in list(enumerate(skeleton.parents))[1:]:
        joints[:, joint] = joints[:, parent] + turns[:, parent] @ (skeleton.rest[joint] - skeleton.rest[parent])
        turns[:, joint] = turns[:, parent] @ turns[:, joint]
    return joints


@dataclass
class Walk:
    """`poses` (frames, 22, 3) and `trans` are in the file's world; `joints` are what should be read, Y up."""

    poses: np.ndarray
    trans: np.ndarray
    joints: np.ndarray

    def wide(self, joints):
        return np.pad(self.poses, ((0, 0), (0, joints - 22), (0, 0)))

    def flat(self, joints):
        return self.wide(joints).reshape(len(self.poses), -1)


def walk(up="y", body="smpl22", frames=30, pitch=0.0, heading=0.4, speed=1.0):
    """A curving walk whose lowest joint is on the floor. With `pitch` in degrees, the figure is tipped forward.

    Tipped right over, it walks on its hands.
    """
    seconds = np.arange(frames) / 30
    swing, poses = np.sin(2 * np.pi * seconds), np.zeros((frames, 22, 3))
    for side, sign in enumerate((1, -1)):
        poses[:, 1 + side, 0], poses[:, 4 + side, 0] = -0.2 + 0.3 * sign * swing, 0.45 + 0.2 * sign * swing
        poses[:, 16 + side, 2] = (1.3 if pitch == 180 else -1.1) * sign
        poses[:, 18 + side, 1] = -0.7 * sign + 0.2 * swing
    root = Rotation.from_euler("YX", np.c_[heading * (1 + seconds), np.full(frames, np.radians(pitch))])
    poses[:, 0] = root.as_rotvec()
    trans = speed * np.outer(seconds, (0.5, 0, 0.9))
    trans[:, 1] -= joints_of(poses, trans, body)[..., 1].min(axis=1)
    joints = joints_of(poses, trans, body)
    poses[:, 0] = (WORLDS[up] * root).as_rotvec()
    return Walk(poses, WORLDS[up].apply(joints[:, 0]) - PELVIS[body], joints)


def features(joints, headings):
    """HumanML3D's 263 numbers for all frames but the last, of joints whose root faces `headings`, from 0."""
    to_root = Rotation.from_euler("y", -headings[:, None]).as_matrix()
    around = np.einsum("fab,fjb->fja", to_root, joints - joints[:, :1] * (1, 0, 1))
    moves = np.diff(joints, axis=0)
    steps = np.einsum("fab,fb->fa", to_root[1:], moves[:, 0])
    frames = len(moves)
    return np.column_stack(
        [
            -np.diff(headings) / 2,
            steps[:, [0, 2]],
            joints[:-1, 0, 1],
            around[:-1, 1:].reshape(frames, -1),
            np.tile([1, 0, 0, 0, 1, 0], (frames, 21)),
            np.einsum("fab,fjb->fja", to_root[:-1], moves).reshape(frames, -1),
            (moves[:, [7, 10, 8, 11]] ** 2).sum(axis=-1) < 0.002,
        ]
    ).astype(np.float32)
