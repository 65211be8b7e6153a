"""Motion from .npy and .npz files. None says what it holds, so that is told from its shape and keys."""

from typing import Any

import numpy as np

from ...body.character import Character
from ...errors import KinetiqError
from ...motion import quat
from ...motion.arrays import Array, dot, length
from ...motion.clip import Clip
from ...motion.kinematics import local_rotations
from ...motion.skeleton import Skeleton
from ...rigs.roles import SIDES
from ..conventions import Z_UP_TO_Y_UP, figure_height, guess_unit, is_z_up
from ..reading import Reading, check_size, pick_action, refuse_action
from .fitting import fit_clip, measured_skeleton
from .known import HUMANML3D_FPS, known_skeleton
from .loading import load_npy, load_npz

_BODY_JOINTS = 22
_SMPL_JOINT_COUNTS = (22, 24, 52, 55)  # HumanML3D, SMPL, SMPL-H and SMPL-X share their first 22
_SIX_NUMBER_WIDTH = 3 + 6 * _BODY_JOINTS
_SIX_NUMBER_FPS = 30.0
_SMPL_PELVIS = (0.0, -0.22, 0.03)  # in the model's space, to which a file's translation is added
_CROOKED = 0.25  # mean error of a rotation's two vectors, beyond which the numbers are something else
_BENT_BACKWARDS = np.radians(-2)

_KIMODO_FPS = 30.0
_KIMODO_SKELETONS = {22: "smpl22", 30: "soma30", 77: "soma77"}
_KIMODO_KEYS = ("posed_joints", "global_rot_mats", "foot_contacts")
_KIMODO_CONTACTS = {4: (0, 1, 2, 3), 6: (0, 1, 3, 4)}
_CONTACT_ROLES = ("leftFoot", "leftToes", "rightFoot", "rightToes")


def read_npy(data: bytes, action: str | None = None) -> Reading:
    content = load_npy(data)
    if isinstance(content, dict) and "motion" not in content:
        keys = ", ".join(key for key in content if isinstance(key, str))
        raise KinetiqError(f"Its dictionary has no 'motion', only: {keys}. Save the joint positions under that key.")
    values = _numbers(content["motion"] if isinstance(content, dict) else content, "motion")
    takes = _as_takes(values)
    take, notes = _pick_take(len(takes), action)
    values = takes[take]
    lengths = content.get("lengths") if isinstance(content, dict) else None
    if isinstance(lengths, np.ndarray) and lengths.shape == (len(takes),) and lengths.dtype.kind in "iu":
        values = values[: max(lengths[take], 1)]  # shorter takes are padded
    check_size(len(values), _BODY_JOINTS)
    clip, assumed = _from_six_numbers(values) if values.ndim == 2 else _from_positions(values[:, :_BODY_JOINTS])
    return _reading(clip, (*notes, *assumed))


def read_npz(data: bytes, action: str | None = None) -> Reading:
    arrays, keys = load_npz(data, _KIMODO_KEYS)
    if "posed_joints" not in arrays or "global_rot_mats" not in arrays:
        raise KinetiqError(
            f"It holds {', '.join(keys) or 'nothing'}. Use a Kimodo motion, with posed_joints and global_rot_mats."
        )
    arrays = {key: _numbers(values, key) for key, values in arrays.items()}
    if arrays["posed_joints"].ndim != 4:
        arrays = {key: values[None] for key, values in arrays.items()}
    shape, turns = arrays["posed_joints"].shape, arrays["global_rot_mats"].shape
    if len(shape) != 4 or shape[3] != 3 or shape[2] not in _KIMODO_SKELETONS or turns != (*shape, 3):
        raise KinetiqError(
            f"Its positions are {shape[1:]} and its rotations {turns[1:]}. Use a Kimodo motion of 22, 30 or 77 joints."
        )
    take, notes = _pick_take(shape[0], action)
    check_size(shape[1], shape[2])
    template = known_skeleton(_KIMODO_SKELETONS[shape[2]])
    positions, matrices = (_finite(arrays[key][take], template) for key in _KIMODO_KEYS[:2])
    rotations = quat.from_matrix(matrices)
    skeleton = measured_skeleton(template, rotations, positions)
    contacts, flags = {}, arrays.get("foot_contacts")
    if flags is not None and flags.shape[:-1] == shape[:2] and flags.shape[-1] in _KIMODO_CONTACTS:
        contacts = dict(zip(_CONTACT_ROLES, flags[take].T[list(_KIMODO_CONTACTS[flags.shape[-1]])] > 0.5, strict=True))
    elif flags is not None:
        notes += (f"Left out its foot contacts, whose shape {flags.shape[1:]} does not fit the motion.",)
    clip = Clip(skeleton, _KIMODO_FPS, local_rotations(skeleton, rotations), positions[:, 0], contacts=contacts)
    return _reading(clip, (*notes, f"Took it for Kimodo output at {_KIMODO_FPS:g} fps."))


def _reading(clip: Clip, notes: tuple[str, ...]) -> Reading:
    return Reading(clip, Character(clip.skeleton, name="Armature"), notes)


def _numbers(values: Any, key: str) -> Array:
    if not isinstance(values, np.ndarray) or values.dtype.kind not in "biuf" or not values.size:
        raise KinetiqError(f"Its {key} is empty, or is not an array of numbers. Save it again.")
    return values


def _finite(values: Array, skeleton: Skeleton) -> Array:
    """Values (frames, joints, ...) as float64."""
    if not np.isfinite(values).all():
        frame, joint = np.argwhere(~np.isfinite(values))[0, :2]
        raise KinetiqError(f"Joint '{skeleton.names[joint]}' is not a number in frame {frame + 1}. Repair that frame.")
    return values.astype(float)


def _pick_take(count: int, action: str | None) -> tuple[int, tuple[str, ...]]:
    if count == 1 and action != "1":
        refuse_action(action)
    return pick_action([str(take + 1) for take in range(count)], action)


def _as_takes(values: Array) -> Array:
    """Positions as (takes, frames, joints, 3), or six-number rotations as (takes, frames, 135)."""
    shape = values.shape
    if values.ndim in (3, 4) and shape[-1] == 3 and shape[-2] in _SMPL_JOINT_COUNTS:
        return values.reshape(-1, *shape[-3:])
    if values.ndim in (3, 4) and shape[-2] == 3 and shape[-3] in _SMPL_JOINT_COUNTS:
        return np.moveaxis(values.reshape(-1, *shape[-3:]), -1, 1)
    if values.ndim in (2, 3) and shape[-1] == _SIX_NUMBER_WIDTH:
        return values.reshape(-1, *shape[-2:])
    raise KinetiqError(
        f"Its shape is {shape}. Save joint positions as (frames, 22, 3) or (takes, 22, 3, frames), "
        f"or a translation and 22 six-number rotations as (frames, {_SIX_NUMBER_WIDTH})."
    )


def _from_positions(values: Array) -> tuple[Clip, tuple[str, ...]]:
    template = known_skeleton("smpl22")
    positions = _finite(values, template)
    sizes = np.median(length(positions - positions[:, np.maximum(template.parents, 0)]), axis=0)
    if not sizes[1:].all():
        name = template.names[1 + np.argmin(sizes[1:])]
        raise KinetiqError(f"Joint '{name}' lies on its parent, so these are not a body's joints. Check the array.")
    height = figure_height(template.parents, sizes[:, None])
    metres, notes = guess_unit(height)
    if is_z_up(positions, height):
        positions, notes = quat.rotate(Z_UP_TO_Y_UP, positions), (*notes, "Took Z for its up axis.")
    assumed = f"Took it for HumanML3D joint positions at {HUMANML3D_FPS:g} fps, and fitted rotations to them."
    return fit_clip(template, positions * metres, HUMANML3D_FPS), (assumed, *notes)


def _from_six_numbers(values: Array) -> tuple[Clip, tuple[str, ...]]:
    """The three layouts in use are told apart by which gives true rotations, and knees that bend the right way."""
    skeleton = known_skeleton("smpl22")
    six = _finite(values[:, 3:].reshape(len(values), _BODY_JOINTS, 6), skeleton)
    layouts = {"two columns": six, "two interleaved columns": np.concatenate([six[..., ::2], six[..., 1::2]], axis=-1)}
    layout = min(layouts, key=lambda name: _crookedness(layouts[name]))
    if _crookedness(layouts[layout]) > _CROOKED:
        raise KinetiqError("Its values are not six-number rotations. If they are normalised features, undo that first.")
    rotations = quat.from_six(layouts[layout])
    knees = [skeleton.roles[f"{side}LowerLeg"] for side in SIDES]
    if layout == "two columns" and quat.to_rotvec(rotations[:, knees])[..., 0].mean() < _BENT_BACKWARDS:
        layout, rotations = "two rows", quat.inverse(rotations)
    clip = Clip(skeleton, _SIX_NUMBER_FPS, rotations, values[:, :3] + np.array(_SMPL_PELVIS))
    return clip, (f"Took it for SMPL translations and rotations ({layout} each), Y up, at {_SIX_NUMBER_FPS:g} fps.",)


def _crookedness(six: Array) -> float:
    first, second = six[..., :3], six[..., 3:]
    return float((np.abs(length(first) - 1) + np.abs(length(second) - 1) + np.abs(dot(first, second))).mean())
