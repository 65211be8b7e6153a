"""Keying the doors that a take opens."""

import bpy
import numpy as np
from mathutils import Matrix

from ...constraints.staging import Handhold, Staging
from ...motion import quat
from ...motion.arrays import Array
from ...staging.handholds import swing_of
from .transforms import compose, invert

_MARK = "kinetiq_swing"
_STILL_M = 1e-4
_ROTATIONS = {"QUATERNION": "rotation_quaternion", "AXIS_ANGLE": "rotation_axis_angle"}


def key_doors(scene: bpy.types.Scene, staging: Staging, to_engine: Array, first_frame: int) -> list[str]:
    """Each gets a new action, from where it stood as the take began. Returns warnings."""
    warnings, rests = [], {each.name: each for each in staging.scenery.objects}
    for contact in staging.contacts:
        if not isinstance(target := contact.target, Handhold) or target.hinge is None:
            continue
        swing = swing_of(contact, target, contact.last + 1)
        moves = invert(to_engine) @ compose(quat.to_matrix(swing.rotation), swing.position) @ to_engine
        for name in (name for name in target.parts if not {*rests[name].parents} - {name} & {*target.parts}):
            if (owner := scene.objects.get(name)) is None or owner.library:
                warnings.append(f"'{name}' is linked or gone, so it does not swing. Give it a library override.")
            else:
                warnings += _key(scene, owner, moves[contact.first :], first_frame, first_frame + contact.first)
    return warnings


def _key(scene: bpy.types.Scene, owner: bpy.types.Object, moves: Array, start: int, first: int) -> list[str]:
    playhead, warnings = scene.frame_current, []
    scene.frame_set(start)
    basis = np.array(owner.matrix_basis)
    above = np.array(owner.matrix_world) @ invert(basis)
    bases = invert(above) @ moves @ above @ basis
    if owner.animation_data and (old := owner.animation_data.action):
        owner.animation_data.action = None
        if not old.get(_MARK):
            old.use_fake_user = True
            warnings.append(f"'{owner.name}' now swings. Its action '{old.name}' stays in the file.")
    paths = [_ROTATIONS.get(owner.rotation_mode, "rotation_euler")]
    paths += ["location"] * bool(np.ptp(bases[:, :3, 3], axis=0).max() > _STILL_M)
    for frame, matrix in enumerate(bases, first):
        euler, turn, scale = owner.rotation_euler.copy(), owner.rotation_quaternion.copy(), owner.scale.copy()
        owner.matrix_basis = Matrix((matrix @ np.diag([*np.sign(scale), 1.0])).tolist())
        owner.scale = scale
        owner.rotation_euler.make_compatible(euler)
        owner.rotation_quaternion.make_compatible(turn)
        for path in paths:
            owner.keyframe_insert(path, frame=frame)
    owner.animation_data.action.name, owner.animation_data.action[_MARK] = f"{owner.name} opens", True
    scene.frame_set(playhead)
    return warnings
