"""The meshes that follow an armature, as one Body."""

from contextlib import ExitStack
from dataclasses import replace

import bpy
import numpy as np

from ..body.surface import Body, joined
from ..motion.arrays import Array
from .bones import Bones
from .space import apply, invert, read_array
from .stage import open_stage

EXCLUDE = "kinetiq_exclude"
"""A switch on mesh objects, registered by the extension, that leaves them out of the mesh-aware stage."""
MAX_INFLUENCES = 8
SHAPING_MODIFIERS = {"ARRAY", "MASK", "MIRROR", "SOLIDIFY", "SUBSURF"}
"""They change the surface whatever the pose. The others deform it, or simulate, and are left out."""
DENSE_VERTICES = 5_000
"""Subdivision moves the surface of a mesh this dense too little to be worth its cost."""


def following_meshes(context: bpy.types.Context, armature: bpy.types.Object) -> list[bpy.types.Object]:
    return [o for o in context.scene.objects if o.type == "MESH" and follows(o, armature)]


def shown_meshes(context: bpy.types.Context, armature: bpy.types.Object) -> list[bpy.types.Object]:
    following = following_meshes(context, armature)
    # Animators often hide the whole character while they work on its rig.
    return [o for o in following if o.visible_get()] or [o for o in following if not o.hide_render]


def read_body(context: bpy.types.Context, armature: bpy.types.Object, bones: Bones) -> Body | None:
    """The visible meshes, in the armature's space and rest pose, with the shape keys' present values.

    Its `joints` count all the bones. Vertices that no bone moves are left out. None if nothing remains.
    """
    shown = shown_meshes(context, armature)
    with ExitStack() as stack:
        meshes = {o: o.data for o in shown}
        if shaped := [o for o in shown if o.data.shape_keys or any(_shapes(o, m) for m in o.modifiers)]:
            stage = stack.enter_context(open_stage(context.scene))
            copies = {o: _without_deformers(stage.add(o)) for o in shaped}
            graph = stage.evaluate(context.scene.frame_current)
            meshes |= {o: copy.evaluated_get(graph).data for o, copy in copies.items()}
        parts = {o: _read_part(o, mesh, armature, bones) for o, mesh in meshes.items()}
    read = [(o.name, part) for o, (part, _) in parts.items() if part]
    if not read:
        return None
    body, excluded = joined(read), frozenset(o.name for o in shown if getattr(o, EXCLUDE, False))
    used = body.weights.any(axis=0)
    notes = tuple(
        f"{count:,} vertices of '{o.name}' follow no bone, so limbs may pass through them. Check its weights."
        for o, (_, count) in parts.items()
        if count and o.name not in excluded
    )
    return replace(body, joints=body.joints[:, used], weights=body.weights[:, used], excluded=excluded, notes=notes)


def unweighted_notes(context: bpy.types.Context, armature: bpy.types.Object, body: Body | None) -> tuple[str, ...]:
    """Why a character that shows meshes has no body."""
    if body or not shown_meshes(context, armature):
        return ()
    return (f"No vertex is weighted to the bones of '{armature.name}', so only its skeleton was used.",)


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


def rest_placement(owner: bpy.types.Object, armature: bpy.types.Object, bones: Bones) -> Array:
    """(4, 4) from a mesh's own space to the armature's, at rest."""
    to_armature = invert(np.array(armature.matrix_world)) @ np.array(owner.matrix_world)
    if carrier := _carrying_bone(owner, armature):
        return bones.rest[bones.index[carrier]] @ invert(np.array(armature.pose.bones[carrier].matrix)) @ to_armature
    return to_armature


def skin_weights(
    owner: bpy.types.Object, mesh: bpy.types.Mesh, armature: bpy.types.Object, bones: Bones
) -> tuple[Array, Array]:
    """Each vertex's bones and their shares, which add up to one, or are all zero where no bone moves it."""
    shape = len(mesh.vertices), MAX_INFLUENCES
    joints, weights = np.zeros(shape, int), np.zeros(shape)
    if deforming_armature(owner) == armature:
        _fill_weights(owner, mesh, bones, joints, weights)
    if carrier := _carrying_bone(owner, armature):
        rigid = ~weights.any(axis=1)
        joints[rigid, 0], weights[rigid, 0] = bones.index[carrier], 1.0
    totals = weights.sum(axis=1, keepdims=True)
    return joints, np.divide(weights, totals, out=weights, where=totals > 0)


def _read_part(
    owner: bpy.types.Object, mesh: bpy.types.Mesh, armature: bpy.types.Object, bones: Bones
) -> tuple[Body | None, int]:
    """What the bones move of a mesh, and how many of its vertices they do not."""
    to_armature = rest_placement(owner, armature, bones)
    vertices = apply(to_armature, read_array(mesh.vertices, "co", 3))
    joints, weights = skin_weights(owner, mesh, armature, bones)
    is_moved = weights.any(axis=1)
    kept, unmoved = is_moved & np.isfinite(vertices).all(axis=1), int((~is_moved).sum())
    # A prop is often put away by scaling its bone to nothing.
    if not kept.any() or not np.linalg.det(to_armature):
        return None, unmoved
    triangles = read_array(mesh.loop_triangles, "vertices", 3, dtype=np.int32)
    triangles = (np.cumsum(kept) - 1)[triangles[kept[triangles].all(axis=1)]]
    if np.linalg.det(to_armature) < 0:
        triangles = triangles[:, ::-1]
    return Body(vertices[kept], triangles, joints[kept], weights[kept]), unmoved


def _fill_weights(owner: bpy.types.Object, mesh: bpy.types.Mesh, bones: Bones, joints: Array, weights: Array) -> None:
    """Each vertex's strongest deforming bones, strongest first."""
    # Blender has no bulk access to vertex groups, so this loop is most of the time that reading a character takes.
    entries = ((v, entry.group, entry.weight) for v, vertex in enumerate(mesh.vertices) for entry in vertex.groups)
    table = np.fromiter(entries, [("vertex", int), ("group", int), ("weight", float)])
    vertex, group, weight = table["vertex"], table["group"], table["weight"]
    bone_of_group = np.array([*(bones.index.get(group.name, -1) for group in owner.vertex_groups), -1])
    bone = bone_of_group[np.minimum(group, len(bone_of_group) - 1)]
    order = np.lexsort((-weight, vertex))
    order = order[((bone >= 0) & bones.deforms[bone] & (weight > 0))[order]]
    rank = np.arange(len(order)) - np.searchsorted(vertex[order], vertex[order])
    order, rank = order[rank < MAX_INFLUENCES], rank[rank < MAX_INFLUENCES]
    joints[vertex[order], rank], weights[vertex[order], rank] = bone[order], weight[order]
