"""Motion from the archives that Kimodo writes."""

from functools import partial

import numpy as np

from ...errors import KinetiqError
from ...motion import quat
from ...motion.arrays import Array
from ...motion.clip import Clip
from ...motion.kinematics import local_rotations, world_rotations
from ..conventions import in_other_space, to_y_up
from ..options import Conventions, ReadOptions, given_or
from ..reading import Folder, Reading, check_size
from ..timing import find_rate
from .fitting import measured_skeleton
from .known import known_skeleton
from .placing import placed
from .values import Entries, MotionReader, Stated, check_takes, finite, first_key, numbers

_FPS = 30.0
_SKELETONS = {22: "smplx22", 30: "soma30", 77: "soma77"}
_ROTATIONS = ("global_rot_mats", "local_rot_mats")
_CONTACT_COLUMNS = {4: [0, 1, 2, 3], 6: [0, 1, 3, 4]}
_CONTACT_ROLES = ("leftFoot", "leftToes", "rightFoot", "rightToes")


def kimodo_takes(entries: Entries, stated: Stated) -> list[MotionReader]:
    """None if the entries are not Kimodo's."""
    key = first_key(entries, _ROTATIONS)
    if key is None or "posed_joints" not in entries:
        return []
    positions, matrices = numbers(entries["posed_joints"], "posed_joints"), numbers(entries[key], key)
    shape = positions.shape
    if len(shape) not in (3, 4) or shape[-1] != 3 or shape[-2] not in _SKELETONS or matrices.shape != (*shape, 3):
        raise KinetiqError(
            f"Its positions are {shape} and its rotations {matrices.shape}. "
            "Use a Kimodo motion of a human skeleton, with 22, 30 or 77 joints."
        )
    flags = numbers(entries["foot_contacts"], "foot_contacts") if "foot_contacts" in entries else None
    if len(shape) == 3:
        positions, matrices, flags = positions[None], matrices[None], None if flags is None else flags[None]
    check_takes(len(positions))
    return [
        partial(_read, positions[at], matrices[at], key, None if flags is None else flags[at : at + 1], stated)
        for at in range(len(positions))
    ]


def _read(
    positions: Array, matrices: Array, key: str, flags: Array | None, stated: Stated, options: ReadOptions, _: Folder
) -> Reading:
    check_size(*positions.shape[:2])
    template = known_skeleton(_SKELETONS[positions.shape[1]])
    positions, rotations = finite(positions, template.names), quat.from_matrix(finite(matrices, template.names))
    if key == "local_rot_mats":
        rotations = world_rotations(template, rotations)
    skeleton = measured_skeleton(template, rotations, positions)
    rate, notes = find_rate(options.fps, stated.fps, _FPS)
    contacts = {}
    if flags is not None and flags.shape[:-1] == (1, len(positions)) and flags.shape[-1] in _CONTACT_COLUMNS:
        contacts = dict(zip(_CONTACT_ROLES, flags[0].T[_CONTACT_COLUMNS[flags.shape[-1]]] > 0.5, strict=True))
    elif flags is not None:
        notes += (f"Left out its foot contacts, whose shape {np.shape(flags)[1:]} does not fit the motion.",)
    clip = Clip(skeleton, rate.value, local_rotations(skeleton, rotations), positions[:, 0], contacts=contacts)
    unit, up = given_or(options.unit_m, 1.0), given_or(options.up, "y")
    clip = in_other_space(clip, to_y_up(up.value), quat.identity(), unit.value)
    return placed(clip, Conventions(unit, up, rate), ("Took it for Kimodo output.", *notes))
