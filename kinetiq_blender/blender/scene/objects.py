"""The objects that edits name, in the space and on the frames of a sampled action."""

from contextlib import suppress
from dataclasses import replace

import bpy
import numpy as np

from ...errors import KinetiqError
from ...jobs.steps import Progress, Steps
from ...motion.arrays import Array
from ...motion.scene_object import SceneObject, placed_object
from ..action.read import SampledAction
from ..rig.bound_meshes import deforming_armature
from ..rig.read import read_rig
from .temp_scene import temporary_scene
from .transforms import apply, invert, read_array

_SURFACES = {"MESH", "CURVE", "SURFACE", "FONT", "META"}


def read_object(
    context: bpy.types.Context, armature: bpy.types.Object, sampled: SampledAction, name: str
) -> Steps[SceneObject]:
    """Another character stands for its head, and so does any mesh that it deforms."""
    if (owner := context.scene.objects.get(name)) is None:
        raise KinetiqError(f"This scene has no object named '{name}'. Choose one of its objects.")
    owner, head = (owner.type == "MESH" and deforming_armature(owner)) or owner, None
    if owner == armature:
        raise KinetiqError(f"'{name}' is the character itself. Choose another object.")
    if owner.type == "ARMATURE":
        with suppress(KinetiqError):  # one that is no humanoid is an object like any other
            rig = yield from read_rig.sliced(context, owner)
            head = rig.bones.names[rig.joints[rig.skeleton.roles.get("head", rig.skeleton.roles["hips"])]]
    vertices, triangles = _mesh(context, [] if head else [owner, *owner.children_recursive])
    matrices = np.empty((sampled.clip.frames, 4, 4))
    with temporary_scene(context.scene) as temp:
        copy = temp.add(owner)
        for done, frame in enumerate(sampled.frames.tolist()):
            yield Progress(f"Reading {name}", done / len(matrices))
            played = copy.evaluated_get(temp.evaluate(frame))
            matrices[done] = played.matrix_world @ played.pose.bones[head].matrix if head else played.matrix_world
    if not (np.isfinite(matrices).all() and np.isfinite(vertices).all()):
        raise KinetiqError(f"'{name}' has a transform or a vertex that is not a number. Repair it and try again.")
    found = placed_object(name, sampled.clip.fps, sampled.to_engine @ matrices, vertices, triangles)
    return replace(found, is_character=head is not None)


def _mesh(context: bpy.types.Context, owners: list[bpy.types.Object]) -> tuple[Array, Array]:
    """Their vertices and triangles with modifiers applied, in the space of the first."""
    graph, vertices, triangles = context.evaluated_depsgraph_get(), np.zeros((0, 3)), np.zeros((0, 3), int)
    for each in (owner.evaluated_get(graph) for owner in owners if owner.type in _SURFACES):
        if mesh := each.to_mesh():
            own = invert(np.array(owners[0].matrix_world)) @ np.array(each.matrix_world)
            faces = read_array(mesh.loop_triangles, "vertices", 3, dtype=np.int32)
            triangles = np.r_[triangles, (faces[:, ::-1] if np.linalg.det(own) < 0 else faces) + len(vertices)]
            vertices = np.r_[vertices, apply(own, read_array(mesh.vertices, "co", 3))]
        each.to_mesh_clear()
    return vertices, triangles
