"""The names and shapes under which data sets and video estimators save SMPL parameters."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...errors import KinetiqError
from ...motion.arrays import Array
from .known import BODY_JOINTS, MODELS, PART_JOINTS
from .smpl import Parameters, has_knees
from .values import Entries, Stated, check_takes, first_key, numbers, text

POSE_JOINTS = {22: "SMPL-H", 24: "SMPL", 52: "SMPL-H", 55: "SMPL-X"}

_WHOLE = ("pose_world", "poses", "pose", "smpl_poses", "fullpose", "full_pose", "pose_aa", "pred_rotmat", "thetas")
_BODY = ("pose_body", "body_pose", "poses_body")
_ROOT = ("poses_root_world", "root_orient", "global_orient", "root_pose", "poses_root")
_OTHER_PARTS = {
    "jaw": ("pose_jaw", "jaw_pose"),
    "left_eye": ("leye_pose",),
    "right_eye": ("reye_pose",),
    "left_hand": ("left_hand_pose", "lhand_pose"),
    "right_hand": ("right_hand_pose", "rhand_pose"),
}
_PAIRS = {"pose_hand": ("left_hand", "right_hand"), "pose_eye": ("left_eye", "right_eye")}
_TRAVEL = ("trans", "transl", "smpl_trans", "translation", "root_trans", "trans_orig")
_CAMERA = ("camera", "cam_trans", "pred_cam_t_full", "pred_cam_t", "cam_t", "pred_trans", "orig_cam")
_NUMBERS = ("frame_ids", "frame_id")
_AMASS = ("mocap_framerate", "mocap_frame_rate", "dmpls", "root_orient")
_NOMINAL_DEPTH_M = 15.0  # estimators that assume a long lens put the figure farther than this
_MOTION_X_WIDTH, _MDM_ROWS = 322, (25, 6)
_MDM_FPS, _AIST_FPS = 20.0, 60.0


def has_parameters(entries: Entries) -> bool:
    key = first_key(entries, (*_WHOLE, *_BODY))
    return key is not None and isinstance(entries[key], np.ndarray | list | tuple)


def from_entries(entries: Entries, stated: Stated) -> list[Parameters]:
    """One for each person in a dictionary that has_parameters."""
    key = str(first_key(entries, (*_WHOLE, *_BODY)))
    counts = tuple(POSE_JOINTS) if key in _WHOLE else (21, 23)
    if (pose := by_joint(numbers(entries[key], key), counts)) is None:
        raise KinetiqError(
            f"Its {key} is {numbers(entries[key], key).shape}, which is not the rotations of "
            f"{' or '.join(map(str, counts))} joints. Save SMPL, SMPL-H or SMPL-X parameters."
        )
    size, notes = pose.shape[:2], list[str]()
    if key in _WHOLE:
        model, turns = POSE_JOINTS[pose.shape[2]], _split(pose)
    else:
        model, turns = _from_parts(entries, key, pose, notes)
    if pose.shape[2] in (21, 22) and "palms" not in turns:
        model = {"smplx": "SMPL-X", "smplh": "SMPL-H"}.get(text(entries, "surface_model_type")[:5], model)
    in_world = key == "pose_world" or (key in _BODY and "poses_root_world" in entries)
    travel_key = first_key(entries, ("trans_world",) if in_world else (*_TRAVEL, *_CAMERA))
    travel = _travel(entries, travel_key, size, notes) if travel_key else None
    common = Parameters(
        model,
        {},
        numbers=_frame_numbers(entries, size[1]),
        stated=stated,
        usual_fps=_AIST_FPS if "smpl_scaling" in entries else 30.0,
        usual_up="-y" if travel_key in _CAMERA else "z" if any(key in entries for key in _AMASS) else "y",
        notes=tuple(notes),
    )
    check_takes(size[0])
    return [
        replace(
            common,
            turns={part: each[at] for part, each in turns.items()},
            travel=None if travel is None else travel[at],
        )
        for at in range(size[0])
    ]


def from_array(values: Array, stated: Stated) -> list[Parameters]:
    """One for each take of a bare array, or none if it has the shape of no parameters."""
    shape, common = values.shape, Parameters("SMPL-H", {}, stated=stated)
    travel: Array | None
    if values.ndim in (3, 4) and shape[-3:-1] == _MDM_ROWS:
        rows = np.moveaxis(values.reshape(-1, *shape[-3:]), -1, 1)
        pose, travel = rows[:, :, :-1], rows[:, :, -1, :3]
        common = replace(common, is_pelvis=True, usual_fps=_MDM_FPS)
    elif values.ndim in (2, 3) and shape[-1] == _MOTION_X_WIDTH:
        rows = values.reshape(-1, *shape[-2:])
        body, hands, jaw, travel = rows[..., :66], rows[..., 66:156], rows[..., 156:159], rows[..., 309:312]
        pose = np.concatenate([body, jaw, np.zeros_like(rows[..., :6]), hands], axis=-1).reshape(*rows.shape[:2], -1, 3)
    elif values.ndim in (2, 3) and shape[-1] == 3 + 6 * BODY_JOINTS:
        rows = values.reshape(-1, *shape[-2:])
        pose, travel = rows[..., 3:].reshape(*rows.shape[:2], -1, 6), rows[..., :3]
    else:
        found = _pose_and_travel(values)
        if found is None:
            return []
        pose, travel = found
    check_takes(len(pose))
    common = replace(common, model=POSE_JOINTS[pose.shape[2]])
    return [
        replace(common, turns=_split(pose[at]), travel=None if travel is None else travel[at])
        for at in range(len(pose))
    ]


def are_frames(items: Sequence[Any]) -> bool:
    """Whether these are dictionaries that hold the parameters of one frame each."""
    if len(items) < 2 or not all(isinstance(item, dict) and has_parameters(item) for item in items):
        return False
    key = str(first_key(items[0], (*_WHOLE, *_BODY)))
    pose = by_joint(numbers(items[0][key], key), (21, 23, *POSE_JOINTS))
    return pose is not None and pose.shape[:2] == (1, 1)


def from_frames(frames: Sequence[Entries]) -> Entries:
    """Dictionaries that hold one frame each, as one of lists."""
    keys = (*_WHOLE, *_BODY, *_ROOT, *_PAIRS, *_TRAVEL, *_CAMERA, *_NUMBERS)
    keys += tuple(key for names in _OTHER_PARTS.values() for key in names)
    return {key: [frame.get(key) for frame in frames] for key in keys if frames[0].get(key) is not None}


def tracked_people(entries: Entries) -> dict[str, Entries]:
    """4D-Humans and PHALP keep a dictionary for each frame, with lists of the people seen in it."""
    people: dict[str, list[Entries]] = {}
    for number, frame in enumerate(entries.values()):
        if not isinstance(frame, dict) or not all(
            isinstance(frame.get(key), list) for key in ("tid", "smpl", "camera")
        ):
            return {}
        for track, parameters, camera in zip(frame["tid"], frame["smpl"], frame["camera"], strict=True):
            seen: dict[str, Any] = {"camera": camera, "frame_ids": frame.get("time", number)}
            seen |= {key: parameters[key] for key in ("global_orient", "body_pose")}
            people.setdefault(str(int(track)), []).append(seen)
        check_takes(len(people))
    return {track: from_frames(frames) for track, frames in people.items()}


def by_joint(values: Array, counts: tuple[int, ...]) -> Array | None:
    """Rotations in any form for one of these counts of joints, as (people, frames, joints, 3, 6 or 9)."""
    for joints in counts:
        for width, tail in ((9, (3, 3)), (3, (3,)), (6, (6,)), (9, (9,))):
            for ending in ((joints, *tail), (joints * width,)):
                lead = [size for size in values.shape[: -len(ending)] if size > 1]
                if values.shape[-len(ending) :] == ending and len(lead) <= 2:
                    return values.reshape(*[1, 1, *lead][-2:], joints, width)
    return None


def _pose_and_travel(values: Array) -> tuple[Array, Array | None] | None:
    """Axis-angles might be any numbers, so they count only if they bend the knees as a body does."""
    counts = tuple(POSE_JOINTS)
    for turns, travel in ((values, None), (values[..., 3:], values[..., :3]), (values[..., :-3], values[..., -3:])):
        pose = by_joint(turns, counts) if travel is None or values.shape[-1] > 3 * BODY_JOINTS else None
        if pose is not None and (pose.shape[-1] > 3 or has_knees(pose[0])):
            return pose, None if travel is None else travel.reshape(*pose.shape[:2], 3)
    return None


def _split(pose: Array) -> dict[str, Array]:
    """The parts of a whole pose (..., joints, width)."""
    parts = ("root", "body", *(MODELS[POSE_JOINTS[pose.shape[-2]]].parts if pose.shape[-2] > BODY_JOINTS else ()))
    return dict(zip(parts, np.split(pose, np.cumsum([PART_JOINTS[part] for part in parts[:-1]]), axis=-2), strict=True))


def _from_parts(entries: Entries, key: str, body: Array, notes: list[str]) -> tuple[str, dict[str, Array]]:
    size = body.shape[:2]
    if not (root := first_key(entries, _ROOT)):
        raise KinetiqError(f"It has {key} but no global_orient or root_orient. Save the root's rotation too.")
    turns = {"root": _per_frame(entries, root, size, (3, 6, 9))[:, :, None], "body": body[:, :, : PART_JOINTS["body"]]}
    if body.shape[2] > PART_JOINTS["body"]:
        return "SMPL", turns | {"palms": body[:, :, PART_JOINTS["body"] :]}
    named: dict[str, tuple[str, ...]]
    named = {name: (part,) for part, names in _OTHER_PARTS.items() if (name := first_key(entries, names))}
    named |= {name: parts for name, parts in _PAIRS.items() if first_key(entries, [name])}
    for name, parts in named.items():
        values, joints = numbers(entries[name], name), sum(PART_JOINTS[part] for part in parts)
        if values.size in [math.prod(size) * joints * width for width in (3, 6, 9)]:
            turns |= zip(parts, np.split(values.reshape(*size, joints, -1), len(parts), axis=2), strict=True)
        else:
            notes.append(f"Left out its {name}, whose shape {values.shape} is not a rotation for each joint and frame.")
    # With neither hands nor face, AMASS's name for the body points to SMPL-H, and the smplx package's to SMPL-X.
    has_face, has_hands = bool(turns.keys() & {"jaw", "left_eye"}), "left_hand" in turns
    return "SMPL-X" if has_face or (key == "body_pose" and not has_hands) else "SMPL-H", turns


def _per_frame(entries: Entries, key: str, size: tuple[int, ...], widths: tuple[int, ...]) -> Array:
    """(people, frames, one of the widths). A single value stands for all frames."""
    values = numbers(entries[key], key)
    if values.size == widths[0]:
        return np.broadcast_to(values.reshape(-1), (*size, values.size))
    if values.size not in [math.prod(size) * width for width in widths] or values.shape[-1] not in (3, *widths):
        raise KinetiqError(f"Its {key} is {values.shape}, but its poses have {size[1]} frames. Save them together.")
    return values.reshape(*size, -1)


def _travel(entries: Entries, key: str, size: tuple[int, ...], notes: list[str]) -> Array:
    with np.errstate(all="ignore"):
        if key == "orig_cam":  # two scales, then the place across the picture
            travel = _per_frame(entries, key, size, (4,))[..., [2, 3, 0]].astype(float)
        else:
            travel = _per_frame(entries, key, size, (3,)).astype(float)
        if "smpl_scaling" in entries:
            travel /= numbers(entries["smpl_scaling"], "smpl_scaling").flat[0]
        if key == "orig_cam" or (key in _CAMERA and np.median(travel[..., 2]) > _NOMINAL_DEPTH_M):
            notes.append(
                "Its distance from the camera is not in metres, so only its travel across the picture is kept."
            )
            travel[..., 2] = 0.0
    return travel


def _frame_numbers(entries: Entries, frames: int) -> Array | None:
    key = first_key(entries, _NUMBERS)
    if key is None or (values := numbers(entries[key], key).reshape(-1)).dtype.kind not in "iu":
        return None
    values = values.astype(float)
    return values if len(values) == frames and (np.diff(values) > 0).all() else None
