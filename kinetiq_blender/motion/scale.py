"""Scale keys. A clip's translations include the distance that a scaled joint moves those below it.

So the solvers see every joint where it plays, and need know nothing of scale. Formats and Blender inherit scale
themselves, and take the translations of `without_scale_offsets`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from . import quat
from .arrays import Array
from .clip import Clip
from .curves import Curve, Curves, Kind, Property
from .kinematics import NEGLIGIBLE_M

UNSCALED = 1e-3
"""Exporters leave noise below this in their scale keys."""


def scale_curve(joint: str, axes: Array, factors: Array) -> Curves:
    """From factors (frames, 3) along a bone's own axes, the columns of `axes`. Empty if they are all one."""
    if np.abs(factors - 1).max() < UNSCALED:
        return {}
    return {Property(Kind.SCALE, joint): Curve((axes * factors[:, None]) @ axes.T, np.eye(3))}


def scale_factors(scales: Array, axes: Array) -> Array:
    """The reverse of `scale_curve`. For a bone with other axes than the source's, the nearest that it can have."""
    return np.einsum("ia,fij,ja->fa", axes, scales, axes)


def joint_scales(clip: Clip) -> dict[int, Array]:
    """The scale (frames, 3, 3) of each joint that has any."""
    keys = (Property(Kind.SCALE, name) for name in clip.skeleton.names) if clip.curves else ()
    return {joint: clip.curves[key].values for joint, key in enumerate(keys) if key in clip.curves}


def with_scales(clip: Clip, scales: Mapping[int, Array]) -> Clip:
    """The clip, whose translations have no scale in them yet, with these scales and no others."""
    curves = {key: curve for key, curve in clip.curves.items() if key.kind is not Kind.SCALE}
    curves |= {
        Property(Kind.SCALE, clip.skeleton.names[joint]): Curve(each, np.eye(3)) for joint, each in scales.items()
    }
    return with_scale_offsets(replace(clip, curves=curves))


def with_scale_offsets(clip: Clip) -> Clip:
    offsets = clip.skeleton.offsets
    moves = {
        joint: (scale @ (offsets[joint] + moved)[..., None])[..., 0] - offsets[joint]
        for joint, scale, moved in _below_scale(clip)
    }
    return _translated(clip, moves)


def without_scale_offsets(clip: Clip) -> Clip:
    """Below a joint that is scaled to nothing, any translation would do, and there is none."""
    offsets = clip.skeleton.offsets
    moves = {
        joint: (np.linalg.pinv(scale) @ (offsets[joint] + moved - scale @ offsets[joint])[..., None])[..., 0]
        for joint, scale, moved in _below_scale(clip)
    }
    return _translated(clip, moves)


def total_scales(clip: Clip, inherits: Array | None = None) -> dict[int, Array]:
    """Each joint's own scale, and all that it takes on from above. `inherits` (joints,) says which joints do that."""
    total = joint_scales(clip)
    for joint, parent in enumerate(clip.skeleton.parents):
        if parent in total and (inherits is None or inherits[joint]):
            turn = quat.to_matrix(clip.rotations[:, joint])
            total[joint] = turn.swapaxes(1, 2) @ total[parent] @ turn @ total.get(joint, np.eye(3))
    return total


def _below_scale(clip: Clip) -> Iterator[tuple[int, Array, Array]]:
    """Each joint whose parent has any scale, all of that scale, and the joint's translations."""
    total = total_scales(clip)
    for joint, parent in enumerate(clip.skeleton.parents):
        if parent in total:
            yield joint, total[parent], np.zeros(3) if clip.translations is None else clip.translations[:, joint]


def _translated(clip: Clip, moves: Mapping[int, Array]) -> Clip:
    if not moves:
        return clip
    translations = np.zeros((*clip.rotations.shape[:2], 3)) if clip.translations is None else clip.translations.copy()
    for joint, moved in moves.items():
        translations[:, joint] = moved * (np.abs(moved).max() >= NEGLIGIBLE_M)
    return replace(clip, translations=translations if translations.any() else None)
