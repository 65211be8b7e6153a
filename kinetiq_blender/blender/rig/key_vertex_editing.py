"""Moving key vertices over the character as it is posed on screen."""

from dataclasses import replace

import bpy
import numpy as np
from mathutils.bvhtree import BVHTree

from ...body.key_vertices import KEY_NAMES
from ...body.placing import key_triangles, mirrored_spot, spot_at
from ...body.prepared import prepare
from ...errors import KinetiqError
from ...jobs.steps import Steps, sliced
from ...motion.arrays import Array
from ...motion.surface import Body, Spot
from ...rigs.roles import mirrored
from ..scene.transforms import apply, invert
from .armature import check_mode
from .key_vertices import bone_move, save_keys, saved_keys
from .read import Rig, read_rig
from .skinned_mesh import needed_body


@sliced
def skinned_rig(context: bpy.types.Context, armature: bpy.types.Object) -> Steps[tuple[Rig, Body]]:
    check_mode(context)
    rig = yield from read_rig.sliced(context, armature)
    return rig, needed_body(armature, rig.body)


def moved_keys(armature: bpy.types.Object) -> set[str]:
    saved = saved_keys(armature)
    return {name for name, key in saved.keys.items() if key.is_moved} if saved else set()


class KeyEditor:
    """It holds no reference to Blender's data. A key vertex keeps to its own limb, or to the trunk and head."""

    def __init__(self, context: bpy.types.Context, armature: bpy.types.Object) -> None:
        self._rig, body = skinned_rig(context, armature)
        self._body = replace(body, keys=prepare(self._rig.skeleton, body).spots)
        self._moved = moved_keys(armature) & body.keys.keys()
        self._trees: dict[str, tuple[BVHTree, Array]] = {}
        context.view_layer.update()
        moves = np.array([bone_move(armature, name) for name in self._rig.skeleton.names]) @ invert(self._rig.upright)
        self._posed = np.zeros_like(body.vertices)
        for joints, weights in zip(body.joints.T, body.weights.T, strict=True):
            self._posed += weights[:, None] * apply(moves[joints], body.vertices)

    def nearest(self, name: str, point: tuple[float, ...]) -> Spot:
        tree, triangles = self._tree(name)
        place, _, index, _ = tree.find_nearest(point)
        return self._spot(triangles[index], place)

    def under(self, name: str, origin: Array, direction: Array) -> Spot | None:
        tree, triangles = self._tree(name)
        place, _, index, _ = tree.ray_cast(origin, direction)
        return None if place is None else self._spot(triangles[index], place)

    def move(self, name: str, spot: Spot, mirror: bool) -> None:
        spots = {name: spot}
        if mirror and mirrored(name) != name and (twin := mirrored_spot(self._rig.skeleton, self._body, name, spot)):
            spots[mirrored(name)] = twin
        self._body, self._moved = replace(self._body, keys={**self._body.keys, **spots}), self._moved | spots.keys()

    def save(self, armature: bpy.types.Object) -> None:
        save_keys(armature, prepare(self._rig.skeleton, self._body), self._rig.upright, self._moved)

    def _spot(self, triangle: int, place: Array) -> Spot:
        return spot_at(int(triangle), self._posed[self._body.triangles[triangle]], np.array(place))

    def _tree(self, name: str) -> tuple[BVHTree, Array]:
        if name not in KEY_NAMES:
            raise KinetiqError(f"There is no key vertex named '{name}'. Use one of: {', '.join(KEY_NAMES)}.")
        if name not in self._trees:
            triangles = key_triangles(self._rig.skeleton, self._body, name)
            if not len(triangles):
                raise KinetiqError(f"No included mesh follows the limb that '{name}' is on. Check its weights.")
            used, corners = np.unique(self._body.triangles[triangles], return_inverse=True)
            tree = BVHTree.FromPolygons(self._posed[used].tolist(), corners.reshape(-1, 3).tolist(), all_triangles=True)
            self._trees[name] = tree, triangles
        return self._trees[name]
