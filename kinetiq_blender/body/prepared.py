"""All that the mesh-aware stage needs to know of a character, worked out once."""

import hashlib
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from ..errors import KinetiqError
from ..motion.arrays import Array, cross, dot, unit
from ..motion.skeleton import Skeleton
from .key_vertices import KEY_NAMES, KEY_PARTS, template_keys
from .mannequin import mannequin
from .points import Points, points_on
from .proxy import Proxy, build_proxy
from .sampling import UnusableSurfaceError
from .surface import Body, Spot
from .transport import Shape, matched, shape_of, squared_distances, transported

__all__ = ["Prepared", "UnusableSurfaceError", "counterparts", "fingerprint", "prepare"]

MOST_VERTICES = 2_000_000
REMEMBERED = 6

_proxies: dict[tuple[str, frozenset[str]], tuple[Proxy, Shape, Array]] = {}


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
    shape: Shape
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
    identity = fingerprint(body) + _digest(skeleton.rest, repr((skeleton.parents, skeleton.roles))), body.excluded
    proxy, shape, found = _proxies[identity] = _proxies.pop(identity, None) or _analysed(skeleton, body)
    while len(_proxies) > REMEMBERED:
        del _proxies[next(iter(_proxies))]
    keys, placed = _keys(skeleton, body, proxy.points, found)
    points, areas, spacing, height, notes = proxy
    return Prepared(skeleton, body, points, areas, spacing, height, keys, placed, shape, notes)


def counterparts(source: Prepared, target: Prepared) -> Array:
    """For each point of the source's proxy, the matching one of the target's, or -1 if that lacks the part."""
    return transported(source.shape, target.shape, np.arange(len(source.proxy)))


def fingerprint(body: Body) -> str:
    """Changes when the meshes or their weights do."""
    return _digest(body.vertices, body.triangles, body.joints, body.weights, repr(body.meshes))


def _digest(*values: Array | str) -> str:
    digest = hashlib.sha1(usedforsecurity=False)
    for value in values:
        digest.update(value.encode() if isinstance(value, str) else np.ascontiguousarray(value).data)
    return digest.hexdigest()


@cache
def _template() -> tuple[Proxy, Shape, Array]:
    figure = mannequin()
    assert figure.body is not None
    proxy = build_proxy(figure.skeleton, figure.body)
    return proxy, shape_of(proxy.points, matched(figure.skeleton, figure.body)), template_keys(proxy.points)


def _analysed(skeleton: Skeleton, body: Body) -> tuple[Proxy, Shape, Array]:
    """The proxy, its shape, and which of its points is each key vertex."""
    if body is mannequin().body and skeleton is mannequin().skeleton:
        return _template()
    try:
        proxy = build_proxy(skeleton, body)
    except UnusableSurfaceError:
        raise
    except KinetiqError as error:
        raise UnusableSurfaceError(str(error)) from error
    shape = shape_of(proxy.points, matched(skeleton, body))
    _, template, keys = _template()
    return proxy, shape, transported(template, shape, keys)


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
