"""Motion from HumanML3D's 263 features a frame.

They are the root's turn, step and height; the other joints' positions around the root; their rotations; all joints'
velocities; and four foot contacts. The rotations were themselves fitted to the positions, so only those are read.
"""

import re
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...errors import KinetiqError
from ...motion import quat
from ...motion.arrays import Array
from ..options import ReadOptions
from ..reading import Folder, Reading, check_size, first_unusable
from .known import BODY_JOINTS
from .loading import load
from .positions import is_body, read_positions
from .values import Stated

WIDTH = 263

_HALF_TURN, _STEP, _HEIGHT, _AROUND, _CONTACTS = 0, [1, 2], 3, slice(4, 67), slice(259, 263)
_MOST_CONTACT_ERROR = 0.25
_MEAN = re.compile(r"(.*)mean(.*\.npy)", re.IGNORECASE)


def feature_takes(values: Array) -> Array | None:
    """As (takes, frames, 263), if the shape allows. MDM keeps them as (takes, 263, 1, frames)."""
    if values.ndim in (2, 3) and values.shape[-1] == WIDTH:
        return values.reshape(-1, *values.shape[-2:])
    if values.ndim in (2, 3, 4) and WIDTH in values.shape[:2] and values.shape[-2] in (1, WIDTH):
        return values.reshape(-1, WIDTH, values.shape[-1]).swapaxes(1, 2)
    return None


def read_features(values: Array, stated: Stated, options: ReadOptions, folder: Folder) -> Reading:
    check_size(len(values), BODY_JOINTS)
    with np.errstate(invalid="ignore"):
        values = values.astype(float)
    if place := first_unusable(values):
        raise KinetiqError(f"Feature {place[1] + 1} is not a number in frame {place[0] + 1}. Repair that frame.")
    notes: tuple[str, ...] = ()
    if not is_body(_positions(values)):
        values, notes = _denormalised(values, folder)
    reading = read_positions(_positions(values), replace(stated, up="y"), options, "features")
    return replace(reading, notes=reading.notes + notes)


def statistics_files(folder: Folder) -> list[tuple[str, str]]:
    """Pairs such as Mean.npy and Std.npy, or t2m_mean.npy and t2m_std.npy."""
    names = {name.lower(): name for name in folder.names()}
    stds = {name: f"{match[1]}std{match[2]}" for lower, name in names.items() if (match := _MEAN.fullmatch(lower))}
    return [(mean, names[std]) for mean, std in stds.items() if std in names]


def _denormalised(values: Array, folder: Folder) -> tuple[Array, tuple[str, ...]]:
    """Models use different statistics. The right ones bring the contacts back to zeros and ones."""
    tried = {}
    for names in statistics_files(folder):
        with suppress(KinetiqError), np.errstate(all="ignore"):
            mean, std = (load(folder(name)) for name in names)
            if all(
                isinstance(each, np.ndarray) and each.size == WIDTH and each.dtype.kind == "f" for each in (mean, std)
            ):
                restored = values * std.reshape(-1) + mean.reshape(-1)
                error = np.abs(np.abs(restored[:, _CONTACTS] - 0.5) - 0.5).mean()
                if error < _MOST_CONTACT_ERROR and is_body(_positions(restored)):
                    tried[error] = restored, (f"They were normalised; undid that with {' and '.join(names)}.",)
    if not tried:
        raise KinetiqError(
            "It holds HumanML3D features that make no body, so they are still normalised. Put the Mean.npy and Std.npy "
            "that its model used beside it, or save features * std + mean."
        )
    return tried[min(tried)]


def _positions(values: Array) -> Array:
    """A frame's turn and step lead to the next frame, and the step is measured as the root faces there."""
    headings = quat.from_heading(-2 * (np.cumsum(values[:, _HALF_TURN]) - values[:, _HALF_TURN]))
    steps = np.zeros((len(values), 3))
    steps[1:, ::2] = values[:-1, _STEP]
    around = np.insert(values[:, _AROUND].reshape(len(values), -1, 3), 0, 0.0, axis=1)
    around[:, 0, 1] = values[:, _HEIGHT]
    return quat.rotate(headings[:, None], around) + np.cumsum(quat.rotate(headings, steps), axis=0)[:, None]
