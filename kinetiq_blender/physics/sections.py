"""A character's meshes as solid slices, cut across each part of the body.

A slice is the convex outline of the surface in it. So holes, loose pieces and wrong winding do no harm, and clothes
count once with the body inside them. Capes, tails, hair and props are left out.
"""

from typing import NamedTuple

import numpy as np

from ..body.appendages import appendages
from ..body.parts import FEET, HANDS, HEAD, PARTS, TRUNK
from ..body.prepared import REMEMBERED, fingerprint
from ..body.sampling import UnusableSurfaceError, sample_surface
from ..motion import quat
from ..motion.arrays import Array, cross, dot, length, unit
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from ..rigs.stance import upright

_SAMPLES = 9000
_THICKNESS = 0.02  # of the height
_SIDES = 12
_STEP = 2 * np.pi / _SIDES
_NORMALS = np.column_stack([np.cos(np.arange(_SIDES) * _STEP), np.sin(np.arange(_SIDES) * _STEP)])
_NEEDED = (TRUNK, *(foot - 1 for foot in FEET))


class Sections(NamedTuple):
    """Each slice has a volume, a centre, and a `radius` across its narrowest way. `spans` lead from the centre along
    its widest way, as far as that is wider. Each of the surface's `points` is in one of the `slices`, at a vertex.
    """

    volumes: Array
    centres: Array
    radii: Array
    spans: Array
    points: Array
    slices: Array
    vertices: Array
    axes: Array


_remembered: dict[bytes, Sections | None] = {}


def sections_of(skeleton: Skeleton, body: Body | None) -> Sections | None:
    """At rest. None where the meshes do not show a trunk and two legs."""
    if body is None or not len(body.triangles):
        return None
    if (key := fingerprint(skeleton, body)) not in _remembered:
        if len(_remembered) >= REMEMBERED:
            _remembered.clear()
        _remembered[key] = _sliced(skeleton, body)
    return _remembered[key]


def _sliced(skeleton: Skeleton, body: Body) -> Sections | None:
    try:
        samples, _, height, _ = sample_surface(skeleton, body, _SAMPLES)
    except UnusableSurfaceError:
        return None
    vertices = body.triangles[samples.triangles, samples.shares.argmax(axis=1)]
    kept = ~appendages(skeleton, body)[vertices]
    points, parts, vertices = samples.positions[kept], samples.parts[kept], vertices[kept]
    if not np.isin(_NEEDED, parts).all():
        return None

    frames = _frames(skeleton)
    local = np.einsum("nij,nj->ni", frames[parts], points)
    low, high = np.full(len(PARTS), np.inf), np.full(len(PARTS), -np.inf)
    for part in np.unique(parts):
        low[part], high[part] = local[parts == part, 2].min(), local[parts == part, 2].max()
    extent = np.maximum(high - low, _THICKNESS * height / 10)
    counts = np.ceil(extent / (_THICKNESS * height))
    levels = np.minimum((local[:, 2] - low[parts]) * (counts / extent)[parts], counts[parts] - 1).astype(int)
    keys = parts * int(counts.max()) + levels
    order = np.argsort(keys, kind="stable")
    points, parts, vertices, local, levels = (each[order] for each in (points, parts, vertices, local, levels))
    _, starts, slices = np.unique(keys[order], return_index=True, return_inverse=True)

    # The outline is given by how far it reaches in each direction.
    reaches = np.maximum.reduceat(local[:, :2] @ _NORMALS.T, starts)
    sides = (np.roll(reaches, 1, axis=1) + np.roll(reaches, -1, axis=1) - 2 * np.cos(_STEP) * reaches) / np.sin(_STEP)
    owners = parts[starts]
    thickness, frames = (extent / counts)[owners], frames[owners]
    middles = np.column_stack([reaches @ _NORMALS * 2 / _SIDES, low[owners] + (levels[starts] + 0.5) * thickness])
    halves = (reaches[:, : _SIDES // 2] + reaches[:, _SIDES // 2 :]) / 2
    narrow = halves.argmin(axis=1)
    wide = (narrow + _SIDES // 4) % (_SIDES // 2)
    radii, longer = np.take_along_axis(halves, np.column_stack([narrow, wide]), axis=1).T
    return Sections(
        np.maximum(dot(reaches, sides) / 2, 0.0) * thickness,
        np.einsum("nij,ni->nj", frames, middles),
        radii,
        np.einsum("nij,ni->nj", frames[:, :2], _NORMALS[wide]) * (longer - radii)[:, None],
        points,
        slices,
        vertices,
        frames[:, 2],
    )


def _frames(skeleton: Skeleton) -> Array:
    """(parts, 3, 3) for each part, two directions across it and one along it."""
    left, up, forward = quat.rotate(quat.inverse(upright(skeleton)), np.eye(3))
    axes = np.tile(up, (len(PARTS), 1))
    for part in range(HEAD + 1, len(PARTS)):
        ends = [skeleton.roles.get(role) for role in PARTS[part : part + 2]]
        if part in FEET:
            axes[part] = forward
        elif part in HANDS or None in ends:
            axes[part] = left if PARTS[part].endswith("UpperArm") else axes[part - 1]
        elif length(bone := np.subtract(*skeleton.rest[np.array(ends)])):
            axes[part] = unit(bone)
    across = unit(cross(axes, np.where(np.abs(axes @ forward)[:, None] < 0.9, forward, up)))
    return np.stack([across, cross(axes, across), axes], axis=1)
