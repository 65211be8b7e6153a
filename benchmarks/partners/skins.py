"""A character's meshes as Blender evaluates them, with its hands told apart by their vertex groups."""

from collections.abc import Sequence
from typing import NamedTuple

import bpy
import numpy as np

from .measures import Mesh


class Skin(NamedTuple):
    """`hands` flag the triangles of the left hand and of the right."""

    whole: Mesh
    hands: Sequence[np.ndarray]

    def hand(self, number: int) -> Mesh:
        return self.whole.only(self.hands[number])


class Skins:
    def __init__(self, armature: bpy.types.Object, hand_bones: Sequence[str]) -> None:
        self._owners = [
            each for each in bpy.context.scene.objects if each.type == "MESH" and each.find_armature() == armature
        ]
        bones, triangles, groups = [armature.data.bones[name] for name in hand_bones], [], list[str]()
        for owner in self._owners:
            corners = np.empty((len(owner.data.loop_triangles), 3), np.int32)
            owner.data.loop_triangles.foreach_get("vertices", corners.ravel())
            triangles.append(corners + len(groups))
            strongest = (max(each.groups, key=lambda group: group.weight, default=None) for each in owner.data.vertices)
            groups += [owner.vertex_groups[each.group].name if each else "" for each in strongest]
        self._triangles = np.vstack(triangles)
        in_hands = (np.isin(groups, [each.name for each in (bone, *bone.children_recursive)]) for bone in bones)
        self._hands = [flags[self._triangles].all(axis=1) for flags in in_hands]

    def at(self, frame: int) -> Skin:
        if bpy.context.scene.frame_current != frame:
            bpy.context.scene.frame_set(frame)
        graph, found = bpy.context.evaluated_depsgraph_get(), []
        for played in (each.evaluated_get(graph) for each in self._owners):
            places, matrix = np.empty((len(played.data.vertices), 3), np.float32), np.array(played.matrix_world)
            played.data.vertices.foreach_get("co", places.ravel())
            found.append(places @ matrix[:3, :3].T + matrix[:3, 3])
        return Skin(Mesh(np.vstack(found), self._triangles), self._hands)
