"""Putting a key vertex somewhere else on the surface."""

import numpy as np

from ..motion import quat
from ..motion.arrays import EPSILON, LEFT, Array, cross, dot, length
from ..motion.skeleton import Skeleton
from ..motion.surface import Body, Spot
from ..rigs.roles import mirrored
from ..rigs.stance import middle, upright
from .key_vertices import KEY_NAMES, KEY_PARTS
from .parts import LIMB_OF, NO_PART, vertex_parts
from .sampling import included_vertices

MOST_SEARCHED = 20_000  # triangles, those with the nearest corners


def spot_position(body: Body, spot: Spot) -> Array:
    triangle, b, c = spot
    return np.array([1 - b - c, b, c]) @ body.vertices[body.triangles[triangle]]


def spot_at(triangle: int, corners: Array, point: Array) -> Spot:
    """The place on a triangle with these corners (3, 3) that is nearest to a point."""
    _, b, c = _nearest_shares(corners[None], point)[0].tolist()
    return triangle, b, c


def key_triangles(skeleton: Skeleton, body: Body, name: str) -> Array:
    """The triangles that a key vertex may lie on: those of its own limb, on meshes that are not excluded."""
    parts, limb = vertex_parts(skeleton, body), LIMB_OF[KEY_PARTS[KEY_NAMES.index(name)]]
    is_carried = (parts != NO_PART) & included_vertices(body)
    return np.flatnonzero(is_carried[body.triangles].all(axis=1) & (LIMB_OF[parts] == limb)[body.triangles].any(axis=1))


def nearest_spot(skeleton: Skeleton, body: Body, name: str, point: Array) -> Spot | None:
    """For that key vertex, at rest. None if its limb has no skin."""
    triangles = key_triangles(skeleton, body, name)
    if not len(triangles):
        return None
    gaps = length(body.vertices - point)[body.triangles[triangles]].min(axis=1)
    triangles = triangles[np.argsort(gaps, kind="stable")[:MOST_SEARCHED]]
    corners = body.vertices[body.triangles[triangles]]
    best = length(np.einsum("tc,tcx->tx", _nearest_shares(corners, point), corners) - point).argmin()
    return spot_at(int(triangles[best]), corners[best], point)


def mirrored_spot(skeleton: Skeleton, body: Body, name: str, spot: Spot) -> Spot | None:
    """Where that key vertex's twin on the other side goes."""
    left, point = quat.rotate(quat.inverse(upright(skeleton)), LEFT), spot_position(body, spot)
    point = point - 2 * dot(point - middle(skeleton, "UpperLeg"), left) * left
    return nearest_spot(skeleton, body, mirrored(name), point)


def _nearest_shares(corners: Array, point: Array) -> Array:
    """(T, 3) the corners' shares in the nearest point of each triangle (T, 3, 3): within it, or else on an edge."""
    edges, away = np.roll(corners, -1, axis=1) - corners, point - corners
    along = np.clip(dot(away, edges) / np.maximum(dot(edges, edges), EPSILON), 0, 1)
    edge = length(away - along[..., None] * edges).argmin(axis=1)
    share = np.take_along_axis(along, edge[:, None], axis=1)
    on_edge = (1 - share) * np.eye(3)[edge] + share * np.eye(3)[(edge + 1) % 3]

    normals = cross(edges[:, 0], edges[:, 1])
    areas = np.roll(dot(cross(edges, away), normals[:, None]), -1, axis=1)  # each opposite its corner
    is_within = (areas > 0).all(axis=1, keepdims=True)
    return np.where(is_within, areas / np.where(is_within, areas.sum(axis=1, keepdims=True), 1.0), on_edge)
