"""Hands measured on their skinned meshes and joints, with none of the product's code for hands."""

import numpy as np

from kinetiq_blender.motion.arrays import Array
from kinetiq_blender.motion.scene_object import SceneObject
from kinetiq_blender.motion.skeleton import Skeleton
from kinetiq_blender.motion.surface import Body

DIGITS = ("Thumb", "Index", "Middle", "Ring", "Little")
_SIDES = 48
# Where each triangle is measured: its corners, and points within it.
_SHARES = np.array([(a, b, 4 - a - b) for a in range(5) for b in range(5 - a)]) / 4


def cylinder(radius: float, height: float, place: tuple[float, float, float] = (0, 0, 0)) -> SceneObject:
    """Upright, about its middle."""
    turns, ring = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False), np.arange(_SIDES)
    rim = np.column_stack([radius * np.sin(turns), np.full(_SIDES, height / 2), radius * np.cos(turns)])
    vertices = np.vstack([rim, rim * (1, -1, 1), (0, height / 2, 0), (0, -height / 2, 0)])
    a, b, top = ring, np.roll(ring, -1), np.full(_SIDES, 2 * _SIDES)
    faces = [(a, a + _SIDES, b), (b, a + _SIDES, b + _SIDES), (top, a, b), (top + 1, b + _SIDES, a + _SIDES)]
    triangles = np.vstack([np.column_stack(each) for each in faces])
    return SceneObject("Cylinder", 30, np.array([place], float), np.array([[0.0, 0, 0, 1]]), vertices, triangles)


def from_cylinder(points: Array, radius: float, height: float) -> Array:
    """Signed distances of points about its own axes."""
    out = np.stack([np.hypot(points[..., 0], points[..., 2]) - radius, np.abs(points[..., 1]) - height / 2])
    return np.minimum(out.max(axis=0), 0) + np.linalg.norm(np.maximum(out, 0), axis=0)


def chains(skeleton: Skeleton, side: str) -> dict[str, list[int]]:
    found = {name: [at for role, at in skeleton.roles.items() if role.startswith(side + name)] for name in DIGITS}
    return {name: sorted(joints) for name, joints in found.items() if joints}


def digit_triangles(skeleton: Skeleton, body: Body, side: str) -> dict[str, Array]:
    """Those whose corners all follow the digit more than anything else. A thumb's first bone is part of the palm."""
    found = {}
    for name, joints in chains(skeleton, side).items():
        moved = skeleton.subtree(joints[len(joints) == 3 and name == "Thumb"])
        follows = (np.isin(body.joints, moved) * body.weights).sum(axis=1) > 0.5
        if len(triangles := body.triangles[follows[body.triangles].all(axis=1)]):
            found[name] = triangles
    return found


def gaps(vertices: Array, triangles: dict[str, Array], radius: float, height: float) -> dict[str, float]:
    """Each digit's least distance from the cylinder, about whose axes the vertices are."""
    return {
        name: float(from_cylinder(_SHARES @ vertices[each], radius, height).min()) for name, each in triangles.items()
    }


def bends(positions: Array, skeleton: Skeleton, side: str) -> dict[str, Array]:
    """For each finger of several joints, (frames,) degrees by which it bends up to its last joint."""
    found = {}
    for name, joints in chains(skeleton, side).items():
        if name != "Thumb" and len(joints) > 1:
            knuckles = [each[0] for other, each in chains(skeleton, side).items() if other != "Thumb"]
            palm = positions[:, knuckles].mean(axis=1) - positions[:, skeleton.roles[f"{side}Hand"]]
            bones = np.concatenate([palm[:, None], np.diff(positions[:, joints], axis=1)], axis=1)
            across = (positions[:, knuckles[0]] - positions[:, knuckles[-1]])[:, None]  # spread is no bend
            bones -= across * (bones * across).sum(-1, keepdims=True) / ((across**2).sum(-1, keepdims=True) + 1e-12)
            bones /= np.linalg.norm(bones, axis=-1, keepdims=True)
            turns = np.degrees(np.arccos((bones[:, 1:] * bones[:, :-1]).sum(axis=-1).clip(-1, 1)))
            found[name] = turns.mean(axis=1)
    return found
