"""A proxy cut into small patches of equal count, which are posed, culled and searched as blocks."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..body.parts import HANDS, LIMB_OF
from ..body.points import Points
from ..body.prepared import Prepared
from ..body.proxy import HAND_DENSITY
from ..body.transport import squared_distances
from ..motion.arrays import EPSILON, Array, dot, length
from ..refine.limbs import STANDARD_HEIGHT_M

PATCH = 16
ROUGH = 4  # the thinning of a coarse proxy
_CLOSING_POINTS = 800
_FROM_OUTSIDE_COSINE = -0.3
_SHEET_SHARE = 0.3  # of a patch's points, for all of it to be a sheet
_ROWS_AT_ONCE = 256


class Posed(NamedTuple):
    """`positions` and `normals` are (frames, 3, points). Normals are blended, so not quite of unit length."""

    positions: Array
    normals: Array


class Patches:
    """`points` are listed patch by patch and part by part. A few come twice, to fill a patch.

    `parts` and `radii` are each patch's. `depths` say how far the body goes on under each point: the radius of the
    largest ball that fits there. `size` is the character's height as a multiple of the standard figure's.
    """

    def __init__(self, proxy: Points, spacing_m: float, height_m: float) -> None:
        groups = [
            np.flatnonzero(proxy.parts * 2 + proxy.held == key) for key in np.unique(proxy.parts * 2 + proxy.held)
        ]
        members = np.array([patch for group in groups for patch in _halved(proxy.positions, group)])
        self.points, self.parts = proxy.take(members.ravel()), proxy.parts[members[:, 0]]
        self.spacing_m, self.size = spacing_m, height_m / STANDARD_HEIGHT_M
        corners = proxy.positions[members]
        self.centres = corners.mean(axis=1)
        self.radii = length(corners - self.centres[:, None]).max(axis=1).astype(np.float32)
        depths = _ball_radii(proxy, spacing_m)[members].astype(np.float32)
        self.depths = (depths * ((depths == 0).mean(axis=1, keepdims=True) < _SHEET_SHARE)).ravel()
        is_dense = np.isin(self.points.parts, HANDS) & ~self.points.held
        self.spacings = np.where(is_dense, spacing_m / np.sqrt(HAND_DENSITY), spacing_m).astype(np.float32)
        edges = np.flatnonzero(np.diff(self.parts, prepend=-1, append=-1))
        self.ranges = {int(self.parts[start]): (int(start), int(stop)) for start, stop in pairwise(edges)}
        self._blends = [self.points.take(slice(a * PATCH, b * PATCH)).skinning for a, b in self.ranges.values()]

    def posed(self, transforms: Array) -> Posed:
        """For the joints' transforms (frames, joints, 3, 4). Each part needs only the few joints that move it."""
        frames, rows = len(transforms), transforms.swapaxes(1, 2)
        positions, normals = np.empty((2, frames * 3, len(self.points)), np.float32)
        for (start, stop), (joints, for_positions, for_normals) in zip(self.ranges.values(), self._blends, strict=True):
            used, span = rows[:, :, joints].reshape(frames * 3, -1), slice(start * PATCH, stop * PATCH)
            positions[:, span] = used @ for_positions.T
            normals[:, span] = used @ for_normals.T
        return Posed(positions.reshape(frames, 3, -1), normals.reshape(frames, 3, -1))

    def at_rest(self) -> Posed:
        return Posed(*(each.T[None].astype(np.float32) for each in (self.points.positions, self.points.normals)))

    def lowest(self, part: int, transforms: Array) -> Array:
        """(frames,) the height of a part's lowest point."""
        joints, for_positions, _ = self._blends[list(self.ranges).index(part)]
        return (transforms[:, joints, 1].reshape(len(transforms), -1) @ for_positions.T).min(axis=1)


def patches_of(character: Prepared, thinning: int = 1) -> Patches:
    """With one in `thinning` of the proxy's points."""
    return _patches(character.proxy, character.spacing_m, character.height_m, thinning)


@lru_cache(maxsize=8)
def _patches(proxy: Points, spacing_m: float, height_m: float, thinning: int) -> Patches:
    return Patches(proxy.take(slice(-(-len(proxy) // thinning))), spacing_m * np.sqrt(thinning), height_m)


def _halved(positions: Array, members: Array) -> Iterator[Array]:
    count = -(-len(members) // PATCH)
    if count == 1:
        yield np.resize(members, PATCH)
        return
    centred = positions[members] - positions[members].mean(axis=0)
    longest = np.linalg.eigh(centred.T @ centred)[1][:, -1]
    longest *= np.sign(longest @ (1.0, np.e, np.pi))  # its sign depends on the LAPACK at hand
    ordered = members[np.argsort((centred @ longest).round(9), kind="stable")]
    for half in np.split(ordered, [len(members) * (count // 2) // count]):
        yield from _halved(positions, half)


def _ball_radii(proxy: Points, spacing_m: float) -> Array:
    """A ball is stopped by the far side of its own limb. Where that is open, the rest of the body closes it.

    A ball that meets its own limb from outside is in the air behind a sheet, such as a cape, which has no depth.
    """
    positions, normals = proxy.positions - proxy.positions[0], proxy.normals
    radii, limbs = np.zeros(len(proxy)), LIMB_OF[proxy.parts]
    for limb in np.unique(limbs):
        own = np.flatnonzero(limbs == limb)
        walls = np.r_[own, np.flatnonzero(limbs[:_CLOSING_POINTS] != limb)]
        for rows in np.array_split(own, -(-len(own) // _ROWS_AT_ONCE)):
            under = dot(positions[rows], normals[rows])[:, None] - normals[rows] @ positions[walls].T
            is_wall = (under > spacing_m) | ((under > 0) & (normals[rows] @ normals[walls].T < 0))
            through = squared_distances(positions[rows], positions[walls]) / np.maximum(2 * under, EPSILON)
            through[~is_wall] = np.inf
            met = through[:, : len(own)].argmin(axis=1)
            radius = np.minimum(through[np.arange(len(rows)), met], 1 / np.sqrt(EPSILON))
            outward = positions[own[met]] - positions[rows] + radius[:, None] * normals[rows]
            radii[rows] = np.where(
                dot(outward, normals[own[met]]) < _FROM_OUTSIDE_COSINE * radius, 0.0, through.min(axis=1)
            )
    return np.where(np.isfinite(radii), radii, 0.0)
