"""The meshes that follow an armature, as one Body."""

from contextlib import ExitStack

import bpy
import numpy as np

from ..body.surface import Body
from ..motion.arrays import Array
from .bones import Bones
from .space import apply, invert, read_array
from .stage import open_stage

MAX_INFLUENCES = 8
SHAPING_MODIFIERS = {"ARRAY", "MASK", "MIRROR", "SOLIDIFY", "SUBSURF"}
"""They change the surface whatever the pose. The others deform it, or simulate, and are left out."""
DENSE_VERTICES = 5_000
"""Subdivision moves the surface of a mesh this dense too little to be worth its cost."""


def read_body(context: bpy.types.Context, armature: bpy.types.Object, bones: Bones) -> Body | None:
    """The visible meshes, in the armature's space and rest pose, with the shape keys' present values.

    Its `joints` count all the bones. Vertices that no bone moves are left out. None if nothing remains.
    """
    following = [o for o in context.scene.objects if o.type == "MESH" and follows(o, armature)]
    # Animators often hide the whole character while they work on its rig.
    shown = [o for o in following if o.visible_get()] or [o for o in following if not o.hide_render]
    with ExitStack() as stack:
        meshes = {o: o.data for o in shown}
        if shaped := [o for o in shown if o.data.shape_keys or any(_shapes(o, m) for m in o.modifiers)]:
            stage = stack.enter_context(open_stage(context.scene))
            copies = {o: _without_deformers(stage.add(o)) for o in shaped}
            graph = stage.evaluate(context.scene.frame_current)
            meshes |= {o: copy.evaluated_get(graph).data for o, copy in copies.items()}
        parts = [part for o, mesh in meshes.items() if (part := _read_part(o, mesh, armature, bones))]
    if not parts:
        return None
    starts = np.cumsum([0] + [len(part.vertices) for part in parts[:-1]])
    weights = np.concatenate([part.weights for part in parts])
    used = weights.any(axis=0)
    return Body(
        np.concatenate([part.vertices for part in parts]),
        np.concatenate([part.triangles + start for part, start in zip(parts, starts, strict=True)]),
        np.concatenate([part.joints for part in parts])[:, used],
        weights[:, used],
    )


def deforming_armature(mesh_object: bpy.types.Object) -> bpy.types.Object | None:
    for modifier in mesh_object.modifiers:
        if modifier.type == "ARMATURE" and modifier.object:
            return modifier.object
    return mesh_object.parent if mesh_object.parent_type == "ARMATURE" else None


def follows(mesh_object: bpy.types.Object, armature: bpy.types.Object) -> bool:
    return deforming_armature(mesh_object) == armature or bool(_carrying_bone(mesh_object, armature))


def _carrying_bone(child: bpy.types.Object, armature: bpy.types.Object) -> str:
    """The bone that an object hangs from, directly or through other objects, or an empty name."""
    while child.parent and child.parent != armature:
        child = child.parent
    is_carried = child.parent and child.parent_type == "BONE" and child.parent_bone in armature.pose.bones
    return child.parent_bone if is_carried else ""


def _shapes(mesh_object: bpy.types.Object, modifier: bpy.types.Modifier) -> bool:
    is_wasted = modifier.type == "SUBSURF" and len(mesh_object.data.vertices) > DENSE_VERTICES
    return modifier.show_viewport and modifier.type in SHAPING_MODIFIERS and not is_wasted


def _without_deformers(copy: bpy.types.Object) -> bpy.types.Object:
    for modifier in copy.modifiers:
        modifier.show_viewport = _shapes(copy, modifier)
        if modifier.type == "SUBSURF":
            # At the usual quality, a few thousand triangles take seconds.
            modifier.levels, modifier.quality = min(modifier.levels, 1), 1
    if copy.parent_type == "ARMATURE":
        copy.parent_type = "OBJECT"
    return copy


def _read_part(owner: bpy.types.Object, mesh: bpy.types.Mesh, armature: bpy.types.Object, bones: Bones) -> Body | None:
    to_armature = invert(np.array(armature.matrix_world)) @ np.array(owner.matrix_world)
    carrier = _carrying_bone(owner, armature)
    if carrier:
        posed = np.array(armature.pose.bones[carrier].matrix)
        to_armature = bones.rest[bones.index[carrier]] @ invert(posed) @ to_armature
    vertices = apply(to_armature, read_array(mesh.vertices, "co", 3))

    joints, weights = np.zeros((len(vertices), MAX_INFLUENCES), int), np.zeros((len(vertices), MAX_INFLUENCES))
    if deforming_armature(owner) == armature:
        _fill_weights(owner, mesh, bones, joints, weights)
    if carrier:
        rigid = ~weights.any(axis=1)
        joints[rigid, 0], weights[rigid, 0] = bones.index[carrier], 1.0

    totals = weights.sum(axis=1, keepdims=True)
    kept = (totals[:, 0] > 0) & np.isfinite(vertices).all(axis=1)
    # A prop is often put away by scaling its bone to nothing.
    if not kept.any() or not np.linalg.det(to_armature):
        return None
    triangles = read_array(mesh.loop_triangles, "vertices", 3, dtype=np.int32)
    triangles = (np.cumsum(kept) - 1)[triangles[kept[triangles].all(axis=1)]]
    if np.linalg.det(to_armature) < 0:
        triangles = triangles[:, ::-1]
    return Body(vertices[kept], triangles, joints[kept], weights[kept] / totals[kept])


def _fill_weights(owner: bpy.types.Object, mesh: bpy.types.Mesh, bones: Bones, joints: Array, weights: Array) -> None:
    """Each vertex's strongest deforming bones, strongest first."""
    # Blender has no bulk access to vertex groups, so this loop is most of the time that reading a character takes.
    entries = [(v, entry.group, entry.weight) for v, vertex in enumerate(mesh.vertices) for entry in vertex.groups]
    table = np.array(entries).reshape(-1, 3)
    vertex, group, weight = table[:, 0].astype(int), table[:, 1].astype(int), table[:, 2]
    bone_of_group = np.array([*(bones.index.get(group.name, -1) for group in owner.vertex_groups), -1])
    bone = bone_of_group[np.minimum(group, len(bone_of_group) - 1)]
    order = np.lexsort((-weight, vertex))
    order = order[((bone >= 0) & bones.deforms[bone] & (weight > 0))[order]]
    rank = np.arange(len(order)) - np.searchsorted(vertex[order], vertex[order])
    order, rank = order[rank < MAX_INFLUENCES], rank[rank < MAX_INFLUENCES]
    joints[vertex[order], rank], weights[vertex[order], rank] = bone[order], weight[order]
