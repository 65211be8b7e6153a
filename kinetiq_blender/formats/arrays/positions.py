"""Motion from the positions of SMPL's joints, as text-to-motion models write them."""

import numpy as np

from ...errors import KinetiqError
from ...motion import quat
from ...motion.arrays import Array, length
from ..conventions import figure_height, find_unit, find_up, to_y_up
from ..options import Conventions, Origin, ReadOptions, Taken
from ..reading import Reading, check_size
from ..timing import find_rate
from .fitting import fit_clip
from .known import BODY_JOINTS, HUMANML3D_FPS, known_skeleton
from .placing import placed
from .values import Stated, finite

# HumanML3D, then SMPL, SMPL-H and SMPL-X without and with their landmarks. All share their first 22.
_JOINT_COUNTS = (22, 24, 45, 52, 73, 55, 127, 144)
_LONG_BONE_M = 0.2
_MOST_DISPROPORTION, _MOST_STRETCH = 1.8, 0.15
_FRAMES_LOOKED_AT = 200


def position_takes(values: Array) -> Array | None:
    """As (takes, frames, 22, 3), if the shape allows."""
    shape = values.shape
    if values.ndim in (3, 4) and shape[-1] == 3 and shape[-2] in _JOINT_COUNTS:
        return values.reshape(-1, *shape[-3:])[:, :, :BODY_JOINTS]
    if values.ndim in (3, 4) and shape[-2] == 3 and shape[-3] in _JOINT_COUNTS:
        return np.moveaxis(values.reshape(-1, *shape[-3:]), -1, 1)[:, :, :BODY_JOINTS]
    if values.ndim in (2, 3) and shape[-1] in (66, 72):
        return values.reshape(-1, shape[-2], shape[-1] // 3, 3)[:, :, :BODY_JOINTS]
    return None


def is_body(positions: Array) -> bool:
    """Whether (frames, 22, 3) has long bones that keep their lengths, in something like human proportions."""
    template = known_skeleton("smpl22")
    bones = np.flatnonzero(length(template.offsets) > _LONG_BONE_M)[1:]
    with np.errstate(all="ignore"):
        some = positions[:: 1 + len(positions) // _FRAMES_LOOKED_AT].astype(float)
        sizes = length(some[:, bones] - some[:, np.array(template.parents)[bones]]) / length(template.offsets[bones])
        sizes = sizes[np.isfinite(sizes).all(axis=1)]
        if not len(sizes):
            return False
        usual = np.median(sizes, axis=0)
        in_proportion = np.abs(np.log(usual / np.median(usual))).max() < np.log(_MOST_DISPROPORTION)
        return bool(in_proportion and np.median(np.abs(sizes / usual - 1)) < _MOST_STRETCH)


def read_positions(values: Array, stated: Stated, options: ReadOptions, kind: str = "joint positions") -> Reading:
    template = known_skeleton("smpl22")
    check_size(len(values), BODY_JOINTS)
    positions = finite(values, template.names)
    sizes = np.median(length(positions - positions[:, np.maximum(template.parents, 0)]), axis=0)
    if not sizes[1:].all():
        name = template.names[1 + np.argmin(sizes[1:])]
        raise KinetiqError(f"Joint '{name}' lies on its parent, so these are not a body's joints. Check the array.")
    if not is_body(positions):
        raise KinetiqError("Its joints do not make a human body in SMPL's order. Check their order, and any scaling.")
    height = figure_height(template.parents, sizes[:, None])
    unit, unit_notes = find_unit(height, options.unit_m)
    if stated.up and not options.up:
        up = Taken(stated.up, Origin.STATED)
    else:
        up = find_up(positions, template.roles, height, "y", options.up)
    rate, rate_notes = find_rate(options.fps, stated.fps, HUMANML3D_FPS)
    clip = fit_clip(template, quat.rotate(to_y_up(up.value), positions) * unit.value, rate.value)
    notes = (f"Took it for HumanML3D {kind}, and fitted rotations to them.", *rate_notes, *unit_notes)
    return placed(clip, Conventions(unit, up, rate), notes)
