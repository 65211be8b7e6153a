"""Weights that come from the bones' envelopes, as Blender's Armature modifier works them out."""

from typing import NamedTuple

import bpy
import numpy as np

from ...motion.arrays import EPSILON, Array, dot, length
from ..scene.transforms import apply, invert, read_array
from .bound_meshes import armature_modifier, deforming_armature


class Envelopes(NamedTuple):
    """Of every bone of a mesh's own armature. `to_armature` (4, 4) is from the mesh's space to that armature's.

    `weights` are zero if the modifier does not bind to envelopes. `multiplying` has, for each vertex group, the bone
    whose envelope multiplies its weights, or -1.
    """

    to_armature: Array
    heads: Array
    tails: Array
    head_radii: Array
    tail_radii: Array
    distances: Array
    weights: Array
    multiplying: Array

    def factors(self, points: Array) -> Array:
        """(points, bones): one within a bone's radius, falling to zero over its envelope distance."""
        spans, out = self.tails - self.heads, apply(self.to_armature, points)[:, None] - self.heads
        along = np.clip(dot(out, spans) / np.maximum(dot(spans, spans), EPSILON), 0.0, 1.0)
        beyond = length(out - along[..., None] * spans) - self.head_radii - along * (self.tail_radii - self.head_radii)
        return 1 - np.clip(beyond / np.maximum(self.distances, EPSILON), 0.0, 1.0) ** 2


def envelopes_of(owner: bpy.types.Object) -> Envelopes | None:
    """None if only vertex groups weight the mesh."""
    if not (own := deforming_armature(owner)) or own.type != "ARMATURE":
        return None
    bones, modifier = own.data.bones, armature_modifier(owner)
    binds = not modifier or modifier.use_bone_envelopes  # a parent of the Armature type uses both
    multiplying = {bone.name: index for index, bone in enumerate(bones) if bone.use_envelope_multiply}
    if not binds and not multiplying:
        return None
    return Envelopes(
        invert(np.array(own.matrix_world)) @ np.array(owner.matrix_world),
        read_array(bones, "head_local", 3),
        read_array(bones, "tail_local", 3),
        np.array([bone.head_radius for bone in bones]),
        np.array([bone.tail_radius for bone in bones]),
        np.array([bone.envelope_distance for bone in bones]),
        np.array([bone.envelope_weight * binds for bone in bones]),
        np.array([multiplying.get(group.name, -1) for group in owner.vertex_groups], int),
    )


def influence_names(owner: bpy.types.Object, envelopes: Envelopes | None) -> list[str]:
    """The bone that each vertex group names, or none if the modifier ignores them; then that of each envelope."""
    modifier, own = armature_modifier(owner), deforming_armature(owner)
    names = [group.name if not modifier or modifier.use_vertex_groups else "" for group in owner.vertex_groups]
    return [*names, *own.data.bones.keys()] if envelopes and own else names
