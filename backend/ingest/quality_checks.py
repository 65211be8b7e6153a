"""Finding the frames of a take that nothing should be learnt from."""

from typing import NamedTuple

import numpy as np

from kinetiq_blender.errors import KinetiqError
from kinetiq_blender.motion import quat
from kinetiq_blender.motion.arrays import Array, dot, length, unit
from kinetiq_blender.motion.clip import Clip
from kinetiq_blender.motion.kinematics import world_positions
from kinetiq_blender.motion.signals import runs
from kinetiq_blender.rigs.roles import SIDES

from ..generator.skeleton import FPS, SKELETON
from ..training.data.corpus import bridge_pops

# A pop is a step this large in one frame that comes out of nowhere, or that the next frame takes back. A keyed punch
# is as quick, but gathers or loses its speed over the frames around it.
POP_TURN, POP_STEP_M, POP_HIPS_STEP_M = np.radians(65), 0.35, 0.12
POP_TIMES_NEIGHBOURS = 3.0
POP_LEFT_OVER = 0.3
# Only a limb's swing is ever quicker than this. A twist is a flip of the solver, as is a turn of a foot or the head.
FLIP_TURN, FLIP_SWING_SHARE = np.radians(72), 0.7
IMPOSSIBLE_TURN, IMPOSSIBLE_HIPS_STEP_M = np.radians(130), 0.6
LEAST_MOVEMENT = np.radians(0.3)
FROZEN_TURN = 2e-5
FROZEN_FRAMES = FPS
T_POSE_COSINE = np.cos(np.radians(20))
T_POSE_LEGS_M = 0.78
T_POSE_HELD_FRAMES, T_POSE_LEAVING_FRAMES = 10, 15
# Wrists and toes are noisy in most captures, and flick quickly in good ones.
_MAIN = [joint for role, joint in SKELETON.roles.items() if not role.endswith(("Hand", "Toes"))]
_LIMBS = [at for at, joint in enumerate(_MAIN) if SKELETON.names[joint].endswith(("Arm", "Leg"))]
_LIMB_BONES = unit(SKELETON.offsets[[SKELETON.children[_MAIN[at]][0] for at in _LIMBS]])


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
    """The frames that a pop leads to."""
    rotations, places = clip.rotations[:, _MAIN], positions[:, _MAIN] - positions[:, :1]
    turns, steps = _turns(rotations[:-1], rotations[1:]), length(np.diff(places, axis=0))
    swings, bones = np.zeros_like(turns), quat.rotate(rotations[:, _LIMBS], _LIMB_BONES)
    swings[:, _LIMBS] = np.arccos(np.clip(dot(bones[:-1], bones[1:]), -1, 1))
    travel = np.diff(positions[:, 0], axis=0)
    around = np.pad(travel, ((1, 1), (0, 0)), "reflect")
    lurches = np.minimum(length(travel - around[:-2]), length(travel - around[2:]))
    popped = (
        _sudden(turns, _turns(rotations[:-2], rotations[2:]), POP_TURN)
        | _sudden(steps, length(places[2:] - places[:-2]), POP_STEP_M)
        | ((turns > FLIP_TURN) & (swings < FLIP_SWING_SHARE * turns)).any(axis=1)
        | (turns.max(axis=1) > IMPOSSIBLE_TURN)
        | (lurches > POP_HIPS_STEP_M) & (dot(travel - around[:-2], travel - around[2:]) > 0)
        | (length(travel) > IMPOSSIBLE_HIPS_STEP_M)
    )
    return np.r_[False, popped]


def _sudden(steps: Array, double_steps: Array, least: float) -> Array:
    """From each joint's steps to the next frame, and to the one after that."""
    around = np.pad(steps, ((1, 1), (0, 0)))
    alone = steps > POP_TIMES_NEIGHBOURS * np.maximum(around[:-2], around[2:])
    undone = np.pad(double_steps < POP_LEFT_OVER * steps[:-1], ((0, 1), (0, 0)))
    return ((steps > least) & (alone | undone)).any(axis=1)


def _t_poses(positions: Array) -> list[tuple[int, int]]:
    """Performers hold one at each end of a take, for the capture system."""
    left, right = (positions[:, [SKELETON.roles[side + part] for part in ("UpperArm", "Hand")]] for side in SIDES)
    across = unit((left[:, 0] - right[:, 0]) * (1, 0, 1))
    out = np.minimum(dot(unit(left[:, 1] - left[:, 0]), across), -dot(unit(right[:, 1] - right[:, 0]), across))
    feet = positions[:, [SKELETON.roles[side + "Foot"] for side in SIDES], 1]
    upright = positions[:, 0, 1] - feet.max(axis=1) > T_POSE_LEGS_M
    calm = length(np.gradient(positions, axis=0)).max(axis=1) * FPS < 0.5
    frames = len(positions)
    return [
        (max(start - T_POSE_LEAVING_FRAMES, 0), min(stop + T_POSE_LEAVING_FRAMES, frames))
        for start, stop in runs(upright & (out > T_POSE_COSINE))
        if (start == 0) != (stop == frames) and calm[start:stop].sum() >= max(T_POSE_HELD_FRAMES, (stop - start) / 2)
    ]
