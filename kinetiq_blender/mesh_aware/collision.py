"""Where posed surfaces are inside or near each other, by nearest neighbour and normal."""

from copy import copy
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..body.parts import FEET, HANDS, LIMB_OF, PARTS
from ..body.transport import squared_distances
from ..motion.arrays import EPSILON, Array, dot, unit
from .patches import PATCH, Patches, Posed

FRAMES_AT_ONCE = 6  # twice as many save 4% of the time, and would not fit the web editor's heap
# Skin this near at rest, on either side of a joint, folds into itself as the joint bends. That is no fault of the pose.
CREASE_M = 0.16
_SEARCHED_PATCHES = 3
# A point of the proxy stands for a disc of this radius, in spacings. Under it, the inside widens as a cone.
_DISC = 0.5
_CONE = 0.6
_DEPTH_MARGIN = 1.4
_BALLS_SKIPPED = 3
# A patch that faces the same way as the surface under it is the far side of its limb.
_FAR_SIDE_COSINE = 0.6
_TILTED = 0.6  # of two patches' radii: how far one that stands across the other reaches towards it
_NEARLY_NEAREST_M = 0.025
_INDEX_BITS = 0x1FF  # enough for the patches of a proxy
_FARTHEST = 0x7FFFFFFF & ~_INDEX_BITS


class ClosestPoints(NamedTuple):
    """On each of `frames`, a point and its nearest on another part, with the `gaps` between them, negative inside.

    A point moves out, or away, along its row of `directions`. Each patch gives at most one row for each other part.
    """

    frames: Array
    points: Array
    others: Array
    gaps: Array
    directions: Array

    def take(self, chosen: Array) -> "ClosestPoints":
        return ClosestPoints(*(column[chosen] for column in self))


IS_ARM = np.isin(LIMB_OF, LIMB_OF[list(HANDS)])
IS_LEG = np.isin(LIMB_OF, LIMB_OF[list(FEET)])


def _part_pairs() -> tuple[Array, Array]:
    """(parts, parts) flags: those that are tested against each other, and those with a crease between them."""
    parts, same_limb = np.arange(len(PARTS)), LIMB_OF[:, None] == LIMB_OF
    is_first, is_core = np.diff(LIMB_OF, prepend=-1) > 0, ~(IS_ARM | IS_LEG)
    creased = same_limb | np.outer(is_first, is_core) | np.outer(is_first & IS_LEG, is_first & IS_LEG)
    # Arms are tested against everything, legs against all but the arms, and a part against those above it.
    across_limbs = IS_ARM[:, None] | np.outer(IS_LEG, ~IS_ARM)
    return np.where(same_limb, parts[:, None] > parts, across_limbs), creased | creased.T


TESTED, CREASED = _part_pairs()


class CollisionDetector:
    """Tests one character's parts against another's, or against its own. `tested` is (parts, parts) flags."""

    def __init__(self, patches: Patches, other: Patches, tested: Array, is_self: bool) -> None:
        self.patches, self.other, self.is_self = patches, other, is_self
        self._creased, self._crease_m = CREASED & is_self, CREASE_M * patches.size
        apart = np.sqrt(squared_distances(patches.centres, other.centres)) + (patches.radii[:, None] + other.radii) / 2
        pairs = np.ix_(patches.parts, other.parts)
        is_open = tested[pairs] & ~(self._creased[pairs] & (apart < self._crease_m))
        queries = np.flatnonzero(tested.any(axis=1)[patches.parts])
        self._set_queries(queries, is_open[queries])
        self._patch_depths = other.depths.reshape(-1, PATCH).max(axis=1) * _DEPTH_MARGIN

        # Each of the other's parts as a row of its patches, filled up with repeats that never come nearest.
        self._other_parts, (starts, stops) = np.array(list(other.ranges)), np.array(list(other.ranges.values())).T
        self._members = np.minimum(starts[:, None] + np.arange((stops - starts).max()), stops[:, None] - 1)
        self._padding = np.where(np.diff(self._members, prepend=-1) > 0, 0, _FARTHEST).astype(np.int32)

        self._left_alone = np.zeros((len(patches.points), len(PARTS)), bool)
        if is_self:
            self._left_alone = _buried(patches) & CREASED[patches.points.parts]
            rest = patches.at_rest()
            _, points, others, gaps, _ = self._search(rest, rest, 0.0, None)
            self._left_alone[points[gaps < 0], other.points.parts[others[gaps < 0]]] = True

    def only(self, parts: Array) -> "CollisionDetector":
        """The same for the points of the parts that `parts` flags."""
        some, kept = copy(self), parts[self.patches.parts[self._queries]]
        some._set_queries(self._queries[kept], self._open[kept])
        return some if kept.any() else self

    def _set_queries(self, queries: Array, is_open: Array) -> None:
        """`queries` are the patches whose points are tested, and `is_open` flags the other's that each may meet."""
        self._queries, self._open = queries, is_open
        self._rows = np.arange(len(queries))[:, None] * len(self.other.parts)
        _, self._starts, self._counts = np.unique(self.patches.parts[queries], return_index=True, return_counts=True)

    def closest_points(self, posed: Posed, other: Posed, reach_m: float, sought: Array | None = None) -> ClosestPoints:
        """All within `reach_m`, and at any distance the nearest for `sought`, (frames, parts, parts) flags."""
        frames, points, others, gaps, directions = self._search(posed, other, reach_m, sought)
        rows, worst = np.arange(len(gaps)), gaps.argmin(axis=1)
        found = ClosestPoints(
            frames, points[rows, worst], others[rows, worst], gaps[rows, worst], unit(directions[rows, :, worst])
        )
        kept = found.gaps < reach_m
        if sought is not None:
            kept |= sought[found.frames, *self.parts_of(found)] & np.isfinite(found.gaps)
        return found.take(kept)

    def gaps(self, posed: Posed, other: Posed, within_m: float) -> Array:
        """(frames, parts, parts) between the tested parts, and infinite for those well beyond `within_m`."""
        table = np.full((len(posed.positions), len(PARTS), len(PARTS)), np.inf)
        frames, points, others, gaps, _ = self._search(posed, other, within_m, None, nearest_only=True)
        parts = self.patches.points.parts[points[:, 0]], self.other.points.parts[others[:, 0]]
        np.minimum.at(table, (frames, *parts), gaps.min(axis=1))
        return table

    def parts_of(self, found: ClosestPoints) -> tuple[Array, Array]:
        return self.patches.points.parts[found.points], self.other.points.parts[found.others]

    def _search(
        self, posed: Posed, other: Posed, reach_m: float, sought: Array | None, nearest_only: bool = False
    ) -> tuple[Array, ...]:
        """As ClosestPoints, for every point of each patch that may matter: (n, PATCH), directions (n, 3, PATCH)."""
        frames, patches, near = self._candidates(posed, other, reach_m, sought, nearest_only)
        own = _blocks(posed.positions)[frames, :, patches]
        theirs = _blocks(other.positions)[frames[:, None, None], np.arange(3)[:, None], near[:, None]]
        origin = own[..., :1]
        theirs = theirs.reshape(len(frames), 3, near.shape[1] * PATCH) - origin
        theirs = theirs.astype(float)
        scores = (own - origin).swapaxes(1, 2).astype(float) @ theirs
        scores -= np.einsum("nxp,nxp->np", theirs, theirs)[:, None] / 2
        block, within = np.divmod(scores.argmax(axis=2), PATCH)
        points = patches[:, None] * PATCH + np.arange(PATCH)
        others = np.take_along_axis(near, block, 1) * PATCH + within

        slots = ((frames[:, None] * 3 + np.arange(3)) * other.positions.shape[2])[..., None] + others[:, None]
        away, normals = own - other.positions.take(slots), other.normals.take(slots)
        normals /= np.sqrt(np.einsum("nxp,nxp->np", normals, normals) + EPSILON)[:, None]
        above = np.einsum("nxp,nxp->np", away, normals)
        aside = away - above[:, None] * normals
        across = np.sqrt(np.einsum("nxp,nxp->np", aside, aside))
        spacings, depths = self.other.spacings[others], self.other.depths[others]
        inside = (across < spacings - _CONE * above) & (-above < depths * _DEPTH_MARGIN)
        # The surface falls away from its tangent plane, about as the ball under it does.
        fall = np.minimum(across, spacings) ** 2 / (4 * np.maximum(depths, spacings))
        past_disc = np.maximum(across - _DISC * spacings, 0.0)
        gaps = np.where(inside, above + fall, np.sqrt(above**2 + past_disc**2))
        outward = above[:, None] * normals + aside * (past_disc / np.maximum(across, EPSILON))[:, None]

        other_parts = self.other.parts[near[:, 0]]
        gaps[self._left_alone[points, other_parts[:, None]]] = np.inf
        creased = np.flatnonzero(self._creased[self.patches.parts[patches], other_parts])
        at_rest = self.patches.points.positions[points[creased]] - self.other.points.positions[others[creased]]
        gaps[creased] = np.where(dot(at_rest, at_rest) < self._crease_m**2, np.inf, gaps[creased])
        return frames, points, others, gaps, np.where(inside[:, None], normals, outward)

    def _candidates(
        self, posed: Posed, other: Posed, reach_m: float, sought: Array | None, nearest_only: bool
    ) -> tuple[Array, Array, Array]:
        """Frames, patches, and for each the few patches of one other part that are nearest to it."""
        centres, facings = (_means(each) for each in posed)
        other_centres, other_facings = (centres, facings) if other is posed else (_means(each) for each in other)
        centres, facings, origin = centres[:, self._queries], facings[:, self._queries], centres[:, :1]
        centres, other_centres = centres - origin, other_centres - origin
        ranked = _ranked(other_centres, centres)
        best = np.stack([ranked[:, a:b].min(axis=1) for a, b in self.other.ranges.values()], axis=2)
        nearest, distances = best & _INDEX_BITS, np.sqrt(np.abs(best.view(np.float32)))
        distances[~self._open.take(nearest + self._rows)] = np.inf

        touching = self.patches.radii[self._queries, None] + self.other.radii.take(nearest) + reach_m
        possible = distances < np.maximum(touching, self._patch_depths.take(nearest))
        wanted = np.zeros_like(possible)
        if nearest_only or sought is not None:
            least = np.minimum.reduceat(distances, self._starts, axis=1).repeat(self._counts, axis=1)
            wanted = distances < least + _NEARLY_NEAREST_M * self.patches.size
            wanted &= (
                possible if sought is None else sought[:, self.patches.parts[self._queries, None], self._other_parts]
            )
            possible &= not nearest_only
        frames, patches, columns = np.nonzero(wanted | possible)
        place = frames, patches, columns
        facing, own_facing = other_facings[frames, nearest[place]], facings[frames, patches]
        above = dot(centres[frames, patches] - other_centres[frames, nearest[place]], facing)
        cosines = dot(facing, own_facing)
        # A patch lies flat against another that faces it, and a curved one's mean normal is short.
        slack = (
            touching[place] * np.sqrt(np.maximum(1 - cosines**2, 0.0)) * _TILTED + reach_m + self.other.spacing_m / 2
        )
        is_near = (distances[place] < touching[place]) & (above < slack)
        kept = wanted[place] | ((is_near | (above < 0)) & (cosines < _FAR_SIDE_COSINE))
        frames, patches, columns = frames[kept], patches[kept], columns[kept]

        among = ranked.take(
            ((frames * ranked.shape[1])[:, None] + self._members[columns]) * ranked.shape[2] + patches[:, None]
        )
        among |= self._padding[columns]
        return frames, self._queries[patches], np.sort(among, axis=1)[:, :_SEARCHED_PATCHES] & _INDEX_BITS


@lru_cache(maxsize=8)
def own_detector(patches: Patches) -> CollisionDetector:
    """For a character against itself. What overlaps at rest is left alone."""
    return CollisionDetector(patches, patches, TESTED, is_self=True)


@lru_cache(maxsize=4)
def partner_detector(patches: Patches, other: Patches) -> CollisionDetector:
    """For a character's arms against all of another."""
    return CollisionDetector(patches, other, np.outer(IS_ARM, np.ones(len(PARTS), bool)), is_self=False)


def _buried(patches: Patches) -> Array:
    """(points, parts) flags for what is in one of a part's balls at rest, such as the stub of an arm in the trunk."""
    points, found = patches.points, np.zeros((len(patches.points), len(PARTS)), bool)
    radii = patches.depths * _DEPTH_MARGIN
    centres = points.positions - radii[:, None] * points.normals
    for part, (start, stop) in patches.ranges.items():
        balls = slice(start * PATCH, stop * PATCH, _BALLS_SKIPPED)
        for rows in np.array_split(np.arange(len(points)), PATCH):
            squares = squared_distances(points.positions[rows], centres[balls])
            found[rows, part] = (squares < radii[balls] ** 2).any(axis=1)
    return found


def _ranked(rows: Array, columns: Array) -> Array:
    """Squared distances (frames, rows, columns) as integers of the same order, with the row's number in the low bits.

    The least of a column then says which row it is, and numpy finds a minimum far sooner than where it lies.
    """
    left = np.dstack([-2 * rows, dot(rows.astype(float), rows), np.ones_like(rows[..., 0])])
    right = np.dstack([columns, np.ones_like(columns[..., 0]), dot(columns.astype(float), columns)])
    ranked = (left.astype(float) @ np.ascontiguousarray(right.swapaxes(1, 2), float)).astype(np.float32).view(np.int32)
    ranked &= _FARTHEST
    ranked |= np.arange(rows.shape[1], dtype=np.int32)[:, None]
    return ranked


def _blocks(values: Array) -> Array:
    return values.reshape(len(values), 3, -1, PATCH)


def _means(values: Array) -> Array:
    """(frames, patches, 3)"""
    means = (values.reshape(-1, PATCH) @ np.full(PATCH, 1 / PATCH)).astype(np.float32)
    return np.ascontiguousarray(means.reshape(len(values), 3, -1).swapaxes(1, 2))
