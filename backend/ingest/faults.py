"""Finding the frames of a take that nothing should be learnt from."""

from typing import NamedTuple

import numpy as np

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import Array, dot, length, unit
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.filters import runs
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.rigs.roles import SIDES

from ..generator.skeleton import FPS, SKELETON
from ..training.corpus import bridge_pops

# A pop is a turn in one frame, or a change of a joint's step from one frame to the next, that no body makes.
POP_TURN = np.radians(75)
POP_JERK_M, POP_HIPS_JERK_M = 0.3, 0.12
LEAST_MOVEMENT = np.radians(0.3)
FROZEN_TURN = 2e-5
FROZEN_FRAMES = FPS
T_POSE_COSINE = np.cos(np.radians(20))
T_POSE_HELD_FRAMES, T_POSE_LEAVING_FRAMES = 10, 15
# Wrists and toes are noisy in most captures, and flick quickly in good ones.
_MAIN = [joint for role, joint in SKELETON.roles.items() if not role.endswith(("Hand", "Toes"))]


class Faults(NamedTuple):
    """`clip` has its short pops bridged. `spans` holds, for each kind of fault, the frames that cannot be used."""

    clip: Clip
    bridged: list[tuple[int, int]]
    spans: dict[str, list[tuple[int, int]]]


def check_moves(clip: Clip) -> None:
    if _turns(clip.rotations[:1, 1:], clip.rotations[:, 1:]).max() < LEAST_MOVEMENT:
        raise KinetiqError("It is frozen: one pose is held throughout.")


def find_faults(clip: Clip) -> Faults:
    positions = world_positions(clip)
    pops = _pops(clip, positions)
    repaired, sound = bridge_pops(clip, np.flatnonzero(pops).tolist())
    still = np.r_[False, _turns(clip.rotations[:-1, 1:], clip.rotations[1:, 1:]).max(axis=1) < FROZEN_TURN]
    spans = {
        "pops": runs(~sound),
        "frozen": [(start, stop) for start, stop in runs(still) if stop - start >= FROZEN_FRAMES],
        "T-pose": _t_poses(positions),
    }
    return Faults(repaired, runs(pops & sound), {kind: each for kind, each in spans.items() if each})


def _turns(before: Array, after: Array) -> Array:
    return quat.angle(quat.multiply(quat.inverse(before), after))


def _pops(clip: Clip, positions: Array) -> Array:
    turned = _turns(clip.rotations[:-1, _MAIN], clip.rotations[1:, _MAIN]).max(axis=1) > POP_TURN
    jerks = length(np.diff(positions[:, _MAIN], 2, axis=0))
    jerked = (jerks.max(axis=1) > POP_JERK_M) | (jerks[:, 0] > POP_HIPS_JERK_M)
    return np.r_[False, turned] | np.r_[False, jerked, False]


def _t_poses(positions: Array) -> list[tuple[int, int]]:
    """Performers hold one at each end of a take, for the capture system."""
    left, right = (positions[:, [SKELETON.roles[side + part] for part in ("UpperArm", "Hand")]] for side in SIDES)
    across = unit((left[:, 0] - right[:, 0]) * (1, 0, 1))
    out = np.minimum(dot(unit(left[:, 1] - left[:, 0]), across), -dot(unit(right[:, 1] - right[:, 0]), across))
    calm = length(np.gradient(positions, axis=0)).max(axis=1) * FPS < 0.5
    frames = len(positions)
    return [
        (max(start - T_POSE_LEAVING_FRAMES, 0), min(stop + T_POSE_LEAVING_FRAMES, frames))
        for start, stop in runs(out > T_POSE_COSINE)
        if (start == 0) != (stop == frames) and calm[start:stop].sum() >= max(T_POSE_HELD_FRAMES, (stop - start) / 2)
    ]
