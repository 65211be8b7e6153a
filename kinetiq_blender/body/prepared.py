"""All that the mesh-aware stage needs to know of a character, worked out once."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..motion.arrays import Array, cross, dot, unit
from ..motion.kinematics import Pose
from ..motion.skeleton import Skeleton
from ..motion.surface import Body, Spot
from .key_vertices import KEY_NAMES, KEY_PARTS, template_keys
from .mannequin.build import mannequin
from .points import Points, points_on
from .proxy import Proxy, build_proxy
from .sampling import UnusableSurfaceError
from .transport import matched, shape_of, squared_distances, transported

__all__ = ["Prepared", "UnusableSurfaceError", "fingerprint", "prepare"]

MOST_VERTICES = 2_000_000
REMEMBERED = 8


@dataclass(frozen=True, eq=False)
class Prepared:
    """`proxy`, `areas` and `spacing_m` are as in Proxy, and `height_m` leaves out props.

    `keys` are in the order of KEY_NAMES. One whose part has no skin is not `placed`, and its place means nothing.
    """

    skeleton: Skeleton
    body: Body
    proxy: Points
    areas: Array
    spacing_m: float
    height_m: float
    keys: Points
    placed: Array
    notes: tuple[str, ...]

    @cached_property
    def spots(self) -> dict[str, Spot]:
        """The key vertices that are placed, as Body.keys takes them."""
        rows = zip(KEY_NAMES, self.keys.triangles.tolist(), self.keys.shares.tolist(), self.placed, strict=True)
        return {name: (triangle, b, c) for name, triangle, (_, b, c), placed in rows if placed}


def prepare(skeleton: Skeleton, body: Body) -> Prepared:
    """The skeleton needs roles. The last few characters are remembered by content, so asking again costs little.

    Raises UnusableSurfaceError where the stage has to be left out.
    """
    if len(body.vertices) > MOST_VERTICES:
        raise UnusableSurfaceError(
            f"The meshes have {len(body.vertices):,} vertices, and the limit is {MOST_VERTICES:,}. "
            "Hide or decimate the densest."
        )
    analysis = _analysis(skeleton, body)
    points, areas, spacing, height, notes = analysis.proxy
    # With its key vertices saved, a character needs neither the template nor any transport.
    found = np.zeros(len(KEY_NAMES), int) if body.keys.keys() >= set(KEY_NAMES) else analysis.keys
    keys, placed = _keys(skeleton, body, points, found)
    return Prepared(skeleton, body, points, areas, spacing, height, keys, placed, body.notes + notes)


@dataclass(frozen=True, eq=False)
class _Analysis:
    """What does not depend on where the rigger puts the key vertices. `pose` is the matching pose."""

    proxy: Proxy
    pose: Pose

    @cached_property
    def keys(self) -> Array:
        """Which point of the proxy is each key vertex, or -1."""
        figure = mannequin()
        assert figure.body is not None
        template = _analysis(figure.skeleton, figure.body)
        source, target = (shape_of(each.proxy.points, each.pose) for each in (template, self))
        return transported(source, target, template_keys(template.proxy.points))


_analyses: dict[bytes, _Analysis] = {}


def fingerprint(skeleton: Skeleton, body: Body) -> bytes:
    """The same for a copy of a character, such as a worker process is sent for each job."""
    digest = hashlib.sha1(usedforsecurity=False)
    digest.update(repr((skeleton.parents, skeleton.roles, body.meshes, sorted(body.excluded))).encode())
    for values in (skeleton.rest, body.vertices, body.triangles, body.joints, body.weights):
        digest.update(np.ascontiguousarray(values).data)
    return digest.digest()


def _analysis(skeleton: Skeleton, body: Body) -> _Analysis:
    key = fingerprint(skeleton, body)
    analysis = _analyses.pop(key, None) or _Analysis(build_proxy(skeleton, body), matched(skeleton, body))
    _analyses[key] = analysis
    if len(_analyses) > REMEMBERED:
        del _analyses[next(iter(_analyses))]
    return analysis


def _keys(skeleton: Skeleton, body: Body, proxy: Points, found: Array) -> tuple[Points, Array]:
    """The points that transport found, but for those that the body places itself."""
    keys = proxy.take(np.maximum(found, 0))
    triangles, shares, normals = keys.triangles.copy(), keys.shares.copy(), keys.normals.copy()
    placed = found >= 0
    for index, name in enumerate(KEY_NAMES):
        if name not in body.keys:
            continue
        triangle, b, c = body.keys[name]
        triangles[index], shares[index], placed[index] = triangle, (1 - b - c, b, c), True
        corners = body.vertices[body.triangles[triangle]]
        normal = unit(cross(corners[1] - corners[0], corners[2] - corners[0]))
        outward = proxy.normals[squared_distances((shares[index] @ corners)[None], proxy.positions).argmin()]
        normals[index] = normal * np.sign(dot(normal, outward)) if dot(normal, outward) else outward
    return points_on(skeleton, body, triangles, shares, normals, KEY_PARTS, np.zeros(len(found), bool)), placed
