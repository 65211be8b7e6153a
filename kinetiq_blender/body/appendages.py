"""The vertices that a character wears, carries or trails, and cannot rest on: capes, tails, hair and props."""

import math
from functools import lru_cache

import numpy as np

from ..motion import quat
from ..motion.arrays import EPSILON, Array, cross, dot, length
from ..motion.skeleton import Skeleton
from ..motion.surface import Body
from ..rigs.anatomy import anatomy_of
from ..rigs.stance import upright
from .parts import HANDS, HEAD, TRUNK, vertex_parts
from .sampling import held_vertices, included_vertices

# In body heights: how far a chain of extra bones reaches, and how much nearer a vertex is to another bone.
_CHAIN, _MISBOUND = 0.075, 0.125
_SHORTEST = 0.2  # from its bone, for a protrusion
_WELD = 5e-5
_MOST_LOOSE = 0.8  # a part with more of its area in loose pieces, as a robot has, is made of them
_BOX_MARGIN = 0.08  # of a piece's size
# As multiples of the usual distance of a bone's skin from it: where a protrusion begins, and how far it must reach.
_BEGINS, _REACHES = 1.3, 2.6
_USUAL_SHARE = 0.4  # of its area, which a cape may add much to
_POINTS_A_BONE = 5


@lru_cache(maxsize=2)
def appendages(skeleton: Skeleton, body: Body) -> Array:
    """(V,) flags, by the rig and the shape alone. The rigger's excluded meshes count too."""
    anatomy, parts = anatomy_of(skeleton), vertex_parts(skeleton, body)
    height = float(np.ptp(quat.rotate(upright(skeleton), body.vertices)[:, 1]))
    tree, in_tree = anatomy.skeleton, np.zeros(len(skeleton), int)
    in_tree[anatomy.joints] = np.arange(len(tree))
    joints = in_tree[body.joints[np.arange(len(parts)), body.weights.argmax(axis=1)]]
    bones, in_chain = _bones(tree, height)
    owners, on_hand = bones[joints], np.isin(parts, HANDS)

    # The stretches from each bone of the body to its children; a last bone is a point.
    main = np.unique(bones)
    starts, ends = np.r_[np.array(tree.parents)[main[1:]], main], np.r_[main[1:], main]
    own, nearest = np.full((2, len(parts)), np.inf)
    places, squares = np.ascontiguousarray(body.vertices.T), dot(body.vertices, body.vertices)
    for start, end in zip(starts, ends, strict=True):
        head, span = tree.rest[start], tree.rest[end] - tree.rest[start]
        along, size = span @ places - span @ head, max(float(span @ span), EPSILON)
        within = np.clip(along, 0, size)
        away = squares - 2 * head @ places + head @ head + within * (within - 2 * along) / size
        np.minimum(own, away, out=own, where=owners == start)
        np.minimum(nearest, away, out=nearest)
    own, nearest = np.sqrt(np.maximum([own, nearest], 0.0))

    _, welded = np.unique(
        np.rint(body.vertices / (_WELD * height)) @ (1.0, math.e * 1e4, math.pi * 1e8), return_inverse=True
    )
    edges = welded[body.triangles[:, [0, 1, 1, 2]].reshape(-1, 2)]
    inside = np.linspace(tree.rest[starts], tree.rest[ends], _POINTS_A_BONE).reshape(-1, 3)
    loose = ~_surrounds(body.vertices, _pieces(edges, len(welded))[welded], inside) & np.isin(parts, (TRUNK, HEAD))

    misbound, usual = own > nearest + _MISBOUND * height, np.full(len(tree), np.inf)
    a, b, c = body.vertices[body.triangles.T]
    areas = np.bincount(body.triangles.ravel(), length(cross(b - a, c - a)).repeat(3), len(own))
    is_skin = ~in_chain[joints] & ~misbound
    for bone in main:
        skin = np.flatnonzero((owners == bone) & is_skin)
        if areas[skin[loose[skin]]].sum() > _MOST_LOOSE * areas[skin].sum():
            loose &= owners != bone
        if len(skin := skin[~loose[skin]]):
            usual[bone] = _quantile(own[skin], areas[skin])
    sticks_out, outer = misbound | (own > _BEGINS * usual[owners]), np.zeros(len(welded), bool)
    outer[welded[sticks_out]] = True
    pieces = _pieces(edges[outer[edges].all(axis=1)], len(welded))[welded]
    found = (
        in_chain[joints]
        | loose
        | np.isin(pieces, pieces[misbound | (own > np.maximum(_REACHES * usual[owners], _SHORTEST * height))])
    )
    return np.where(on_hand, held_vertices(skeleton, body, parts), found) | ~included_vertices(body)


def _bones(tree: Skeleton, height: float) -> tuple[Array, Array]:
    """For each joint: the nearest at or above it that has or carries a role, and whether it is in an extra chain."""
    main = {each for joint in tree.roles.values() for each in (joint, *tree.ancestors(joint))}
    bones, in_chain = np.arange(len(tree)), np.zeros(len(tree), bool)
    for joint, parent in enumerate(tree.parents):
        if joint not in main:
            reach = length(tree.rest[tree.subtree(joint)] - tree.rest[joint]).max()
            bones[joint], in_chain[joint] = bones[parent], in_chain[parent] or reach > _CHAIN * height
    return bones, in_chain


def _quantile(values: Array, weights: Array) -> float:
    order = np.argsort(values)
    return float(values[order][np.searchsorted(np.cumsum(weights[order]), _USUAL_SHARE * weights.sum())])


def _pieces(edges: Array, count: int) -> Array:
    """A label for each vertex's connected component, by hooking and pointer jumping."""
    labels = np.arange(count)
    while len(edges := edges[labels[edges[:, 0]] != labels[edges[:, 1]]]):
        np.minimum.at(labels, labels[edges].max(axis=1), labels[edges].min(axis=1))
        while (labels != labels[labels]).any():
            labels = labels[labels]
    return labels


def _surrounds(vertices: Array, pieces: Array, points: Array) -> Array:
    """(V,) whether the bounding box of each vertex's piece holds any of the points."""
    order = np.argsort(pieces, kind="stable")
    _, firsts, numbers = np.unique(pieces[order], return_index=True, return_inverse=True)
    low, high = np.minimum.reduceat(vertices[order], firsts), np.maximum.reduceat(vertices[order], firsts)
    centres, halves = (low + high) / 2, (high - low) * (1 / 2 + _BOX_MARGIN)
    holds = np.any([(np.abs(point - centres) <= halves).all(axis=1) for point in points], axis=0)
    return holds[numbers][np.argsort(order)]
